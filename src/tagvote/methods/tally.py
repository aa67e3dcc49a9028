"""The inner loops of voting. Every sum runs in a fixed order: by rank, by row or by axis."""

import numpy as np

from tagvote.compiled import kernel, lowest_set_bit

_BITS = 32  # tags of a seed that are looked for in one pass
_MARKS_PER_READ = 3  # marking this many carriers costs as much as reading a neighbour's tag


@kernel
def find_votes(
    neighbors: np.ndarray,
    asked_starts: np.ndarray,
    asked: np.ndarray,
    starts: np.ndarray,
    ids: np.ndarray,
    word_starts: np.ndarray,
    carriers: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each case of a neighbour carrying an asked word, as (pair, rank), a pair's by rank.

    `carriers` lists each word's photos from its `word_starts` on, or is empty. Where a seed's words
    have few, marking those is faster than reading every neighbour's tags.
    """
    k, most = neighbors.shape[1], 0
    for word in asked:
        most += min(word_starts[word + 1] - word_starts[word], k)
    pairs, ranks = np.empty(most, np.int32), np.empty(most, np.int32)
    bit_of_word = np.zeros(len(word_starts), np.uint32)
    bits_of_row = np.zeros(len(starts) if len(carriers) else 0, np.uint32)  # row -1 has none
    shared, voting = np.empty(k, np.uint32), np.empty(k, np.uint32)
    worth_marking = _MARKS_PER_READ * k * len(carriers) // len(starts)
    found = np.uint64(0)
    for seed in range(len(neighbors)):
        for base in range(asked_starts[seed], asked_starts[seed + 1], _BITS):
            own, uses = asked[base : min(base + _BITS, asked_starts[seed + 1])], 0
            for word in own:
                uses += word_starts[word + 1] - word_starts[word]
            if uses < worth_marking:
                _look_up_by_word(neighbors[seed], own, word_starts, carriers, bits_of_row, shared)
            else:
                _look_up_by_photo(neighbors[seed], own, starts, ids, bit_of_word, shared)
            # Each loop apart has fewer branches to mispredict, and overlaps its waits for memory.
            voters = np.uint64(0)
            for rank in range(k):
                voting[voters] = rank
                voters += np.uint64(shared[rank] != 0)
            for voter in voting[:voters]:
                bits = shared[voter]
                while bits:
                    pairs[found], ranks[found] = base + lowest_set_bit(bits), voter
                    bits &= bits - np.uint32(1)
                    found += np.uint64(1)
    return pairs[:found], ranks[:found]


@kernel
def _look_up_by_photo(
    rows: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    ids: np.ndarray,
    bit_of_word: np.ndarray,
    shared: np.ndarray,
) -> None:
    """Give each row a bit in `shared` for each of the words that it carries."""
    for bit, word in enumerate(words):
        bit_of_word[word] = 1 << bit
    for rank, row in enumerate(rows):
        bits = np.uint32(0)
        if row >= 0:
            for place in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                bits |= bit_of_word[np.uint32(ids[place])]
        shared[rank] = bits
    for word in words:
        bit_of_word[word] = 0


@kernel
def _look_up_by_word(
    rows: np.ndarray,
    words: np.ndarray,
    word_starts: np.ndarray,
    carriers: np.ndarray,
    bits_of_row: np.ndarray,
    shared: np.ndarray,
) -> None:
    """The same. What other rows are left with is wiped when they are next among `rows`."""
    for row in rows:
        bits_of_row[row] = 0
    for bit, word in enumerate(words):
        for place in range(np.uint64(word_starts[word]), np.uint64(word_starts[word + 1])):
            bits_of_row[np.uint32(carriers[place])] |= np.uint32(1 << bit)
    for rank, row in enumerate(rows):
        shared[rank] = bits_of_row[row]


@kernel
def sum_votes(
    pairs: np.ndarray, ranks: np.ndarray, weights: np.ndarray, ks: np.ndarray, size: int
) -> np.ndarray:
    """The weight that each pair received from its first k neighbours, for each k."""
    totals = np.zeros((size, len(ks)))
    for vote in range(len(pairs)):
        for column in range(len(ks)):
            totals[pairs[vote], column] += weights[vote] * (ranks[vote] < ks[column])
    return totals


@kernel
def sum_unit_vectors(
    vectors: np.ndarray, norms: np.ndarray, rows: np.ndarray, ids: np.ndarray, words: int
) -> np.ndarray:
    """For each word, the sum of the unit vectors of its photos."""
    sums = np.zeros((words, vectors.shape[1]))
    for pair in range(len(ids)):
        row, word = rows[pair], ids[pair]
        scale = 1 / max(norms[row], 1)
        for axis in range(vectors.shape[1]):
            sums[word, axis] += vectors[row, axis] * scale
    return sums


@kernel
def similarity_to_others(
    vectors: np.ndarray,
    norms: np.ndarray,
    rows: np.ndarray,
    ids: np.ndarray,
    in_sums: np.ndarray,
    sums: np.ndarray,
) -> np.ndarray:
    """For each pair, Eq. 8's sum of similarities from the photo to the word's other photos."""
    totals = np.zeros(len(ids))
    for pair in range(len(ids)):
        row, word = rows[pair], ids[pair]
        scale = 1 / max(norms[row], 1)
        total, counted = 0.0, 1.0 * in_sums[pair]
        for axis in range(vectors.shape[1] if word < len(sums) else 0):
            own = vectors[row, axis] * scale
            total += own * (sums[word, axis] - own * counted)
        totals[pair] = total
    return totals


@kernel
def _insert(words: np.ndarray, scores: np.ndarray, word: int, score: float) -> None:
    """Keep the best words in order, the lower id first on a tie."""
    place = len(words)
    while place and (score, -word) > (scores[place - 1], -words[place - 1]):
        place -= 1
        if place + 1 < len(words):
            words[place + 1], scores[place + 1] = words[place], scores[place]
    if place < len(words):
        words[place], scores[place] = word, score


@kernel
def best_words(
    neighbors: np.ndarray,
    weights: np.ndarray,
    prior_scales: np.ndarray,
    seeds: np.ndarray,
    units: np.ndarray,
    starts: np.ndarray,
    ids: np.ndarray,
    sums: np.ndarray,
    least_priors: np.ndarray,
    by_least_prior: np.ndarray,
    top: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The `top` words of each query among those it lacks, with -1 where there are too few.

    A word's prior is the query's scale times `least_priors[word]` or, if `sums` are given, times
    a dot product that is never below it. That bound spares most products, and every word is
    still accounted for.
    """
    words = np.full((len(neighbors), top), -1, np.int64)
    scores = np.full((len(neighbors), top), -np.inf)
    votes = np.zeros(len(least_priors))
    seen_by = np.full(len(least_priors), -1, np.int64)
    voted = np.empty(len(least_priors), np.int64)
    for query in range(len(neighbors)):
        if neighbors[query, 0] < 0:
            continue
        if seeds[query] < len(starts) - 1:
            for place in range(starts[seeds[query]], starts[seeds[query] + 1]):
                seen_by[ids[place]] = query
        count = 0
        for rank, row in enumerate(neighbors[query]):
            if row < 0:
                break
            for word in ids[starts[row] : starts[row + 1]]:
                if seen_by[word] != query:
                    seen_by[word], votes[word], voted[count] = query, 0.0, word
                    count += 1
                votes[word] += weights[query, rank]
        for turn in range(count + len(by_least_prior)):
            unvoted = turn >= count
            word = by_least_prior[turn - count] if unvoted else voted[turn]
            received = 0.0 if unvoted else votes[word]
            prior = least_priors[word]
            if received - prior_scales[query] * prior < scores[query, top - 1]:
                if unvoted:
                    break
                continue
            if unvoted and seen_by[word] == query:
                continue
            if len(sums):
                prior = 0.0
                for axis in range(units.shape[1]):
                    prior += units[query, axis] * sums[word, axis]
            _insert(words[query], scores[query], word, received - prior_scales[query] * prior)
    return words, scores

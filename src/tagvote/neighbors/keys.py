"""A neighbour as one 64-bit key, and the loops that keep each query's k best keys.

The high half of a key is the similarity, in bits that sort best first; the low half is the row.
Keys are distinct and totally ordered, so a tie goes to the lower row, and the k smallest are the
same in whatever order, blocks or shards the candidates arrive.
"""

import numpy as np

from tagvote.compiled import kernel

EMPTY = np.iinfo(np.int64).max  # sorts last, and its low half reads as row -1
STRIDE = 32  # candidates that are tested, and mostly dismissed, together
_SLACK = 1e-5  # covers the rounding of the float32 test


@kernel
def pack(similarity: float, row: int) -> np.int64:
    bits = np.int64(np.float32(similarity + 0.0).view(np.int32))  # adding zero turns -0.0 into 0.0
    return (~(bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32) | np.int64(row)


@kernel
def similarity_of(key: int) -> np.float32:
    ordered = ~(key >> 32)
    return np.int32(ordered ^ ((ordered >> 31) & 0x7FFFFFFF)).view(np.float32)


@kernel
def unpack(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and similarities; -1 and 0 where a list has run out."""
    rows = np.empty(keys.shape, np.int32)
    similarities = np.empty(keys.shape, np.float32)
    for query in range(keys.shape[0]):
        for rank in range(keys.shape[1]):
            key = keys[query, rank]
            rows[query, rank] = np.int32(key)
            similarities[query, rank] = 0 if key == EMPTY else similarity_of(key)
    return rows, similarities


@kernel
def _move_smallest_to_front(keys: np.ndarray, k: int) -> None:
    """Quickselect without branches on the data: `keys[k - 1]` ends as the kth smallest."""
    low, high, draw = 0, len(keys) - 1, 1
    while low < high:
        draw = (draw * 48271) % 2147483647
        chosen = low + draw % (high - low + 1)
        pivot = keys[chosen]
        keys[chosen] = keys[high]
        boundary = np.uint64(low)
        for place in range(np.uint64(low), np.uint64(high)):
            key = keys[place]
            keys[place] = keys[boundary]
            keys[boundary] = key
            boundary += np.uint64(key < pivot)
        split = int(np.int64(boundary))
        keys[high] = keys[split]
        keys[split] = pivot
        if split == k - 1:
            return
        if split < k - 1:
            low = split + 1
        else:
            high = split - 1


@kernel
def _thin(keys: np.ndarray, k: int, owners: np.ndarray, nearest: np.ndarray) -> int:
    """Move the k best keys to the front, one per owner if owners are given, and count them.

    `nearest` is scratch space with a place per owner, EMPTY before and after.
    """
    count = len(keys)
    if len(owners):
        for key in keys:
            owner = owners[key & 0xFFFFFFFF]
            nearest[owner] = min(nearest[owner], key)
        count = 0
        for key in keys:
            owner = owners[key & 0xFFFFFFFF]
            wins = nearest[owner] == key
            keys[count] = key
            count += wins
            nearest[owner] = EMPTY if wins else nearest[owner]
    if count >= k:
        _move_smallest_to_front(keys[:count], k)
    return min(count, k)


@kernel
def collect(
    products: np.ndarray,
    query_norms: np.ndarray,
    query_groups: np.ndarray,
    norms: np.ndarray,
    groups: np.ndarray,
    rows: np.ndarray,
    k: int,
    owners: np.ndarray,
    nearest: np.ndarray,
    kept: np.ndarray,
    counts: np.ndarray,
    cutoffs: np.ndarray,
) -> None:
    """Offer a tile of dot products to its queries, except from a query's own group.

    A query's candidates pile up in its row of `kept`. When that is full it is thinned to k, and
    the kth key becomes the cutoff that later candidates must beat.
    """
    width = products.shape[1]
    inverse_norms = (1 / np.maximum(norms, 1)).astype(np.float32)
    offered = np.empty(STRIDE, np.int64)
    for query in range(len(products)):
        query_norm, group = query_norms[query], query_groups[query]
        if query_norm == 0:
            continue
        line, mine, count, cutoff = products[query], kept[query], counts[query], cutoffs[query]
        for start in range(0, width, STRIDE):
            first, size = np.uint64(start), np.uint64(min(STRIDE, width - start))
            if cutoff != EMPTY and size == STRIDE:
                bar = np.float32((similarity_of(cutoff) - _SLACK) * query_norm)
                promising = False
                for step in range(STRIDE):
                    column = first + np.uint64(step)
                    promising |= line[column] * inverse_norms[column] >= bar
                if not promising:
                    continue
            for offset in range(size):
                column = first + offset
                key = pack(line[column] / (query_norm * norms[column]), rows[column])
                offered[offset] = key if (groups[column] != group) & (norms[column] > 0) else EMPTY
            for offset in range(size):
                mine[np.uint64(count)] = offered[offset]
                count += offered[offset] < cutoff
            if count > len(mine) - STRIDE:
                count = _thin(mine[:count], k, owners, nearest)
                cutoff = mine[k - 1] if count == k else EMPTY
        counts[query], cutoffs[query] = count, cutoff


@kernel
def best_keys(
    kept: np.ndarray, counts: np.ndarray, k: int, owners: np.ndarray, nearest: np.ndarray
) -> np.ndarray:
    """The k best among the first `counts[i]` keys of each row, unsorted, padded with EMPTY."""
    best = np.full((len(kept), k), EMPTY)
    for query in range(len(kept)):
        mine = kept[query]
        for rank in range(_thin(mine[: counts[query]], k, owners, nearest)):
            best[query, rank] = mine[rank]
    return best


@kernel
def transposed(tile: np.ndarray) -> np.ndarray:
    """A contiguous transpose in strips, as NumPy's thrashes the cache on power-of-two widths."""
    height, width = tile.shape
    result = np.empty((width, height), tile.dtype)
    for start in range(0, height, 8):
        for column in range(width):
            for row in range(np.uint64(start), np.uint64(min(start + 8, height))):
                result[column, row] = tile[row, column]
    return result

"""The survey's methods, each against its formulas written out with loops and library solvers."""

import math
from collections import Counter
from functools import cache

import naive
import numpy as np
import pytest
from scipy import optimize, special
from sklearn.svm import LinearSVC

from tagvote.api.vector_input import as_labelled
from tagvote.collection.tags import TagIndex
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.registry import METHODS
from tagvote.methods.survey import classifiers, cooccurrence, tagranking, training
from tagvote.methods.survey.training import draw_folds
from tagvote.neighbors.points import OwnerRules

FITTED, UNSEEN, K = 90, 5, 6
WORDS = list("abcdefghijkl")


def collection():
    """Words from common to rare, some with about the ten owners that a similarity needs."""
    rng = np.random.default_rng(0)
    vectors = rng.integers(-9, 10, (FITTED + UNSEEN, 5))
    fits = vectors @ rng.normal(size=(5, len(WORDS))) + rng.normal(0, 8, (len(vectors), len(WORDS)))
    uses = (60, 45, 30, 20, 16, 13, 12, 11, 11, 9, 2, 1)
    given = np.argsort(np.argsort(-fits, axis=0), axis=0) < uses
    tags = [rng.permutation(np.array(WORDS)[row]).tolist() for row in given]
    tags[0], tags[-1], tags[-2] = ["l", "a"], [], ["b", "new", "a"]
    return vectors, tags


VECTORS, TAGS = collection()
UNITS = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
Y = np.array([[word in tags for word in WORDS] for tags in TAGS])
OWNERS = np.arange(FITTED, dtype=np.int32) % 40
with_and_without_owners = pytest.mark.parametrize("owners", [None, OWNERS], ids=["", "owners"])


def fit(method, owners=None, tags=TAGS):
    photos = as_labelled(VECTORS[:FITTED], tags[:FITTED])
    index = TagIndex.from_table(photos.tags, FITTED)
    return METHODS[method].load()(Folksonomy(photos.points, index, OwnerRules(owners), K))


def every_score(scorer):
    """Photos × WORDS: for the fitted photos, and below them for the unseen."""
    voters, new = scorer.folksonomy, as_labelled(VECTORS[FITTED:], TAGS[FITTED:])
    unseen = voters.unseen(new.points, TagIndex.in_terms_of(voters.tags.words, new.tags, UNSEEN))
    found = []
    for queries, photos in ((voters.own, FITTED), (unseen, UNSEEN)):
        ids = np.tile(np.arange(len(WORDS), dtype=np.int32), photos)
        asked = TagIndex(np.arange(photos + 1) * len(WORDS), ids, queries.carried.words)
        found.append(scorer.score(queries.asking(asked)).reshape(photos, -1))
    return np.vstack(found)


def by_loops(score, photos=range(FITTED + UNSEEN)):
    return pytest.approx(np.array([[score(x, word) for word in WORDS] for x in photos]), abs=1e-6)


@cache
def carriers(x, *words):
    return [z for z in range(FITTED) if z != x and all(word in TAGS[z] for word in words)]


def similarity(x, t, u, owners=None):
    if t == u:
        return 1
    each, both = (carriers(x, t), carriers(x, u)), len(carriers(x, t, u))
    if not both or min(len(set(z if owners is None else owners[z])) for z in each) < 10:
        return 0
    least, most = sorted(map(len, each))
    return math.exp(-math.log(most / both) / math.log((FITTED - (x < FITTED)) / least))


def semantic_field(x, t, owners=None):
    return sum(similarity(x, t, u, owners) for u in TAGS[x]) / max(len(TAGS[x]), 1)


def tag_vote(x, t, owners=None):
    seed = x if x < FITTED else None
    return naive.relevance(VECTORS[:FITTED], TAGS, seed, t, K, "baseline", owners, VECTORS[x])


def test_tagposition():
    scores = every_score(fit("tagposition"))
    assert scores[-2, :3] == pytest.approx([1 / 3, 1, 0])
    assert scores == by_loops(lambda x, t: t in TAGS[x] and 1 - TAGS[x].index(t) / len(TAGS[x]))


@with_and_without_owners
def test_semanticfield(owners):
    scores = every_score(fit("semanticfield", owners))
    assert scores == by_loops(lambda x, t: semantic_field(x, t, owners))


def test_tagranking():
    distances = np.linalg.norm(UNITS[:, None] - UNITS, axis=2)
    kernel = np.exp(-((distances / np.median(distances[np.triu_indices(FITTED, 1)])) ** 2))

    def score(x, t):
        if t not in TAGS[x]:
            return 0
        v = np.array([kernel[x, carriers(x, u)].mean() if carriers(x, u) else 0 for u in TAGS[x]])
        c = np.array([[similarity(x, u, w) for w in TAGS[x]] for u in TAGS[x]])
        r = v
        for _ in range(40):
            r = 0.5 * (c / c.sum(axis=1, keepdims=True)).T @ r + 0.5 * v
        return r[TAGS[x].index(t)]

    assert every_score(fit("tagranking")) == by_loops(score)


def test_tagranking_samples_the_photos_of_a_much_used_word(monkeypatch):
    whole = every_score(fit("tagranking"))
    monkeypatch.setattr(tagranking, "_SAMPLE", 20)
    assert 0 < np.abs(every_score(fit("tagranking")) - whole).max() < 0.1


def cooccurring(x, t, companions):
    def bump(word, peak):
        uses = len(carriers(x, word))
        return uses and peak / (peak + abs(peak - math.log2(uses)))

    total = 0
    for u in TAGS[x]:
        together = Counter(word for z in carriers(x, u) for word in TAGS[z])
        order = sorted(together, key=lambda word: (word != u, -together[word], word))
        if t in order[:companions]:
            total += bump(u, 9) * 4 / (3 + order.index(t) + 1)
    return bump(t, 11) * total / max(len(TAGS[x]), 1)


@pytest.mark.parametrize("companions", [3, 25])
def test_tagcooccur(companions, monkeypatch):
    monkeypatch.setattr(cooccurrence, "_COMPANIONS", companions)
    assert every_score(fit("tagcooccur")) == by_loops(lambda x, t: cooccurring(x, t, companions))


@with_and_without_owners
def test_tagcooccur_plus(owners):
    photos = [0, 1, 2, 3, FITTED, FITTED + 3]
    votes = {x: {t: tag_vote(x, t, owners) for t in WORDS} for x in photos}

    def score(x, t):
        return cooccurring(x, t, 25) / (1 + sum(v > votes[x][t] for v in votes[x].values()))

    assert every_score(fit("tagcooccur+", owners))[photos] == by_loops(score, photos)


def platt(values, labels, weight_of_ones=1):
    ones, zeros = labels.sum(), (~labels).sum()
    targets = np.where(labels, (ones + 1) / (ones + 2), 1 / (zeros + 2))

    def loss(line):
        odds = line[0] * values + line[1]
        return np.where(labels, weight_of_ones, 1) @ (np.logaddexp(0, odds) - targets * odds)

    return optimize.minimize(loss, [0, 0]).x


def test_tagprop():
    scorer = fit("tagprop")
    scores, weights, words = every_score(scorer), *map(scorer.learned.get, ("weights", "words"))
    assert set(words) == set(np.flatnonzero(Y[:FITTED].sum(axis=0) >= 10))
    nearest = [
        naive.neighbors(VECTORS[:FITTED], x if x < FITTED else None, K, query=VECTORS[x])
        for x in range(len(VECTORS))
    ]
    votes, labels = Y[nearest][:, :, words].transpose(0, 2, 1), Y[:FITTED, words]
    shares, heavier = votes @ weights, (~labels).sum() / labels.sum()
    folds = np.r_[draw_folds(scorer.folksonomy), [3] * UNSEEN]
    for fold in range(4):
        seen = np.flatnonzero(folds[:FITTED] != fold)
        lines = np.array(
            [platt(a, y, heavier) for a, y in zip(shares[seen].T, labels[seen].T, strict=True)]
        )
        expected = special.expit(lines[:, 0] * shares + lines[:, 1])
        assert scores[folds == fold][:, words] == pytest.approx(expected[folds == fold], abs=1e-4)

    def loss(weights):
        chances = special.expit(lines[:, 0] * (votes[:FITTED] @ weights) + lines[:, 1])
        return -np.log(chances[labels]).mean() - np.log(1 - chances[~labels]).mean()

    even, summed = np.full(K, 1 / K), {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    best = optimize.minimize(loss, even, bounds=[(0, 1)] * K, constraints=summed, tol=1e-12).x
    assert weights == pytest.approx(best, abs=0.005) and np.abs(best - even).max() > 0.05


def library_svm(inputs, positives, negatives):
    """The margin of every row."""
    rows = np.r_[positives, negatives]
    model = LinearSVC(class_weight="balanced", dual=False, tol=1e-8)
    return model.fit(inputs[rows], np.isin(rows, positives)).decision_function(inputs)


def chances(margins, positives, negatives):
    rows = np.r_[positives, negatives]
    slope, offset = platt(margins[rows], np.isin(rows, positives))
    return special.expit(slope * margins + offset)


def drawn(rows, most, rng):
    return rows if len(rows) <= most else sorted(rng.choice(rows, most, False, shuffle=False))


def test_tagfeature(monkeypatch):
    monkeypatch.setattr(training, "TOLERANCE", 1e-5)
    for name, value in (("BAG", 20), ("_FEATURE_WORDS", 3), ("_RELATED", 1), ("_RELATED_SHARE", 1)):
        monkeypatch.setattr(classifiers, name, value)

    def learned(inputs, t):
        nearest = max((u for u in WORDS if u != t), key=lambda u: similarity(FITTED, t, u))
        others = [z for z in range(FITTED) if not {t, nearest} & {*TAGS[z]}]
        rng = np.random.default_rng([0, WORDS.index(t)])
        bags = [(drawn(carriers(None, t), 20, rng), drawn(others, 20, rng)) for _ in range(5)]
        margins = np.mean([library_svm(inputs, *bag) for bag in bags], axis=0)
        return chances(margins, *map(np.unique, zip(*bags, strict=True)))

    feature = np.column_stack([learned(UNITS, t) for t in "abc"])
    joined = np.hstack([UNITS, feature / feature.sum(axis=1, keepdims=True)])
    expected = np.column_stack([learned(joined, t) for t in "abg"])
    scores = every_score(fit("tagfeature"))
    assert scores[FITTED:, [0, 1, 6]] == pytest.approx(expected[FITTED:], abs=1e-3)
    assert not scores[:, -2:].any()


def test_relexample(monkeypatch):
    monkeypatch.setattr(training, "TOLERANCE", 1e-5)
    for name, value in (("BAG", 20), ("_POOL", 40), ("_HARDEST", 25), ("_SKIPPED_SHARE", 0.05)):
        monkeypatch.setattr(classifiers, name, value)

    def learned(t):
        positives, rng = carriers(None, t), np.random.default_rng([0, WORDS.index(t)])
        others = [z for z in range(FITTED) if z not in positives]
        scores = np.array([[semantic_field(z, t), tag_vote(z, t)] for z in positives]).round(9)
        ranks = np.sign(scores - scores[:, None]).sum(axis=(1, 2))
        positives = [positives[place] for place in np.argsort(ranks, kind="stable")[:20]]
        bags = [drawn(others, 20, rng)]
        rounds = [library_svm(UNITS, positives, bags[0])]
        for _ in range(9):
            so_far = np.mean(rounds, axis=0)
            bags.append(sorted(drawn(others, 40, rng), key=(-so_far).__getitem__)[2:27])
            rounds.append(library_svm(UNITS, positives, bags[-1]))
        return chances(np.mean(rounds, axis=0), positives, np.unique(np.concatenate(bags)))

    expected = np.column_stack([learned(t) for t in "bg"])
    assert every_score(fit("relexample"))[FITTED:, [1, 6]] == pytest.approx(
        expected[FITTED:], abs=1e-3
    )


@pytest.mark.parametrize("method", ["tagfeature", "relexample"])
def test_a_classifier_has_seen_no_tag_of_the_photos_owner(method):
    theirs = OWNERS == 7
    retagged = [["c", "d"] if mine else tags for mine, tags in zip(theirs, TAGS, strict=False)]
    before, after = (every_score(fit(method, OWNERS, tags))[:FITTED] for tags in (TAGS, retagged))
    assert np.array_equal(before[theirs], after[theirs]) and not np.allclose(before, after)


def robust_pca(units, tags, kept):
    given = tags[:, kept].astype(float)
    distances = np.linalg.norm(units[:, None] - units, axis=2)
    order, rows = np.argsort(distances, axis=1, kind="stable"), np.arange(len(units))[:, None]
    kernel = np.exp(-distances / np.median(distances[rows, order[:, 1:2]]) ** 2)
    averaged, links = np.zeros((2, *kernel.shape))
    averaged[rows, order[:, : int(given.sum(axis=0).mean() / 10)]] = links[rows, order[:, 1:2]] = 1
    assert averaged.sum(axis=1).min() == 2
    scores = (averaged * kernel) @ tags / (averaged * kernel).sum(axis=1, keepdims=True)
    target = scores[:, kept]
    related = given.T @ given / (given.sum(axis=0) + given.sum(axis=0)[:, None])
    lp, lt = (np.diag(w.sum(axis=1)) - w for w in (np.maximum(links, links.T) * kernel, related))
    bound = math.sqrt(sum(4 * (np.linalg.norm(m, 2) / 1024) ** 2 for m in (lp, lt)) + 6)
    now = before = np.zeros((2, *target.shape))
    pace = last_pace = 1
    for mu in 0.9 ** np.arange(50):
        a, e = ahead = now + (last_pace - 1) / pace * (now - before)
        stepped = a - (mu / 1024 * (lp @ a + a @ lt) + a + e - target) / bound
        u, s, v = np.linalg.svd(stepped, full_matrices=False)
        e = e - (a + e - target) / bound
        new = u * np.maximum(s - mu / bound, 0) @ v, np.sign(e) * np.maximum(abs(e) - mu / bound, 0)
        before, now = now, np.array(new)
        last_pace, pace = pace, (1 + math.sqrt(1 + 4 * pace**2)) / 2
        residual = bound * (ahead - now) + (now - ahead).sum(axis=0)
        if np.linalg.norm(residual) / bound <= 1e-4 * max(np.linalg.norm(now), 1):
            break
    scores[:, kept] = now[0]
    return scores


def test_robustpca():
    kept, scores = Y[:FITTED].sum(axis=0) >= 10, every_score(fit("robustpca"))
    alone, stacked = robust_pca(UNITS[:FITTED], Y[:FITTED], kept), robust_pca(UNITS, Y, kept)
    assert scores == pytest.approx(np.vstack([alone, stacked[FITTED:]]), abs=2e-5)

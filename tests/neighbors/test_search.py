from itertools import product

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagvote.features.grid import to_grid
from tagvote.neighbors import keys
from tagvote.neighbors.points import NO_RULES, OwnerRules, Points
from tagvote.neighbors.search import search
from tagvote.neighbors.shards import merge_tables, query_rows, read_table, shard_points, write_table


def all_keys(table):
    return np.vstack([block.keys() for block in table])


def crowded(photos=2300):
    """Full of ties and duplicates, over several tiles, with a few owners of many photos."""
    rng = np.random.default_rng(0)
    owners = np.minimum(rng.zipf(1.3, photos), 400).astype(np.int32)
    return to_grid(rng.integers(-2, 3, (photos, 4))), owners


@given(naive.collections(), st.booleans(), st.booleans())
def test_each_owner_switch_agrees_with_sorting(collection, exclude_own, one_vote_each):
    vectors, _, owners, k = collection
    rules = OwnerRules(owners and np.array(owners, np.int32), exclude_own, one_vote_each)
    points = Points.of(to_grid(vectors))
    found = [[j for j in row if j >= 0] for row in search(points, points, k, rules)[0].load().rows]
    expected = [
        naive.neighbors(vectors, row, 99, owners, exclude_own, one_vote_each)
        for row in range(len(vectors))
    ]
    assert found == [rows[:k] for rows in expected]
    assert rules.most_voters(points) == max(map(len, expected))


@pytest.mark.parametrize(("k", "with_owners"), [*product([1, 20, 700], [False, True])])
def test_many_tiles_agree_with_sorting(k, with_owners):
    vectors, owners = crowded()
    owners = owners if with_owners else None
    points = Points.of(vectors)
    rows, _ = keys.unpack(all_keys(search(points, points, k, OwnerRules(owners), threads=2)))
    for seed in (0, 1007, 1008, 2299):
        assert [j for j in rows[seed] if j >= 0] == naive.neighbors(vectors, seed, k, owners)


@pytest.mark.parametrize(("sample", "with_owners"), [*product([None, 333], [False, True])])
def test_shards_and_memory_change_no_bit(tmp_path, sample, with_owners):
    vectors, owners = crowded()
    rules, points = OwnerRules(owners if with_owners else None), Points.of(vectors)
    whole = all_keys(search(points, points, 50, rules))
    merged = [str(tmp_path / f"{shard}.npy") for shard in range(2)]
    for shard, path in enumerate(merged):
        parts = [str(tmp_path / f"{shard}-{part}.npy") for part in range(3)]
        for part, part_path in enumerate(parts):
            queries, database = shard_points(vectors, sample, 0, (shard, 2), (part, 3))
            write_table(part_path, search(queries, database, 50, rules, 3, memory_mb=1), 3)
        write_table(path, merge_tables(parts, 50, rules), 2)
    assert np.array_equal(all_keys(read_table(merged)), whole[query_rows(len(vectors), sample, 0)])


@pytest.mark.parametrize("with_owners", [False, True])
def test_a_symmetric_search_in_little_room_changes_no_bit_and_can_be_read_twice(with_owners):
    vectors, owners = crowded()
    rules, points = OwnerRules(owners if with_owners else None), Points.of(vectors)
    one_sided = all_keys(search(Points.of(vectors), points, 120, rules))
    table = search(points, points, 120, rules, threads=2, memory_mb=4)  # 227 keys a photo
    assert np.array_equal(all_keys(table), one_sided)
    assert np.array_equal(all_keys(table), one_sided)


@pytest.mark.parametrize("safety", [3, 0, -3])
@pytest.mark.parametrize("with_owners", [False, True])
def test_guessed_cutoffs_change_no_bit_however_bad(monkeypatch, safety, with_owners):
    vectors, owners = crowded()
    rules, points = OwnerRules(owners if with_owners else None, True, False), Points.of(vectors)
    monkeypatch.setattr("tagvote.neighbors.search._SAMPLE", 200)
    monkeypatch.setattr("tagvote.neighbors.search._SAFETY", safety)
    one_sided = all_keys(search(Points.of(vectors), points, 300, rules))
    assert np.array_equal(all_keys(search(points, points, 300, rules, threads=2)), one_sided)


def test_products_at_the_largest_norm_are_exact():
    points = Points.of(to_grid(np.random.default_rng(0).random((301, 501))))
    exact = points.vectors.astype(np.int64) @ points.vectors.T.astype(np.int64)
    expected = (exact / np.outer(points.norms, points.norms)).astype(np.float32)
    found = search(points, points, 300)[0].load()
    assert np.array_equal(found.similarities, np.take_along_axis(expected, found.rows, axis=1))


def test_keys_sort_by_similarity_and_then_by_row():
    ordered = [(1.0, 9), (1e-30, 0), (-0.0, 1), (0.0, 2), (-1e-30, 0), (-1.0, 0), (-1.0, 2**31 - 1)]
    packed = [keys.pack(*neighbor) for neighbor in ordered]
    assert packed == sorted(packed) and packed[-1] < keys.EMPTY


@pytest.mark.parametrize("with_owners", [False, True])
def test_approximate_search_reports_the_recall_that_it_has(with_owners):
    pytest.importorskip("faiss")
    from tagvote.neighbors.approximate import search_approximately

    vectors = to_grid(naive.planted(4000)[0][:, :23])
    vectors[7] = 0
    points = Points.of(vectors)
    rules = OwnerRules(np.arange(4000, dtype=np.int32) // 5) if with_owners else NO_RULES
    table, recall = search_approximately(points, points, 10, rules, 0.9, 0, 1)
    found, exact = all_keys(table), all_keys(search(points, points, 10, rules))
    true_recall = np.mean([np.isin(e, f).mean() for e, f in zip(exact, found, strict=True)])
    assert 0.88 < true_recall < 1
    assert recall.value == pytest.approx(true_recall, abs=0.02)
    rows, _ = keys.unpack(found)
    assert (rows[7] == -1).all() and 7 not in rows and not (np.arange(4000) == rows.T).any()


def test_tuning_widens_what_limits_the_recall_and_ends_when_nothing_is_left():
    pytest.importorskip("faiss")
    from tagvote.neighbors.approximate import _cheapest_setting

    bounds = {"least": (1, 10), "most": (50, 1000)}
    # Probes go 1, 2, 3, 5, 8, 12, and candidates 10, 15, 23, 35.
    assert _cheapest_setting(lambda probes, _: probes / 10, 0.9, **bounds) == (12, 10)
    assert _cheapest_setting(lambda _, candidates: candidates / 30, 0.9, **bounds) == (1, 35)
    assert _cheapest_setting(lambda *_: 0.5, 0.9, **bounds) == (50, 1000)

    # A probe buys a fifth of what five candidates do, but for a fortieth of their cost.
    def helped_by_both(probes, candidates):
        return 0.875 + probes / 1000 + candidates / 1000

    assert _cheapest_setting(helped_by_both, 0.8895, **bounds) == (5, 10)


def test_zero_vectors_do_not_widen_an_approximate_search():
    pytest.importorskip("faiss")
    from tagvote.neighbors.approximate import search_approximately

    vectors = to_grid(np.random.default_rng(0).standard_normal((2000, 64)))
    vectors[::4] = 0
    points = Points.of(vectors)
    table, recall = search_approximately(points[range(1, 2)], points, 10, NO_RULES, 0.9, 0, 1)
    assert recall.candidates < 100 and recall.value > 0.85
    assert np.isin(all_keys(table), all_keys(search(points[range(1, 2)], points, 10))).mean() > 0.5


@pytest.mark.parametrize("described", [0, 1, 3])
def test_approximate_search_among_nearly_only_zero_vectors_is_exact(described):
    pytest.importorskip("faiss")
    from tagvote.neighbors.approximate import search_approximately

    vectors = to_grid(np.random.default_rng(0).standard_normal((20, 4)))
    vectors[described:] = 0
    points = Points.of(vectors)
    table, _ = search_approximately(points, points, 5, NO_RULES, 0.95, 0, 1)
    assert np.array_equal(all_keys(table), all_keys(search(points, points, 5)))


def test_the_padding_of_faiss_is_no_neighbour():
    pytest.importorskip("faiss")
    from tagvote.neighbors.approximate import _Index

    points = Points.of(to_grid(naive.planted(1000)[0]))
    index = _Index(points, 900, NO_RULES, np.random.default_rng(0), 1)
    rows, _ = keys.unpack(index.keys(points[range(20)], probes=1, candidates=900))
    assert (rows[:, -1] == -1).all()
    assert all(len(set(row[row >= 0])) == (row >= 0).sum() for row in rows)

"""Kennedy's first test: how many photos find a second witness, and are their tags more precise?"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.collection.tags import TagIndex, normalize
from tagvote.collection.truth import GroundTruth
from tagvote.evaluation.estimates import Bootstrap, Estimate, Estimates, Key, cluster_codes
from tagvote.evaluation.metrics import FEWEST_PER_QUERY, owners_of
from tagvote.evaluation.names import QUERIES, QUERY_TAGS
from tagvote.methods.reliable_pairs import photo_pair_ids

# Each rule, as the columns of a mined pair that must all be true.
RULES = {
    "shared_tag": ["near"],
    "different_owners": ["near", "different_owners"],
    "rare_tag": ["near", "different_owners", "rare"],
    "reliable": ["reliable"],
}
# Chosen on every other landmark of Div400. The table `kennedy_stand_in` checks it.
ONE_OWNERS_OVERLAP = 1 / 3

Mined = tuple[pd.DataFrame, np.ndarray]  # pairs, and the rows that were searched for
_Sums = dict[tuple[str, str, str], np.ndarray]  # a ratio's two terms for each cluster


class PairTruth:
    """What one truth says: `items` has `query`, `row` and `relevant`.

    An item is a tag, which only the same tag on a neighbour confirms. Under the truth `queries`
    alone it is a photo, which any shared tag confirms.
    """

    def __init__(self, truth: GroundTruth, name: str, tags: pd.DataFrame) -> None:
        self._unit = "row" if name == QUERIES else "pair"
        if name == QUERIES:
            self.items = truth.queries
        elif name == QUERY_TAGS:
            named = judged_query_tags(truth.queries, tags)
            # One tag can name several landmarks, and each judges it in its own way.
            shared = named.groupby("tag")["query"].transform("nunique") > 1
            apart = named["tag"] + " (" + named["query"].astype("str") + ")"
            self.items = named.assign(query=apart.where(shared, named["tag"]))
        else:
            judged = truth.judged[truth.judged["truth"] == name]
            self.items = judged.rename(columns={"tag": "query"})
        self._codes, self._queries = pd.factorize(self.items["query"], sort=True)

    def nearest_witness(self, pairs: pd.DataFrame) -> np.ndarray:
        """For each item the least distance at which `pairs` confirm it, or infinity."""
        nearest = pairs.groupby(self._unit)["distance"].min()
        return nearest.reindex(self.items[self._unit], fill_value=np.inf).to_numpy()

    def counts(self, pairs: pd.DataFrame, searched: np.ndarray) -> pd.DataFrame:
        """For every query its `judged` and `confirmed` items, and the right ones of each."""
        judged = self.items["row"].isin(searched).to_numpy()
        confirmed = self.items[self._unit].isin(pairs[self._unit]).to_numpy()
        right = self.items["relevant"].to_numpy(bool)
        parts = {"judged": judged, "confirmed": confirmed}
        parts |= {f"right_{name}": part & right for name, part in parts.items()}
        sums = {name: np.bincount(self._codes, part) for name, part in parts.items()}
        return pd.DataFrame(sums, self._queries)

    def precision_against_yield(self, pairs: pd.DataFrame, searched: int) -> pd.DataFrame:
        """`yield` (the share of photos with a match) and `precision`, by the `distance` limit."""
        items = self.items.assign(distance=self.nearest_witness(pairs))
        matches = np.sort(pairs.groupby("row")["distance"].min())
        steps = items[np.isfinite(items["distance"])].groupby("distance")["relevant"]
        limits = np.union1d(list(steps.groups), matches[-1:])
        found, right = (
            part.reindex(limits, fill_value=0).cumsum() for part in (steps.size(), steps.sum())
        )
        matched = np.searchsorted(matches, limits, side="right")
        curve = pd.DataFrame({"yield": matched / searched, "precision": right / found})
        return curve[found >= 5 * FEWEST_PER_QUERY].reset_index(names="distance")


def precision_by_query(counts: pd.DataFrame) -> pd.DataFrame:
    """`user` and `reliable`: the expected precision of ten random photos, where ten exist."""
    enough = counts[counts["confirmed"] >= FEWEST_PER_QUERY]
    user = enough["right_judged"] / enough["judged"]
    return pd.DataFrame({"user": user, "reliable": enough["right_confirmed"] / enough["confirmed"]})


def under_rule(pairs: pd.DataFrame, rule: str) -> pd.DataFrame:
    return pairs[pairs[RULES[rule]].all(axis=1)]


def look_like_one_owners(pairs: pd.DataFrame, tags: TagIndex) -> np.ndarray:
    """A stand-in for owners, who give their own photos much the same tags.

    For each mined tag, whether the two photos' tag lists have a high Jaccard overlap.
    """
    shared = pairs.groupby(["row", "neighbor"])["tag"].transform("size").to_numpy()
    sizes = np.diff(tags.starts)
    return shared / (sizes[pairs["row"]] + sizes[pairs["neighbor"]] - shared) >= ONE_OWNERS_OVERLAP


def evaluate_pairs(
    feature: str,
    runs: Iterable[Mined],
    collection: Collection,
    k: int,
    truths: dict[str, PairTruth],
    bootstrap: Bootstrap,
    rules: Sequence[str] = tuple(RULES),
) -> Estimates:
    """Several runs, such as shuffles, are pooled. Queries are resampled, and owners for a yield."""
    owners = cluster_codes(owners_of(np.arange(len(collection)), collection.owners))
    sums: _Sums = {}
    counted = []
    for pairs, searched in runs:
        counts = {}
        for rule in rules:
            kept = under_rule(pairs, rule)
            matched = kept["row"].unique()
            counts[rule, "none", "pairs"] = photo_pair_ids(kept).nunique()
            counts[rule, "none", "photos"] = len(matched)
            found = [
                np.bincount(owners[r], minlength=owners.max() + 1) for r in (matched, searched)
            ]
            terms = {(rule, "none", "yield"): np.array(found)}
            for name, truth in truths.items():
                by_query = truth.counts(kept, searched)
                terms |= _precision_terms(rule, name, by_query)
                counts[rule, name, "confirmed"] = by_query["confirmed"].sum()
                counts[rule, name, "queries"] = len(precision_by_query(by_query))
            for key, both in terms.items():
                # Every rule has the same row for the user's tags, whose ratio repeating leaves.
                sums[key] = sums.get(key, 0) + both
        counted.append(counts)
    measured = {key: bootstrap.ratio(*both) for key, both in sums.items()}
    measured |= {key: Estimate.exact(np.mean([c[key] for c in counted])) for key in counted[0]}
    return {
        Key("reliable_tags", feature, method, k, truth, metric): estimate
        for (method, truth, metric), estimate in measured.items()
    }


def _precision_terms(rule: str, truth: str, counts: pd.DataFrame) -> _Sums:
    user, reliable = precision_by_query(counts).reindex(counts.index).to_numpy().T
    possible = np.where(user > 0, user, np.nan)
    means = {
        "user_precision": user,
        "reliable_precision": reliable,
        "precision_difference": reliable - user,
        "precision_gain": reliable / possible - 1,
        "queries_improved": np.where(user > 0, reliable > user, np.nan),
    }
    terms = {
        (rule, truth, metric): np.array([np.nan_to_num(values), np.isfinite(values)])
        for metric, values in means.items()
    }
    for method, kind in (("user_tags", "judged"), (rule, "confirmed")):
        terms[method, truth, "precision"] = counts[[f"right_{kind}", kind]].to_numpy().T
    return terms


def names_of(queries: pd.DataFrame) -> pd.DataFrame:
    """`query` and `tag`: its whole name, and each run of two or more of its words."""
    found = []
    for query in queries["query"].unique():
        words = query.split()
        runs = ("".join(words[i:j]) for j in range(len(words) + 1) for i in range(j - 1))
        found += [(query, tag) for tag in sorted({*map(normalize, [query, *runs])})]
    return pd.DataFrame(found, columns=["query", "tag"], dtype="str")


def judged_query_tags(queries: pd.DataFrame, tags: pd.DataFrame) -> pd.DataFrame:
    """`query`, `tag`, `row`, `pair` and `relevant`, for each such tag on a photo of its query."""
    pairs = tags[["row", "tag"]].reset_index(names="pair")
    named = queries.astype({"query": "str"}).merge(names_of(queries)).merge(pairs)
    ordered = named.sort_values(["pair", "relevant", "query"], ascending=[True, False, True])
    return ordered.drop_duplicates("pair", ignore_index=True)


def concepts_of_queries(queries: pd.DataFrame, tags: pd.DataFrame) -> pd.DataFrame:
    """Each query's most used name as a concept, which no photo of another query shows."""
    uses = judged_query_tags(queries, tags).groupby(["query", "tag"]).size()
    usual = uses.sort_values(ascending=False, kind="stable").reset_index().drop_duplicates("query")
    names = names_of(queries)
    shown = queries[queries["relevant"]].astype({"query": "str"})
    shown = shown.merge(names[names["tag"].isin(usual["tag"])])
    return shown[["row", "tag"]].drop_duplicates().assign(truth=QUERY_TAGS)

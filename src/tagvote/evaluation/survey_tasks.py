"""The three tasks of Li et al.'s survey, between voters and test photos."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.collection.tags import TagIndex
from tagvote.errors import InputError
from tagvote.evaluation.estimates import Bootstrap, Estimate, Estimates, Key
from tagvote.evaluation.metrics import (
    FEWEST_PER_QUERY,
    owners_of,
    ranking_metrics,
    refinement_metrics,
)
from tagvote.evaluation.names import ASSIGNMENT, REFINEMENT, RETRIEVAL, on_leaderboard, survey_task
from tagvote.evaluation.scoring import ks_to_try, scores_of, searched_once
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.methods.k_values import k_among
from tagvote.methods.registry import METHODS
from tagvote.neighbors.points import OwnerRules, Points
from tagvote.progress import listener

_SPLIT, _THINNING, _NOISE = range(2, 5)  # a stream of random numbers for each
Answers = dict[str, np.ndarray]  # by task: a score for each test photo and concept
Entry = tuple[str, str, int, Answers]  # with its feature, method and k


@dataclass(frozen=True)
class PhotoSubset:
    """Some `rows` of a collection. `tags` has `row`, a position among those, and `tag`."""

    rows: np.ndarray
    tags: pd.DataFrame
    owners: np.ndarray | None

    @classmethod
    def of(cls, collection: Collection) -> Self:
        return cls(np.arange(len(collection)), collection.tags[["row", "tag"]], collection.owners)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, places: np.ndarray) -> Self:
        """`places` are sorted."""
        kept = self.tags[self.tags["row"].isin(places)]
        tags = kept.assign(row=np.searchsorted(places, kept["row"])).reset_index(drop=True)
        owners = None if self.owners is None else self.owners[places]
        return type(self)(self.rows[places], tags, owners)

    def thinned(self, share: float, seed: int) -> Self:
        """Under one seed, a smaller share is part of a larger one."""
        order = np.random.default_rng([seed, _THINNING]).permutation(len(self))
        return self[np.sort(order[: max(round(share * len(self)), 2)])]

    def with_noise(self, share: float, seed: int) -> Self:
        """That share of the tags changes photos, so each word stays about as frequent."""
        rng = np.random.default_rng([seed, _NOISE])
        order = np.arange(len(self.tags))
        moved = np.flatnonzero(rng.random(len(order)) < share)
        order[moved] = rng.permutation(moved)
        tags = self.tags.assign(tag=self.tags["tag"].array[order])
        return replace(self, tags=tags.drop_duplicates(ignore_index=True))


def split(
    photos: PhotoSubset, test_share: float, most: int, seed: int
) -> tuple[PhotoSubset, PhotoSubset]:
    """Voters and test photos. An owner's photos all go to one side."""
    groups = np.unique(owners_of(np.arange(len(photos)), photos.owners), return_inverse=True)[1]
    sizes = np.bincount(groups)
    room, tested = min(round(test_share * len(photos)), most), np.zeros(len(sizes), bool)
    for group in np.random.default_rng([seed, _SPLIT]).permutation(len(sizes)):
        if sizes[group] <= room:
            tested[group], room = True, room - sizes[group]
    if tested.all() or not tested.any():
        raise InputError(
            f"{len(photos):,} photos by {len(sizes):,} owners cannot be split into voters and test "
            "photos. Change `survey.test_share`, or leave `survey` out of the `studies`."
        )
    return photos[np.flatnonzero(~tested[groups])], photos[np.flatnonzero(tested[groups])]


def by_other_owners(voters: Collection, tested_owners: pd.Series) -> PhotoSubset:
    """Two collections may share an owner, who must not vote on their own photos."""
    owners = voters.photos["owner"]
    kept = np.flatnonzero((owners == "") | ~owners.isin(tested_owners))
    if len(kept) < 2:
        raise InputError(
            "All of `survey.voters` is by the test photos' owners. If the same names stand for "
            "other people there, rename them."
        )
    listener().detail(f"{len(kept):,} of the {len(voters):,} voters are by other owners")
    return PhotoSubset.of(voters)[kept]


def without_copies(
    voters: PhotoSubset, vectors: np.ndarray, test_vectors: np.ndarray
) -> PhotoSubset:
    """Two collections may hold the same photo, which must not vote on itself."""
    tested = {vector.tobytes() for vector in test_vectors}
    kept = np.flatnonzero([vectors[row].tobytes() not in tested for row in voters.rows])
    if len(kept) < 2:
        raise InputError("`survey.voters` holds no photos but the test photos themselves.")
    return voters[kept]


def survey_miap(
    photos: np.ndarray,
    scores: np.ndarray,
    relevant: np.ndarray,
    owners: np.ndarray | None,
    bootstrap: Bootstrap,
) -> Estimate:
    """The mean over all photos of the AP of their ranked words. With no right word it is 0."""
    precision = ranking_metrics(photos, scores, relevant)["ap"].fillna(0)
    return bootstrap.mean(precision, owners_of(precision.index.to_numpy(), owners))


def learnable(concepts: pd.DataFrame, tags: pd.DataFrame) -> pd.Index:
    """The concepts that are a tag often enough for any method to know them."""
    uses = tags["tag"].value_counts().reindex(concepts["tag"].unique(), fill_value=0)
    return uses.index[uses >= FEWEST_PER_QUERY].sort_values()


class SurveyTasks:
    """The test photos, the concepts that are asked about, and the right answers."""

    def __init__(
        self, test: PhotoSubset, concepts: pd.DataFrame, words: pd.Index, bootstrap: Bootstrap
    ) -> None:
        self.test, self.words, self._bootstrap = test, words, bootstrap
        self.tagged = self._marked(test.tags["row"].to_numpy(), test.tags["tag"])
        self._truths = {}
        for name, part in concepts.groupby("truth"):
            shown = self._marked(pd.Index(test.rows).get_indexer(part["row"]), part["tag"])
            if (columns := words.isin(part["tag"])).any():
                self._truths[str(name)] = columns, shown[:, columns]

    def measure(self, entries: Iterator[Entry]) -> Estimates:
        estimates = {}
        for feature, method, k, answers in entries:
            for truth, (columns, shown) in self._truths.items():
                done: dict[int, dict[str, Estimate]] = {}  # tasks often share their answers
                for task, scores in answers.items():
                    if task == RETRIEVAL:
                        tagged = self.tagged[:, columns]
                        measured = self._among_tagged(scores[:, columns], shown, tagged)
                    else:
                        measured = done.get(id(scores)) or self._overall(scores[:, columns], shown)
                        done[id(scores)] = measured
                    for metric, value in measured.items():
                        estimates[Key(survey_task(task), feature, method, k, truth, metric)] = value
        return estimates

    def yardsticks(self, voters: PhotoSubset) -> Iterator[Entry]:
        """What needs no method: no order, the words' frequency, and the tags as they are."""
        uses = voters.tags["tag"].value_counts().reindex(self.words, fill_value=0).to_numpy(float)
        tied, frequency = np.zeros(self.tagged.shape), np.broadcast_to(uses, self.tagged.shape)
        for name, scores in (("random", tied), ("frequency", frequency)):
            yield "none", name, 0, dict.fromkeys((ASSIGNMENT, REFINEMENT, RETRIEVAL), scores)
        yield "none", "user_tags", 0, {REFINEMENT: self.tagged.astype(float)}

    def _marked(self, places: np.ndarray, tags: pd.Series) -> np.ndarray:
        columns, marked = self.words.get_indexer(tags), np.zeros((len(self.test), len(self.words)))
        known = (places >= 0) & (columns >= 0)
        marked[places[known], columns[known]] = 1
        return marked > 0

    def _overall(self, scores: np.ndarray, shown: np.ndarray) -> dict[str, Estimate]:
        (photos, concepts), flat = np.indices(shown.shape), (scores.ravel(), shown.ravel())
        return {
            "survey_miap": survey_miap(photos.ravel(), *flat, self.test.owners, self._bootstrap),
            "map": self._bootstrap.mean(ranking_metrics(concepts.ravel(), *flat)["ap"].dropna()),
        }

    def _among_tagged(
        self, scores: np.ndarray, shown: np.ndarray, tagged: np.ndarray
    ) -> dict[str, Estimate]:
        asked = tagged & (tagged.sum(axis=0) >= FEWEST_PER_QUERY)
        if not asked.any():
            return {}
        concepts, flat = np.nonzero(asked)[1], (scores[asked], shown[asked])
        queries = ranking_metrics(concepts, *flat).dropna(subset="ap")
        measured = {
            "map": self._bootstrap.mean(queries["ap"]),
            "ndcg_at_20": self._bootstrap.mean(queries["ndcg_at_20"]),
        }
        if np.ptp(flat[0]):  # no threshold divides equal scores
            measured["caught"] = refinement_metrics(*flat, concepts, self._bootstrap)["caught"]
        return measured


class SurveyMethods:
    """The methods, fitted on the voters under both owner rules, answering for unseen photos."""

    def __init__(
        self,
        voters: PhotoSubset,
        voter_vectors: np.ndarray,
        tasks: SurveyTasks,
        test_vectors: np.ndarray,
        seed: int,
        threads: int,
    ) -> None:
        points = Points.of(voter_vectors, voters.rows).numbered_from(0)
        tags, test = TagIndex.from_table(voters.tags, len(voters)), tasks.test
        owners = None if voters.owners is None else pd.factorize(voters.owners)[0].astype(np.int32)
        self._voters = Folksonomy(points, tags, OwnerRules(owners), None, seed, threads)
        self._points = Points.of(test_vectors, test.rows).numbered_from(len(voters))
        words = tags.words.append(tasks.words.difference(tags.words))
        self._carried = TagIndex.in_terms_of(words, test.tags, len(test))
        words, self._shape = self._carried.words, (len(test), len(tasks.words))
        ids = np.tile(words.get_indexer(tasks.words).astype(np.int32), len(test))
        self._asked = TagIndex(np.arange(len(test) + 1) * len(tasks.words), ids, words)

    def answer(
        self, feature: str, methods: Sequence[str], ks: Sequence[int], k: int
    ) -> Iterator[Entry]:
        """A method that does not say that it reads a photo's tags is never shown them."""
        voters, nothing = self._voters, TagIndex.empty(self._asked.words, len(self._points))
        k = k_among(len(voters.points), k)
        rules = voters.rules.with_strangers(len(self._points))
        find = searched_once(self._points, voters.points, max(*ks, k), rules, voters.threads)
        for name in methods:
            method = METHODS[name]
            entered = [ASSIGNMENT] * (method.adds_tags and not method.needs_tags)
            entered += [REFINEMENT] * method.adds_tags + [RETRIEVAL]
            carried = self._carried if method.needs_tags else nothing
            queries = Queries(self._points, carried, self._asked, k, find)
            for size in ks_to_try(name, ks, k):
                listener().detail(f"{name} at k = {size}")
                scores = scores_of(name, voters, size, queries, unseen=True)
                answers = dict.fromkeys(entered, scores.reshape(self._shape))
                yield *on_leaderboard(feature, name), size, answers

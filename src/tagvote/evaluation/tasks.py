"""The three tasks of Li et al.'s survey: assignment, refinement and retrieval."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex
from tagvote.evaluation.asking import fitted, ks_to_try, scores_of, searched_once
from tagvote.evaluation.estimates import Bootstrap, Estimate, Estimates, Key
from tagvote.evaluation.names import ASSIGNMENT, REFINEMENT, RETRIEVAL, on_leaderboard, survey_task
from tagvote.evaluation.ranking import ranking_metrics
from tagvote.evaluation.refinement import refinement_metrics
from tagvote.evaluation.scores import FEWEST_PER_QUERY, owners_of
from tagvote.evaluation.split import Photos
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.methods.registry import METHODS
from tagvote.methods.sizing import k_among
from tagvote.neighbors.points import OwnerRules, Points
from tagvote.progress import listener

Answers = dict[str, np.ndarray]  # by task: a score for each test photo and concept
Entry = tuple[str, str, int, Answers]  # with its feature, method and k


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


class Exam:
    """The test photos, the concepts that are asked about, and the right answers."""

    def __init__(
        self, test: Photos, concepts: pd.DataFrame, words: pd.Index, bootstrap: Bootstrap
    ) -> None:
        self.test, self.words, self._bootstrap = test, words, bootstrap
        self.tagged = self._marked(test.tags["row"].to_numpy(), test.tags["tag"])
        self._truths = {}
        for name, part in concepts.groupby("truth"):
            shown = self._marked(pd.Index(test.rows).get_indexer(part["row"]), part["tag"])
            if (columns := words.isin(part["tag"])).any():
                self._truths[str(name)] = columns, shown[:, columns]

    def mark(self, entries: Iterator[Entry]) -> Estimates:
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

    def yardsticks(self, voters: Photos) -> Iterator[Entry]:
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


class Candidates:
    """The methods, fitted on the voters under both owner rules, answering for unseen photos."""

    def __init__(
        self,
        voters: Photos,
        voter_vectors: np.ndarray,
        exam: Exam,
        test_vectors: np.ndarray,
        seed: int,
        threads: int,
    ) -> None:
        points = Points.of(voter_vectors, voters.rows).numbered_from(0)
        tags, test = TagIndex.from_table(voters.tags, len(voters)), exam.test
        owners = None if voters.owners is None else pd.factorize(voters.owners)[0].astype(np.int32)
        self._voters = Folksonomy(points, tags, OwnerRules(owners), None, seed, threads)
        self._points = Points.of(test_vectors, test.rows).numbered_from(len(voters))
        words = tags.words.append(exam.words.difference(tags.words))
        self._carried = TagIndex.in_terms_of(words, test.tags, len(test))
        words, self._shape = self._carried.words, (len(test), len(exam.words))
        ids = np.tile(words.get_indexer(exam.words).astype(np.int32), len(test))
        self._asked = TagIndex(np.arange(len(test) + 1) * len(exam.words), ids, words)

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
            tasks = [ASSIGNMENT] * (method.adds_tags and not method.needs_tags)
            tasks += [REFINEMENT] * method.adds_tags + [RETRIEVAL]
            carried = self._carried if method.needs_tags else nothing
            queries = Queries(self._points, carried, self._asked, k, find)
            for size in ks_to_try(name, ks, k):
                listener().detail(f"{name} at k = {size}")
                scores = scores_of(name, fitted(name, voters, size), queries, unseen=True)
                answers = dict.fromkeys(tasks, scores.reshape(self._shape))
                yield *on_leaderboard(feature, name), size, answers

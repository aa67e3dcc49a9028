"""A method fitted on a folksonomy, with the auto method beside it to judge which words are visual.

Photos are rows here, and tags are normalised. Nothing is learned before it is needed, or twice.
"""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from tagvote.collection.boxes import overlap_a_class
from tagvote.collection.photos import Collection
from tagvote.collection.tags import are_classes
from tagvote.formats.bundles import Bundle, within
from tagvote.methods.auto.assessment import ABLATIONS
from tagvote.methods.auto.scorer import Auto
from tagvote.methods.folksonomy import Folksonomy, Meanings, Queries
from tagvote.methods.registry import METHODS
from tagvote.methods.reliable_pairs import by_different_owners, shared_tags
from tagvote.methods.scorer import Scorer
from tagvote.neighbors.points import NO_RULES, OwnerRules, Points, Table
from tagvote.parallel import one_blas_thread
from tagvote.verdicts import suggestions
from tagvote.verdicts.classes import Classes
from tagvote.verdicts.deciding import Decision, Evidence, decide
from tagvote.verdicts.evidence import (
    Observations,
    choose_questions,
    first_look,
    learn_keywords,
    weigh,
)
from tagvote.verdicts.keywords import Keywords
from tagvote.verdicts.merges import propose_merges
from tagvote.verdicts.names import Goal
from tagvote.verdicts.nesting import find_parents, implied
from tagvote.verdicts.outliers import Outliers, flaws_of
from tagvote.verdicts.vocabulary import Vocabulary, concreteness, things_among_names

# What a verdict rests on beside the votes: the auto score, whether the votes are part of that,
# the log odds of yes at a second look, and the chance of the proposed class.
GROUNDS = ("fit", "votes_count", "answer", "rival_chance")
_SUREST = 0.95


class FittedModel:
    def __init__(
        self,
        folksonomy: Folksonomy,
        method: str,
        learned: Bundle | None = None,
        vocabulary: Vocabulary | None = None,
        photos: pd.DataFrame | None = None,
    ) -> None:
        """A collection's `photos` tell which are blank, and where boxes lie."""
        self._photos = photos
        self.predictions: np.ndarray | None = None  # a user's own, to be set before any verdict
        self.folksonomy, self.method = folksonomy, method
        self._vocabulary = vocabulary or Vocabulary()
        self._answers = np.full((2, len(folksonomy.tags.ids)), np.nan)
        learned = learned or {}
        self.judge = Auto(folksonomy, within(learned, "judge/"))
        kind = METHODS[method].load()
        self.scorer: Scorer = self.judge
        if kind is not Auto:
            self.scorer = kind(folksonomy, within(learned, "scorer/"))
        if "scores" in learned:
            self.own_scores = learned["scores"]

    @classmethod
    def of_collection(
        cls,
        collection: Collection,
        vectors: np.ndarray,
        neighbors: Table,
        method: str,
        k: int | None,
        seed: int,
        threads: int,
        learned: Bundle | None = None,
        meanings: Meanings | None = None,
    ) -> Self:
        """`neighbors` were found under both owner rules."""
        rules = OwnerRules(collection.owners)
        voters = Folksonomy(
            Points.of(vectors),
            collection.index,
            rules,
            k,
            seed,
            threads,
            neighbors,
            meanings=meanings,
        )
        branches = collection.about.get("branches", ())
        vocabulary = Vocabulary(collection.spellings, branches)
        return cls(voters, method, learned, vocabulary, collection.photos)

    @one_blas_thread
    def learn(self) -> Bundle:
        """All that is dear to learn. Another model on the same photos and tags can take it up."""
        self.judge.learn()
        learned = {f"judge/{name}": value for name, value in self.judge.learned.items()}
        if self.scorer is not self.judge:
            self.scorer.learn()
            learned["scores"] = self.own_scores
            learned |= {f"scorer/{name}": value for name, value in self.scorer.learned.items()}
        return learned

    @cached_property
    @one_blas_thread
    def own_scores(self) -> np.ndarray:
        return np.asarray(self.scorer.score(self.folksonomy.own), float)

    @one_blas_thread
    def evidence(self, goal: Goal) -> Evidence:
        evidence = weigh(self._own, self._own_first_look, goal.loss is not None, self._answers)
        if self._photos is not None:  # a table's box may well show mostly the pizza on it
            rivals = evidence.pairs["proposed"].to_numpy()
            evidence.pairs["removable"] &= ~overlap_a_class(
                self._photos, self.folksonomy.tags, rivals
            )
        return replace(
            evidence, rate_is_assumed=bool(self._classes and self._classes.rate_is_assumed)
        )

    def questions(self, photos: int) -> pd.DataFrame:
        """What to ask in a second look at that many photos."""
        return choose_questions(self._own, self._own_first_look, photos)

    def hear(self, answered: pd.DataFrame) -> None:
        """The `questions` with each one's `answer`, which joins the evidence."""
        places = answered["is_rival"].to_numpy(int), answered["pair"].to_numpy(int)
        self._answers[places] = answered["answer"]

    @property
    def votes(self) -> pd.DataFrame:
        """For each fitted pair: `votes`, `expected_votes`, `voters` and the nearest that agree."""
        return self.judge.assessment.pairs.drop(columns=["score", *ABLATIONS])

    def check(
        self, marks: pd.DataFrame, goal: Goal, protected: np.ndarray | None = None
    ) -> Decision:
        """With the `votes` and the GROUNDS in its table."""
        decision = decide(self.evidence(goal), marks, goal, protected)
        seen, first = self._own, self._own_first_look
        by_votes = (seen.of_words("per_vote_share") != 0) | np.isnan(seen.standings)
        fits = np.where(np.isnan(seen.standings), np.nan, seen.auto_scores)
        grounds = zip(
            GROUNDS, (fits, by_votes, self._answers[0], first["rival_chance"]), strict=True
        )
        return replace(decision, table=self.votes.join(decision.table).assign(**dict(grounds)))

    @one_blas_thread
    def check_unseen(
        self, queries: Queries, vocabulary: Vocabulary, marks: pd.DataFrame, goal: Goal
    ) -> pd.DataFrame:
        """By the thresholds of the fitted photos, which `marks` are about."""
        seen = self._observed(queries, vocabulary)
        unseen = weigh(seen, self._first_look(seen, queries), goal.loss is not None)
        return decide(self.evidence(goal), marks, goal, unseen=unseen).table

    def suggest(self, queries: Queries, top: int) -> pd.DataFrame:
        """`row` (a position in `queries`), `tag` and `score`, best first for each photo."""
        return self._suggestions(self.scorer, queries, top)

    @one_blas_thread
    def shortlist(self, merges: pd.DataFrame) -> pd.DataFrame:
        """As `suggest`, with `p_right`: the auto method's words that the fitted photos may show."""
        folksonomy, tags = self.folksonomy, self.folksonomy.tags
        found = self._suggestions(self.judge, folksonomy.own, suggestions.CANDIDATES)
        found["word"] = tags.words.get_indexer(pd.Index(found["tag"]))
        if not self._classes:
            allowed = suggestions.can_be_suggested(self._own.words, bool(folksonomy.meanings))
            found = found[allowed[found["word"]]]
        found = suggestions.without_variants(found, tags, merges)
        found = found.assign(p_right=suggestions.chances_of(found, folksonomy))
        if self._classes or not folksonomy.meanings:
            # There the votes may know more, and a word shows about as often as it is given.
            found["p_right"] = np.maximum(found["p_right"], found["score"].clip(upper=_SUREST))
        if self._classes:
            found = suggestions.as_moves(found, tags, self._own_first_look)
        return suggestions.surest(found)

    @one_blas_thread
    def merges(self, table: pd.DataFrame) -> pd.DataFrame:
        """`table` has the fitted tags as `tag_table` gives them."""
        return propose_merges(self.folksonomy, table, self._own.words)

    @one_blas_thread
    def witnesses(self, max_distance: float | None) -> pd.DataFrame:
        """Kennedy's `shared_tags`, whose rule on owners comes after the search."""
        anyone = replace(self.folksonomy, rules=NO_RULES, found=None)
        anyone.notice_lowered_k()
        rows, table = anyone.points.rows, anyone.own.neighbors
        matches = shared_tags(anyone.tags, rows, table, anyone.k, anyone.threads)
        near = matches["distance"] <= (np.inf if max_distance is None else max_distance)
        by_others = by_different_owners(matches, self.folksonomy.rules.owners)
        return matches[near & by_others].reset_index(drop=True)

    @cached_property
    @one_blas_thread
    def _own(self) -> Observations:
        return self._observed(self.folksonomy.own, self._vocabulary)

    @cached_property
    @one_blas_thread
    def _own_first_look(self) -> pd.DataFrame:
        return self._first_look(self._own, self.folksonomy.own)

    @cached_property
    def _keywords(self) -> Keywords:
        return learn_keywords(self._own)

    @cached_property
    def _classes(self) -> Classes | None:
        has_classes = are_classes(self.folksonomy.tags)
        return Classes(self.judge.learner, self.predictions) if has_classes else None

    @cached_property
    def _classes_of_unseen(self) -> Classes | None:
        """Those have no predictions."""
        return self._classes if self.predictions is None else Classes(self.judge.learner)

    @cached_property
    def _outliers(self) -> Outliers:
        return Outliers(self.folksonomy)

    @cached_property
    def _parents(self) -> sparse.csr_array:
        return find_parents(self.folksonomy.tags, self._vocabulary.branches)

    def _first_look(self, seen: Observations, queries: Queries) -> pd.DataFrame:
        tagged = int(np.count_nonzero(np.diff(self.folksonomy.tags.starts)))
        classes = self._classes if queries is self.folksonomy.own else self._classes_of_unseen
        contest = classes.judge(queries) if classes else None
        return first_look(seen, self._keywords, tagged, contest)

    def _observed(self, queries: Queries, vocabulary: Vocabulary) -> Observations:
        others, asked, meanings = None, queries.asked, queries.meanings
        if self.scorer is not self.judge:
            own = queries is self.folksonomy.own
            others = self.own_scores if own else np.asarray(self.scorer.score(queries), float)
        described = vocabulary.describe(asked.words, are_classes(self.folksonomy.tags))
        words = self.judge.words_of(queries).join(described)
        abstractness = meanings.abstractness if meanings else np.full(len(words), np.nan)
        words["concrete"] = concreteness(abstractness, (words["english"] != "").to_numpy())
        if meanings:
            things = things_among_names(self.folksonomy, words)
            words.loc[things, ["kind", "may_be_name"]] = "", True
        words["parent"] = words.index.isin(self._parents.indices)
        seen = Observations(
            asked,
            queries.points.norms > 0,
            words,
            implied(asked, self._parents),
            meanings is not None,
            self.judge.score(queries),
            others,
            np.full(len(queries.points), "", object),
        )
        if are_classes(self.folksonomy.tags):
            if self._photos is not None and queries is self.folksonomy.own:
                seen.flaws[:] = flaws_of(self._photos, seen.knows_meanings)
            seen.flaws[:] = self._outliers.find(queries, seen.auto_scores, seen.flaws)
        return seen

    @one_blas_thread
    def _suggestions(self, scorer: Scorer, queries: Queries, top: int) -> pd.DataFrame:
        known = self.folksonomy.tags.words
        words, scores = scorer.suggest(queries, max(min(top, len(known)), 1))
        found = words >= 0
        rows, tags = np.nonzero(found)[0], known[words[found]]
        return pd.DataFrame({"row": rows, "tag": tags, "score": scores[found]})

"""Ranking photos by how they look: for a sentence, for another photo, or for a word they lack."""

import threading
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from tagvote.collection.marks import NO_PHOTO, Marks, Topic
from tagvote.collection.source import name_key
from tagvote.collection.tags import normalize
from tagvote.errors import InputError
from tagvote.features.grid import unit_length
from tagvote.features.meanings import as_prompt, word_meanings
from tagvote.features.pretrained import network_for
from tagvote.features.registry import BEST, ENCODERS, DescribeTexts, require_installed
from tagvote.neighbors.points import Points
from tagvote.search.tags import branches_of, standing_for
from tagvote.store.folder import OutputFolder
from tagvote.store.results import Results
from tagvote.verdicts.looks import Look, Looks
from tagvote.verdicts.suggestions import LEAST_CHANCE
from tagvote.words.irrefutable import filed_under
from tagvote.words.kind import Kind

# A photo fits a sentence or another photo if it has this share of the best few's score.
_SHARE_OF_BEST, _BEST_FEW = 0.5, 5
_LEAST_FIT = 0.04  # to a sentence, which may describe no photo at all


@dataclass(frozen=True)
class Ranking:
    rows: np.ndarray  # the best first, and the earlier on a tie
    scores: np.ndarray
    fitting: int  # how many come before the fit gives out

    @classmethod
    def of(cls, scores: np.ndarray, least: float, share_of_best: float = 0) -> "Ranking":
        """A photo whose score is not finite is left out."""
        rows = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
        least = max(least, share_of_best * scores[rows[:_BEST_FEW]].sum() / _BEST_FEW)
        return cls(rows, scores[rows], int((scores >= least).sum()))

    def table(self, results: Results, top: int | None) -> pd.DataFrame:
        """`image`, `score` and `tags`."""
        rows, tags = self.rows[:top], results.tags
        joined = tags[tags["row"].isin(rows)].groupby("row")["spelling"].agg("|".join)
        return pd.DataFrame(
            {
                "image": results.photos["image"].array.take(rows),
                "score": self.scores[:top],
                "tags": joined.reindex(rows, fill_value="").array,
            }
        )


class LookSearch:
    """Thread-safe. The network for texts is loaded when one is first needed, and then kept."""

    def __init__(self, folder: OutputFolder, results: Results, model: Path | None = None) -> None:
        stored = folder.vectors()
        if not stored or not stored.images.equals(results.photos["image"]):
            raise InputError(f"{folder.shown} is not ready for this search. Run `tagvote update`.")
        self._folder, self._results, self._model, self._stored = folder, results, model, stored
        self._looks = Looks(Points.of(stored.vectors), results.tags["row"].nunique())
        self._open, self._meanings = ExitStack(), dict[str, np.ndarray]()
        self._lock = threading.Lock()

    def by_text(self, text: str) -> Ranking:
        """The score is how well the text describes a photo, beside everyday words."""
        if not text.strip():
            raise InputError("The text is empty. Describe the photos that you are looking for.")
        if not self._stored.encoder:
            raise InputError(
                f"A search by text needs a feature that knows words. Run again with --feature "
                f"{BEST}, which needs the extra `deep`."
            )
        fits = Look(self._meaning_of(text.strip()), 0).odds(self._looks.points)
        return Ranking.of(fits, _LEAST_FIT, _SHARE_OF_BEST)

    def like(self, row: int) -> Ranking:
        """The score is the cosine about the collection's mean."""
        if not self._looks.points.norms[row]:
            raise InputError("That photo has too little detail to compare.")
        cosines = self._looks.cosines(row)
        cosines[row] = -np.inf
        return Ranking.of(cosines, 0, _SHARE_OF_BEST)

    def lacking(self, spelling: str, marks: Marks) -> Ranking:
        """The photos that neither have the word nor an answer on it. The score is `p_right`."""
        if not normalize(spelling):
            raise InputError("The word is empty.")
        words, tags, table = (
            standing_for(spelling, self._results, marks),
            self._results.tags,
            marks.table,
        )
        carriers = tags.loc[tags["tag"].isin(words), "row"].to_numpy()
        table = table[table["tag"].isin(words) & (table["row"] != NO_PHOTO) & ~table["contested"]]
        # That a photo shows no robin does not tell whether it shows a bird.
        table = table[table["relevant"] | (table["tag"] == normalize(spelling))]
        answers = table.drop_duplicates("row", keep="last")
        rows, shown = answers["row"].to_numpy(int), answers["relevant"].to_numpy(bool)
        tagged = np.setdiff1d(carriers, rows[~shown])
        # A cat that is filed under Pets as Tiger is no tiger.
        filed = filed_under(branches_of(self._results, marks)).get(normalize(spelling))
        is_name = filed == Kind.NAME and (len(tagged) or shown.any())
        meaning = None if is_name else self._meaning_of_word(spelling)
        if meaning is None and not len(tagged) and not shown.any():
            raise InputError(
                f"No photo has {spelling!r}, and this feature does not know what words mean. "
                "First give it to a few photos."
            )
        # Marks on tags are mostly on the doubted ones, and would tell that the word is rare.
        offered = (answers["topic"] == Topic.SUGGESTION).to_numpy()
        look = self._looks.learn(meaning, tagged, rows[shown].tolist())
        odds = self._looks.corrected(look, rows[offered], shown[offered]).odds(self._looks.points)
        odds[carriers] = odds[rows] = -np.inf
        ranking = Ranking.of(odds, special.logit(LEAST_CHANCE))
        return Ranking(ranking.rows, special.expit(ranking.scores), ranking.fitting)

    def row_of(self, photo: str) -> int:
        """By its name in the tables, or by its path."""
        photos = self._results.photos
        found = photos["image"].map(name_key) == name_key(photo)
        if not found.any():
            found = photos["path"].isin([str(Path(photo).absolute()), str(Path(photo).resolve())])
        if not found.any():
            raise InputError(
                f"{photo!r} is no photo of this run. Give its path, or its name as in tags.csv, "
                f"such as {photos['image'].iloc[0]!r}."
            )
        return int(found.to_numpy().argmax())

    def _meaning_of_word(self, spelling: str) -> np.ndarray | None:
        known, tag = self._stored.meanings, normalize(spelling)
        if known is not None and tag in self._results.words:
            return known[self._results.words.get_loc(tag)].astype(np.float32)
        return self._meaning_of(as_prompt(spelling)) if self._stored.encoder else None

    def _meaning_of(self, text: str) -> np.ndarray:
        with self._lock:
            if text not in self._meanings:
                describe, origin = self._network
                self._meanings[text] = unit_length(describe([text]))[0] - origin
        return self._meanings[text]

    @cached_property
    def _network(self) -> tuple[DescribeTexts, np.ndarray]:
        """And the point from which the run measured the words' meanings."""
        require_installed(name := self._stored.encoder)
        last, encoder = self._folder.history().last_settings, ENCODERS[name]
        files = network_for(
            name, self._model or (last.model if last else None), self._folder.downloads
        )
        meaning = word_meanings(name, ["animal"], encoder.settings, files, self._folder.cache, 1)
        describe = self._open.enter_context(encoder.text_describer(encoder.settings, files))
        return describe, unit_length(describe([as_prompt("animal")]))[0] - meaning[0, :-1]

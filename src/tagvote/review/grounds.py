"""What a run's verdicts rest on, kept so that new marks can change them without another run."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.marks import Answers, Decisions, decide
from tagvote.collection.tags import TagIndex
from tagvote.errors import InputError
from tagvote.formats.bundles import read_bundle, write_bundle
from tagvote.parallel import one_blas_thread
from tagvote.review.ledger import Ledger
from tagvote.verdicts.deciding import Decider, learn_mixture
from tagvote.verdicts.evidence import Evidence
from tagvote.verdicts.mixture import Mixture
from tagvote.verdicts.names import Goal
from tagvote.verdicts.thresholds import Thresholds
from tagvote.verdicts.vocabulary import with_protection

FORMAT = 1
_OPTIONAL = ("other_scores", "rivals")


@dataclass(frozen=True)
class Grounds:
    """photos: as `matching.identities` gives them. answers: those from judgements files.
    about: the collection's facts, with `run` (its settings) and `id` (of this very outcome).
    """

    evidence: Evidence
    goal: Goal
    photos: pd.DataFrame
    answers: Answers | None
    about: dict[str, Any]
    _fitted: dict[tuple[str, ...], tuple[Evidence, Mixture]] = field(default_factory=dict)

    def decisions(self, ledger: Ledger) -> Decisions:
        return decide(ledger.before(self.answers), self.photos)

    @one_blas_thread
    def verdicts(
        self, decisions: Decisions, listed: Sequence[str]
    ) -> tuple[pd.DataFrame, Thresholds]:
        """What a run would give with these marks, and these lines in the owner's list."""
        lines = (*listed, *decisions.protected)
        if lines not in self._fitted:
            words = with_protection(self.evidence.words, lines, self.about["branches"])
            evidence = replace(self.evidence, words=words)
            self._fitted.clear()
            self._fitted[lines] = evidence, learn_mixture(evidence)
        evidence, mixture = self._fitted[lines]
        index = evidence.tags
        near = np.flatnonzero(np.isin(index.rows, decisions.table["row"]))
        tags = pd.DataFrame({"row": index.rows[near], "tag": index.words[index.ids[near]]}, near)
        marks = decisions.on(tags)
        decider = Decider(evidence, mixture, marks, self.goal)
        return decider.verdicts(evidence, marks), decider.thresholds


def write_grounds(path: Path, grounds: Grounds) -> None:
    evidence, answers = grounds.evidence, grounds.answers
    nulls = [null if isinstance(null, np.ndarray) else None for null in evidence.words["null"]]
    about = {"format": FORMAT, "goal": asdict(grounds.goal), "about": grounds.about}
    about |= {"knows_meanings": evidence.knows_meanings, "origin": answers and answers.origin}
    bundle = {
        "about": about,
        "photos": grounds.photos,
        "answers": answers and answers.rows,
        "words": evidence.words.assign(null=pd.Series(nulls, evidence.words.index, object)),
        "starts": evidence.tags.starts,
        "ids": evidence.tags.ids,
        **{name: getattr(evidence, name) for name in ("has_features", "auto_scores", *_OPTIONAL)},
    }
    write_bundle(path, bundle)


def read_grounds(path: Path) -> Grounds:
    stored = read_bundle(path, "what a run's verdicts rest on")
    about, words = stored["about"], stored["words"]
    if about["format"] > FORMAT:
        raise InputError(f"{path} was written by a newer tagvote. Upgrade, or run again.")
    evidence = Evidence(
        TagIndex(stored["starts"], stored["ids"], pd.Index(words["tag"])),
        stored["has_features"],
        words,
        about["knows_meanings"],
        stored["auto_scores"],
        *(stored[name] for name in _OPTIONAL),
    )
    answers = None if stored["answers"] is None else Answers(stored["answers"], about["origin"])
    return Grounds(evidence, Goal(**about["goal"]), stored["photos"], answers, about["about"])

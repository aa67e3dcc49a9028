"""The verdicts and their reasons, as every table spells them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from tagvote.errors import InputError
from tagvote.words.kind import Kind


class Verdict(StrEnum):
    KEEP = "keep"
    REVIEW = "review"
    REMOVE = "remove"
    UNKNOWN = "unknown"


class Reason(StrEnum):
    GOOD_SCORE = "good score"
    FITS_THE_WORD = "fits the word"
    BORDERLINE_SCORE = "borderline score"
    LOW_SCORE = "low score"
    JUDGED_RIGHT = "judged right"
    JUDGES_DISAGREE = "judges disagree"
    JUDGED_WRONG = "judged wrong"
    NOT_VISUAL = "not visual"
    TOO_RARE = "too rare"
    ONE_OWNER = "one owner"
    FEATURELESS_PHOTO = "featureless photo"
    SEEN = "seen at a second look"
    OUTLIER = "outlier"
    TOO_SMALL = "too small"
    MOVED = "moved"


VERDICT_FOR: dict[str, Verdict] = {
    **dict.fromkeys([Reason.GOOD_SCORE, Reason.FITS_THE_WORD, Reason.JUDGED_RIGHT], Verdict.KEEP),
    **dict.fromkeys([Reason.BORDERLINE_SCORE, Reason.JUDGES_DISAGREE], Verdict.REVIEW),
    **dict.fromkeys([Reason.LOW_SCORE, Reason.JUDGED_WRONG], Verdict.REMOVE),
    **dict.fromkeys(
        [Reason.NOT_VISUAL, Reason.TOO_RARE, Reason.ONE_OWNER, Reason.FEATURELESS_PHOTO, *Kind],
        Verdict.UNKNOWN,
    ),
    Reason.SEEN: Verdict.KEEP,  # pages store a reason's place here, so new ones go last
    Reason.OUTLIER: Verdict.REVIEW,
    Reason.TOO_SMALL: Verdict.UNKNOWN,
    Reason.MOVED: Verdict.REMOVE,
}
BY_PEOPLE = (Reason.JUDGED_RIGHT, Reason.JUDGES_DISAGREE, Reason.JUDGED_WRONG, Reason.MOVED)
USUAL_LOSS, MOST_LOSS = 0.1, 0.5
DEFAULT_PRECISION, LEAST_PRECISION = 0.9, 0.5


@dataclass(frozen=True)
class Goal:
    """What `remove` promises: the share of it that is wrong, unless a `loss` is given."""

    precision: float = DEFAULT_PRECISION
    loss: float | None = None

    @classmethod
    def of(cls, precision: float | None, loss: float | None) -> Self:
        if precision is not None and loss is not None:
            raise InputError("Give a precision or a loss, not both: each sets the same threshold.")
        return cls(precision or DEFAULT_PRECISION, loss)

"""The verdicts and their reasons, as every table spells them."""

from enum import StrEnum


class Verdict(StrEnum):
    KEEP = "keep"
    REVIEW = "review"
    REMOVE = "remove"
    UNKNOWN = "unknown"


class Reason(StrEnum):
    GOOD_SCORE = "good score"
    BORDERLINE_SCORE = "borderline score"
    LOW_SCORE = "low score"
    JUDGED_RIGHT = "judged right"
    JUDGES_DISAGREE = "judges disagree"
    JUDGED_WRONG = "judged wrong"
    NOT_VISUAL = "not visual"
    TOO_RARE = "too rare"
    ONE_OWNER = "one owner"
    FEATURELESS_PHOTO = "featureless photo"


VERDICT_FOR = {
    **dict.fromkeys([Reason.GOOD_SCORE, Reason.JUDGED_RIGHT], Verdict.KEEP),
    **dict.fromkeys([Reason.BORDERLINE_SCORE, Reason.JUDGES_DISAGREE], Verdict.REVIEW),
    **dict.fromkeys([Reason.LOW_SCORE, Reason.JUDGED_WRONG], Verdict.REMOVE),
    **dict.fromkeys(
        [Reason.NOT_VISUAL, Reason.TOO_RARE, Reason.ONE_OWNER, Reason.FEATURELESS_PHOTO],
        Verdict.UNKNOWN,
    ),
}
BY_PEOPLE = (Reason.JUDGED_RIGHT, Reason.JUDGES_DISAGREE, Reason.JUDGED_WRONG)
DEFAULT_LOSS, MOST_LOSS = 0.1, 0.5

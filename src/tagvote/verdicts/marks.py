"""The verdicts that people's marks stand for."""

import numpy as np
import pandas as pd

from tagvote.collection.tags import as_text
from tagvote.verdicts.names import VERDICT_FOR, Reason


def reasons_of_marks(marks: pd.DataFrame) -> np.ndarray:
    outcomes = [marks["contested"].to_numpy(bool), marks["relevant"].to_numpy(bool)]
    return np.select(outcomes, [Reason.JUDGES_DISAGREE, Reason.JUDGED_RIGHT], Reason.JUDGED_WRONG)


def verdicts_for(reasons: np.ndarray) -> pd.Series:
    codes, distinct = pd.factorize(reasons)
    return as_text(as_text([VERDICT_FOR[reason].value for reason in distinct]).take(codes))

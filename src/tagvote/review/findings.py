"""What a run has to offer beside its verdicts."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Findings:
    suggestions: pd.DataFrame  # `row`, `tag` and `score`
    merges: pd.DataFrame  # the rows of merges.csv
    pairs: pd.DataFrame  # as mined
    duplicates: pd.DataFrame  # as found

"""Players for the demo only. They see what a photo shows, and seldom know its name."""

import numpy as np
import pandas as pd

from tagvote.papers.study import FORMAT, study_id

_NAMES_A_CONCEPT = 0.75
_KNOWS_THE_NAME = 0.3


def simulate_answers(
    sample: pd.DataFrame, concepts: pd.DataFrame, player: int, seed: int
) -> pd.DataFrame:
    """A file like the one that the study page saves."""
    rng = np.random.default_rng([seed, player])
    shown = concepts.groupby("row")["tag"].unique()
    answers = [
        [concept for concept in shown.get(row, []) if rng.random() < _NAMES_A_CONCEPT]
        + [name] * (rng.random() < _KNOWS_THE_NAME)
        for row, name in zip(sample["row"], sample["tag"], strict=True)
    ]
    # A blank would be a photo left unanswered.
    answers = [
        tags or [rng.choice([*shown.get(row, []), "photo"])]
        for row, tags in zip(sample["row"], answers, strict=True)
    ]
    return pd.DataFrame(
        {
            "format": FORMAT,
            "study": study_id(sample),
            "player": f"simulated player {player}",
            "photo": range(1, len(sample) + 1),
            "tags": [", ".join(tags) for tags in answers],
        }
    )

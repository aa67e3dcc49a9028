"""The voting methods: what a neighbour's vote weighs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Method:
    """`weigh(similarities, ranks)` gets shapes queries × k and k; it returns either shape.

    The prior is the total weight times the tag's share of the photos or, with `visual_prior`,
    what as many random photos would add to Eq. 8.
    """

    label: str
    weigh: Callable[[np.ndarray, np.ndarray], np.ndarray]
    visual_prior: bool = False
    subtracts_prior: bool = True


METHODS = {
    "baseline": Method("Baseline", lambda similarities, ranks: np.ones(len(ranks))),  # Eq. 1
    "rank": Method("Rank", lambda similarities, ranks: 1 / ranks),
    "visual": Method(
        "Visual", lambda similarities, ranks: similarities, visual_prior=True
    ),  # Eq. 8
    "knn": Method("Plain kNN", lambda _, ranks: np.ones(len(ranks)), subtracts_prior=False),
}
LEE_METHODS = ("baseline", "rank", "visual")
AUTO = "auto"

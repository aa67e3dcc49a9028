"""Cross-fitting: a fitted photo is scored by a model that has seen none of its fold."""

from dataclasses import replace

import numpy as np

from tagvote.collection.tags import TagIndex
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.neighbors.points import first_copies

FOLDS = 3
UNSEEN = FOLDS  # in place of a fold, for a photo that no model has seen


def draw_folds(folksonomy: Folksonomy) -> np.ndarray:
    """For each photo. An owner's photos share one, and without owners a photo's copies do."""
    points, owners = folksonomy.points, folksonomy.rules.owners
    groups = first_copies(points) if owners is None else owners[: len(points)]
    return np.random.default_rng(folksonomy.seed).permutation(groups.max() + 1)[groups] % FOLDS


def folds_of_pairs(folds: np.ndarray, queries: Queries) -> np.ndarray:
    return np.append(folds, UNSEEN)[np.minimum(queries.points.rows, len(folds))][queries.asked.rows]


def among(folksonomy: Folksonomy, kept: np.ndarray) -> Folksonomy:
    """Only the photos that a mask keeps. Words keep their ids."""
    tags, rules, rows = folksonomy.tags, folksonomy.rules, np.flatnonzero(kept)
    starts = np.r_[0, np.cumsum(np.diff(tags.starts)[rows])]
    return replace(
        folksonomy,
        points=folksonomy.points[rows].numbered_from(0),
        tags=TagIndex(starts, tags.ids[kept[tags.rows]], tags.words),
        rules=rules if rules.owners is None else replace(rules, owners=rules.owners[rows]),
        wanted_k=folksonomy.k,
        found=None,
    )

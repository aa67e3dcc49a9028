"""The public functions. `vectors` is N × D, `tags` is N lists of strings; a photo is its row."""

import warnings
from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tagvote import arguments
from tagvote.collection.tags import TagIndex, usual_spellings
from tagvote.errors import InputError
from tagvote.neighbors.points import NO_RULES, OwnerRules
from tagvote.neighbors.search import search
from tagvote.parallel import available_cores
from tagvote.relevance.auto import score_automatically
from tagvote.relevance.learner import Learner
from tagvote.relevance.methods import AUTO
from tagvote.relevance.pairs import by_different_owners, shared_tags
from tagvote.relevance.suggestions import suggest
from tagvote.relevance.voting import Folksonomy, score_pairs

Tags = Iterable[Iterable[str]]
Owners = Iterable[Hashable] | None

_SEED = 0


def score_tags(
    vectors: ArrayLike,
    tags: Tags,
    *,
    owners: Owners = None,
    method: str = "visual",
    k: int | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Score every tag of every photo. A higher score means a more trustworthy tag.

    `method` is "baseline" (Lee's Eq. 1), "rank", "visual" (Eq. 8), "knn" (bare votes) or "auto"
    (recommended; it chooses its own number of neighbours, up to `k`). With `owners`, a photo's
    owner has no vote and every other owner has one. `k=None` is 4% of N, from 10 to 1,000.

    Returns `image`, `tag` (as spelled on that photo) and `score`, in the order given.
    """
    folksonomy, table, rules, threads = _prepare(vectors, tags, owners, threads)
    arguments.require_method(method)
    points = folksonomy.points
    k = arguments.usable_k(k, points, rules)
    _warn_if_nearly_all_vote(k, len(points))
    neighbors = search(points, points, k, rules, threads)
    if method == AUTO:
        learner = Learner(folksonomy, rules.owners, _SEED, threads)
        scores = score_automatically(learner, neighbors, k).pairs["score"].to_numpy()
    else:
        scores = score_pairs(folksonomy, neighbors, [method], [k], threads)[method][:, 0]
    return pd.DataFrame({"image": table["row"], "tag": table["spelling"], "score": scores})


def suggest_tags(
    vectors: ArrayLike,
    tags: Tags,
    *,
    queries: ArrayLike | None = None,
    owners: Owners = None,
    method: str = "visual",
    k: int | None = None,
    top: int = 5,
    threads: int | None = None,
) -> pd.DataFrame:
    """The `top` tags for each row of `queries` (unseen photos), or that each photo lacks.

    The other arguments are those of `score_tags`. Returns `image`, `tag` (in its most frequent
    spelling) and `score`, best first for each image.
    """
    folksonomy, table, rules, threads = _prepare(vectors, tags, owners, threads)
    arguments.require_method(method)
    arguments.require_count("top", top)
    seeds = points = folksonomy.points
    if queries is not None:
        seeds = arguments.as_points(queries, "queries").numbered_from(len(points))
        if (given := seeds.vectors.shape[1]) != (wanted := points.vectors.shape[1]):
            raise InputError(f"queries has {given} columns, but vectors has {wanted}.")
        if rules.owners is not None:
            strangers = np.full(len(seeds), rules.owners.max() + 1, np.int32)
            rules = replace(rules, owners=np.concatenate([rules.owners, strangers]))
    k = arguments.usable_k(k, points, rules, unseen=queries is not None)
    _warn_if_nearly_all_vote(k, len(points))
    neighbors = search(seeds, points, k, rules, threads)
    found = suggest(folksonomy, seeds, neighbors, rules.owners, method, k, top, _SEED, threads)
    if method == AUTO and found.empty:
        warnings.warn("auto suggests only words on 10 photos or more, by 3 owners.", stacklevel=2)
    spellings = usual_spellings(table)[found["tag"]].array
    return pd.DataFrame({"image": found["query"], "tag": spellings, "score": found["score"]})


def reliable_tags(
    vectors: ArrayLike,
    tags: Tags,
    *,
    owners: Owners = None,
    k: int = 20,
    max_distance: float | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Tags that a photo shares with one of its k nearest photos by another owner (Kennedy).

    Without `owners` that rule cannot be applied, and any neighbour counts. Returns `image`,
    `neighbor`, `tag` and the Euclidean `distance` between their unit vectors, nearest first for
    each image. A distance near zero marks a copy, which is no second witness.
    """
    folksonomy, table, rules, threads = _prepare(vectors, tags, owners, threads)
    if max_distance is not None and not max_distance >= 0:
        raise InputError(f"max_distance must be at least 0, not {max_distance!r}.")
    points = folksonomy.points
    k = arguments.usable_k(k, points, NO_RULES)
    neighbors = search(points, points, k, threads=threads)
    matches = shared_tags(folksonomy.tags, points.rows, neighbors, k, threads)
    near = matches["distance"] <= (np.inf if max_distance is None else max_distance)
    matches = matches[near & by_different_owners(matches, rules.owners)].reset_index(drop=True)
    matches = matches.assign(image=matches["row"], tag=table["spelling"].array[matches["pair"]])
    return matches[["image", "neighbor", "tag", "distance"]]


def _prepare(
    vectors: ArrayLike, tags: Tags, owners: Owners, threads: int | None
) -> tuple[Folksonomy, pd.DataFrame, OwnerRules, int]:
    threads = available_cores() if threads is None else threads
    arguments.require_count("threads", threads)
    points = arguments.as_points(vectors, "vectors")
    table = arguments.as_tag_table(tags, len(points))
    rules = OwnerRules(arguments.as_owner_codes(owners, len(points)))
    return Folksonomy(points, TagIndex.from_table(table, len(points))), table, rules, threads


def _warn_if_nearly_all_vote(k: int, photos: int) -> None:
    if k > 0.8 * (photos - 1):
        warnings.warn(
            f"With k={k} of {photos} photos the votes are close to the prior, so scores near zero.",
            stacklevel=3,
        )

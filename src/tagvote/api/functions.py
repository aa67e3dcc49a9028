"""One answer from one call. In what these return, `image` is always the row number in `vectors`."""

from numbers import Real
from typing import Any

import pandas as pd

from tagvote.api import arguments
from tagvote.api.tag_model import TagModel, unseen_queries
from tagvote.api.vector_input import as_labelled, as_points
from tagvote.errors import InputError
from tagvote.methods.registry import AUTO, METHODS, K
from tagvote.model.fitted import FittedModel
from tagvote.model.saving import Labelled
from tagvote.progress import listener


def score_tags(
    vectors: Any,
    tags: Any,
    *,
    owners: Any = None,
    method: str = "visual",
    k: int | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Score every tag of every photo. A higher score means a more trustworthy tag.

    `vectors` is N × D, and `tags` and `owners` have N entries, as for `TagModel.fit`. The other
    arguments are those of `TagModel`, whose method "auto" is the one to use.

    Returns a row per tag, in the order given: `image` (the row number), `tag` and `score`.

    >>> import tagvote
    >>> vectors, tags = [[1, 0], [9, 1], [0, 1]], [["sea"], ["sea", "sky"], ["sky"]]
    >>> tagvote.score_tags(vectors, tags, method="baseline", k=1)
       image  tag  score
    0      0  sea    0.5
    1      1  sea    0.5
    2      1  sky   -0.5
    3      2  sky    0.5
    """
    photos, model = _model(vectors, tags, owners, method, k, threads)
    _notice_unfit_k(model, unseen=False)
    return photos.pairs().assign(score=model.own_scores)


def suggest_tags(
    vectors: Any,
    tags: Any,
    *,
    queries: Any = None,
    owners: Any = None,
    method: str = "visual",
    k: int | None = None,
    top: int = 5,
    threads: int | None = None,
) -> pd.DataFrame:
    """The `top` tags for each of M × D `queries` (unseen photos), or that each photo lacks.

    The other arguments are those of `score_tags`. Returns `image` (the row number), `tag` (in its
    most frequent spelling) and `score`, best first for each image.

    >>> import tagvote
    >>> vectors, tags = [[1, 0], [9, 1], [0, 1], [1, 9]], ["sea", "sea", "sky", "sky"]
    >>> tagvote.suggest_tags(vectors, tags, queries=[[5, 1]], method="knn", k=2, top=1)
       image  tag  score
    0      0  sea    2.0
    """
    photos, model = _model(vectors, tags, owners, method, k, threads)
    top, asked = arguments.as_count("top", top), model.folksonomy.own
    if queries is not None:
        asked = unseen_queries(model, as_points(queries, "queries")[0], "queries")
    _notice_unfit_k(model, unseen=queries is not None)
    return photos.suggestions(pd.RangeIndex(len(asked.points)), model.suggest(asked, top))


def reliable_tags(
    vectors: Any,
    tags: Any,
    *,
    owners: Any = None,
    k: int = 20,
    max_distance: float | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Tags that a photo shares with one of its k nearest photos by another owner (Kennedy).

    `vectors` is N × D, and `tags` and `owners` have N entries, as for `TagModel.fit`. Without
    `owners` that rule cannot be applied, and any neighbour counts.

    Returns the row numbers `image` and `neighbor`, the `tag`, and the Euclidean `distance` between
    their unit vectors, nearest first for each image. A distance near zero marks a copy, which is
    no second witness.

    >>> import tagvote
    >>> vectors, tags = [[1, 0], [9, 1], [0, 1]], ["sea", "sea", "sky"]
    >>> tagvote.reliable_tags(vectors, tags, owners=["ann", "bob", "bob"], k=1).round(2)
       image  neighbor  tag  distance
    0      0         1  sea      0.11
    1      1         0  sea      0.11
    """
    if max_distance is not None and not (isinstance(max_distance, Real) and max_distance >= 0):
        raise InputError(f"max_distance must be at least 0, not {max_distance!r}.")
    photos, model = _model(vectors, tags, owners, AUTO, k, threads)
    matches = model.witnesses(max_distance)
    spellings = photos.tags["spelling"].take(matches["pair"])
    found = photos.named(photos.images, matches["row"], spellings).join(matches)
    return found[["image", "neighbor", "tag", "distance"]]


def _model(
    vectors: Any, tags: Any, owners: Any, method: str, k: int | None, threads: int | None
) -> tuple[Labelled, FittedModel]:
    """As `TagModel.fit`, but learning only what the one answer needs."""
    settings = TagModel(method, k=k, threads=threads)
    photos = as_labelled(vectors, tags, owners, by_row=True)
    return photos, settings._model_of(photos)


def _notice_unfit_k(model: FittedModel, unseen: bool) -> None:
    if METHODS[model.method].k is K.UNUSED:
        return
    model.folksonomy.notice_lowered_k(unseen)
    k, photos = model.folksonomy.usable_k(unseen), len(model.folksonomy.points)
    if k > 0.8 * (photos - 1):
        listener().notice(
            f"With k={k} of {photos} photos the votes are close to the prior, so scores near zero."
        )

"""The vectors, tags and owners that a caller gives, as the engine's types."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable

from tagvote.api.containers import Entries, line_up, unpack, without_tensor
from tagvote.api.tag_input import as_tags
from tagvote.api.vector_input import as_points
from tagvote.collection.tags import owner_codes, tag_table
from tagvote.errors import InputError
from tagvote.model.labelled import Labelled


def as_labelled(vectors: Any, tags: Any, owners: Any = None, *, by_row: bool = False) -> Labelled:
    """In the order of `vectors`. `by_row` numbers the photos, whatever index they came with."""
    points, of_vectors = as_points(vectors)
    given = as_tags(tags)
    names, of_owners = ([], []) if owners is None else _as_owners(owners)
    images, (rows, *owner_rows) = line_up(of_vectors, [given.entries, *of_owners], not by_row)
    codes = None
    if owner_rows:
        codes = owner_codes(pd.Series(names, dtype=object).take(np.argsort(owner_rows[0])))
        if codes.max() == 0:
            raise InputError(
                "All photos have a single owner, so the owner rules leave no voters. "
                "Pass owners=None, or a stand-in such as the day each photo was taken."
            )
    table = tag_table(rows[given.places], given.spellings)
    images = pd.RangeIndex(len(points)) if by_row else images
    return Labelled(points, images, table, given.numeric, codes, of_vectors.columns)


def _as_owners(owners: Any) -> tuple[list[Any], list[Entries]]:
    values, labels, by_key = unpack("owners", owners)
    if isinstance(values, pd.DataFrame | np.ndarray):
        values = np.asarray(values)
        if values.shape[1:] not in ((), (1,)):
            raise InputError(
                f"owners must have one value for each photo, not shape {values.shape}."
            )
        values = values.ravel()
    names = [without_tensor(owner) for owner in values]
    names = [n.item() if isinstance(n, np.ndarray) and n.size == 1 else n for n in names]
    for place, name in enumerate(names):
        if not is_hashable(name):
            raise InputError(f"owners[{place}] must be a name or a number, not {name!r:.60}.")
    return names, [Entries("owners", len(names), labels, by_key)]

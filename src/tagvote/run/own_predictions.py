"""Reading a user's class probabilities, and giving each photo or box its row."""

from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.collection.boxes import box_names
from tagvote.collection.listing import Listing
from tagvote.collection.photos import Collection, are_boxes
from tagvote.collection.source import name_key
from tagvote.errors import InputError
from tagvote.formats.tabular.columns import USUAL_HEADERS
from tagvote.formats.tabular.reading import cells_as_text, header_key, read_all_columns, read_table
from tagvote.verdicts.predictions import aligned, with_headers


def read_predictions(path: Path, listing: Listing, collection: Collection) -> np.ndarray:
    """As `aligned` gives them."""
    if path.suffix.lower() == ".npy":
        given = _by_position(path, listing, collection)
    else:
        given = _by_name(path, collection)
    return aligned(given, collection.index, listing.classes, path.name)


def _by_position(path: Path, listing: Listing, collection: Collection) -> pd.DataFrame:
    try:
        array = np.load(path)
    except (ValueError, EOFError) as error:
        raise InputError(f"{path.name} is not a NumPy array of numbers, or is damaged.") from error
    boxes = are_boxes(listing.photos)
    rows = np.flatnonzero(boxes | ~boxes.any())
    given = with_headers(array, len(rows), collection.spellings, listing.classes, path.name)
    return given.set_axis(rows).reindex(collection.photos["source_row"])


def _by_name(path: Path, collection: Collection) -> pd.DataFrame:
    roles = {"image": USUAL_HEADERS["image"]}
    if are_boxes(collection.photos).any():
        roles["box"] = ("box",)
    table = read_table(path, roles, {})
    given = read_all_columns(path, roles, {}).loc[table.rows.index]
    given = given[[h for h in given if header_key(h) not in (*table.headers.values(), "")]]
    names = box_names(table.rows) if "box" in roles else table.rows["image"]
    keys, own = pd.Index(names.map(name_key)), collection.photos["image"].map(name_key)
    if keys.has_duplicates:
        raise InputError(f"{path.name} has two rows for {keys[keys.duplicated()][0]!r}. Keep one.")
    labelled = own[collection.tags["row"].unique()]
    if len(lacking := labelled[~labelled.isin(keys)]):
        others = keys.difference(pd.Index(own))
        instead = f" It has others, such as {others[0]!r}." if len(others) else ""
        raise InputError(
            f"{path.name} has no row for {len(lacking):,} of the {len(labelled):,} labels, such as "
            f"{lacking.iloc[0]!r}.{instead} Name them as tags.csv or boxes.csv does. A row without "
            "a prediction may be blank."
        )
    return given.apply(cells_as_text).set_axis(keys).reindex(own)

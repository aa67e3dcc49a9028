"""Keeping a user's vectors with their photos, when those are renamed or listed in another order."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.collection.marks import PhotoFinder
from tagvote.errors import InputError
from tagvote.progress import listener


def tie_vectors(
    path: str,
    vectors: np.ndarray,
    photos: pd.DataFrame,
    finder: PhotoFinder,
    last: pd.DataFrame | None,
) -> pd.DataFrame:
    """`vector_row` and `vector`, its hash, for each photo.

    A row that is as the `last` run read it stays its photo's. The others go to the remaining
    photos in the order of the source.
    """
    hashes = np.array(
        [hashlib.blake2b(row.tobytes(), digest_size=8).hexdigest() for row in vectors]
    )
    places, rows = photos["source_row"].to_numpy(), np.full(len(vectors), -1)
    orphans: dict[int, str] = {}
    if last is not None and "vector" in last:
        last = last[last["vector_row"] < len(vectors)]
        last = last[(last["vector"] == hashes[last["vector_row"]]) | (last["vector"] == "")]
        found = finder.rows(last)
        by_name = finder.rows(last[found.isna()].assign(digest="", picture=""))  # retouched since
        found = found.fillna(by_name[~by_name.isin(found)])
        found = found.mask(found.duplicated())
        rows[places[found.dropna().to_numpy(int)]] = last["vector_row"][found.notna()]
        orphans = dict(last.loc[found.isna(), ["vector_row", "image"]].to_numpy().tolist())
    rows[rows < 0] = np.setdiff1d(np.arange(len(vectors)), rows)
    for image, digest, place in (
        photos[["image", "digest", "source_row"]].to_numpy() if orphans else ()
    ):
        if rows[place] in orphans and (digest or rows[place] != place):  # or it is only renamed
            raise InputError(
                f"{Path(path).name} has no vector for {image}: the row that is left was that of "
                f"{orphans[rows[place]]}. Compute the vectors again, or if they fit the photos in "
                "their present order, give `tagvote run` --refit."
            )
    if moved := int((rows[places] != places).sum()):
        listener().notice(
            f"{moved:,} photos have changed places since {Path(path).name} was first read, and "
            "keep their vectors. To take its rows in today's order, give `tagvote run` --refit."
        )
    return pd.DataFrame({"vector_row": rows[places], "vector": hashes[rows[places]]})

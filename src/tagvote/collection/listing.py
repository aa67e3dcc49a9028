"""What a reader returns: the source's own photos, tags and truth, before any pixel is read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import pandas as pd


def _no_rows(*columns: str) -> pd.DataFrame:
    return pd.DataFrame(columns=list(columns), dtype="str")


@dataclass(frozen=True)
class Listing:
    """All columns are text, with "" for what is unknown.

    photos: `image` (a unique id), `archive` (a zip file, or ""), `path` (a member of the
        archive, else a file, else ""), `owner`, `credit` (who to name, and the licence).
        A reader may add `rotation`: "90", "180" or "270" clockwise, overruling the file's own.
        Row i belongs to row i of any embeddings.
    tags: `image`, `spelling` (as the user wrote it; repeats are allowed).
    skipped: `image`, `reason`, for files that were found but are not among the photos.
    """

    photos: pd.DataFrame
    tags: pd.DataFrame
    skipped: pd.DataFrame = field(default_factory=partial(_no_rows, "image", "reason"))
    owner_basis: str = ""  # what the owner column holds, such as "the day taken"
    notes: tuple[str, ...] = ()  # sentences that every report on this collection shows
    branches: Sequence[Sequence[str]] = ()  # the levels of each hierarchical keyword


@dataclass(frozen=True)
class Truth:
    """Ground truth that comes with a source.

    concepts: `truth`, `image`, `tag`: every photo that shows the concept; all others do not.
    queries: `image`, `query`, `relevant` (bool): one judgement of the photo as a whole.
    """

    concepts: pd.DataFrame = field(default_factory=partial(_no_rows, "truth", "image", "tag"))
    queries: pd.DataFrame = field(default_factory=partial(_no_rows, "image", "query", "relevant"))

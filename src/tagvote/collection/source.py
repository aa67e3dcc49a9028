"""Where a collection comes from, and what can be told about it before any work is done."""

import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

MODEL_LABELLED = "model_labelled"  # the truth in which models judged single tags


@dataclass(frozen=True)
class Source:
    """A collection's reader settings. Paths are absolute; each reader uses the fields it needs."""

    reader: str
    path: str | None = None
    images: str | None = None  # the folder that a table's image names are relative to
    embeddings: str | None = None  # a .npy file with one row per photo, in the reader's order
    owner: str | None = None  # a column, "folder", "day" or "none"; None lets the reader choose
    columns: dict[str, str] = field(default_factory=dict)  # role -> header, if not the usual one
    tag_separator: str | None = None
    ignore: str | None = None  # a folder inside the source that is not part of it: our output

    @property
    def tags_are_in_photos(self) -> bool:
        return self.reader == "folder"

    @property
    def root(self) -> str:
        """The folder of its photos, or the file that lists them."""
        return self.images or str(self.path)


@dataclass(frozen=True)
class Outline:
    """What the workflow must know of a source to build its DAG."""

    photos: int  # may include photos that turn out to be unreadable
    has_pixels: bool
    has_owners: bool
    truths: tuple[str, ...] = ()  # names in the `truth` column of the reader's concepts
    has_queries: bool = False  # photos are judged against a query each, as in Div400
    model_labelled: bool = False  # the reader's truth has such `judgements`


@dataclass(frozen=True)
class Watched:
    """The files whose change makes results stale. A folder stands for everything in it."""

    listing: tuple[Path, ...]
    truth: tuple[Path, ...] = ()


def name_key(name: str) -> str:
    """The form in which file names are compared, whichever system wrote them."""
    name = unicodedata.normalize("NFC", name).replace("\xa0", " ")
    return name.strip().replace("\\", "/").removeprefix("./")

"""The readers. A module loads when it is first asked something, so that a DAG builds quickly."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tagvote.collection.source import Outline, Source, Watched

if TYPE_CHECKING:
    import pandas as pd

    from tagvote.collection.edits import SetEdits
    from tagvote.collection.listing import Listing, Truth


@dataclass(frozen=True)
class Reader:
    """Each method calls the function of its name in `module`, which may raise InputError."""

    module: str
    place: str  # goes before the path, in "Found 100 photos in ..."
    is_table: bool = False  # its path is one table
    lists_photos: bool = False  # its path is one file, and `images` or embeddings go with it
    has_columns: bool = False  # it takes `columns` and `tag_separator`
    keyword: str = ""  # asks for it in place of a file, as in --tags folders
    suffixes: tuple[str, ...] = ()  # of the files, other than tables, that ask for it
    takes_folder: bool = False  # a folder of labels asks for it
    needs_label: bool = False  # a photo that loses its only one leaves the set
    fixed_classes: bool = False  # an export can give a box none but the listed ones

    def watched(self, source: Source) -> Watched:
        return self._function("watched")(source)

    def survey(self, source: Source) -> Outline:
        return self._function("survey")(source)

    def read(self, source: Source) -> "Listing":
        return self._function("read")(source)

    def forms(self, source: Source) -> Sequence[str]:
        """Optional: the suffixes that `write` takes, the usual first. A folder's is ""."""
        return self._function("forms", lambda _: ())(source)

    def current_tags(self, source: Source) -> "pd.DataFrame | None":
        """Needed if it has forms: `image` and `spelling`, with "" to list a photo."""
        return self._function("current_tags", lambda _: None)(source)

    def write(self, source: Source, out: Path, edits: "SetEdits") -> str:
        """Likewise: the source as it is now, but for these edits. Returns what to tell the user."""
        return self._function("write")(source, out, edits)

    def read_truth(self, source: Source) -> "Truth":
        """Needed only if the survey can report truths or queries."""
        return self._function("read_truth")(source)

    def recognizes(self, folder: Path) -> bool:
        """Optional: whether a folder given to the command is of this kind."""
        return self._function("recognizes", lambda _: False)(folder)

    def bundled_embeddings(self, source: Source) -> dict[str, Path]:
        """Optional: vectors that come with the source, by name."""
        return self._function("bundled_embeddings", lambda _: {})(source)

    def photos_beside(self, file: Path) -> Path:
        """Optional: the folder of photos for a file that was given alone."""
        return self._function("photos_beside", lambda _: file.parent)(file)

    def caveat(self, facts: dict[str, Any]) -> str:
        """Optional: what every output must say of a collection with these counts."""
        return self._function("caveat", lambda _: "")(facts)

    def _function(self, name: str, *default: Any) -> Any:
        return getattr(import_module(self.module), name, *default)


# The command takes the first that recognizes a folder, or else `folder`.
READERS = {
    "demo": Reader("tagvote.readers.demo", "the demo"),
    "mirflickr": Reader("tagvote.readers.mirflickr", "MIRFLICKR at"),
    "nuswide": Reader("tagvote.readers.nuswide", "NUS-WIDE at"),
    "flickr": Reader("tagvote.readers.flickr", "the Flickr export"),
    "table": Reader(
        "tagvote.readers.table", "the table", is_table=True, lists_photos=True, has_columns=True
    ),
    "class_folders": Reader(
        "tagvote.readers.class_folders", "the class folders of", keyword="folders", needs_label=True
    ),
    "coco": Reader(
        "tagvote.readers.coco",
        "the COCO file",
        lists_photos=True,
        keyword="coco",
        suffixes=(".json",),
    ),
    "yolo": Reader(
        "tagvote.readers.yolo",
        "the YOLO set",
        keyword="yolo",
        suffixes=(".yaml", ".yml", ".names"),
        takes_folder=True,
        fixed_classes=True,
    ),
    "huggingface": Reader(
        "tagvote.readers.huggingface",
        "the image folder",
        has_columns=True,
        keyword="huggingface",
        needs_label=True,
    ),
    "folder": Reader("tagvote.readers.folder", "the folder", keyword="keywords"),
}

"""The registry of readers. Modules load on demand, so that building the DAG stays quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from tagvote.collection.source import Source, Survey, Watched

if TYPE_CHECKING:
    from tagvote.collection.listing import Listing, Truth

READERS = {
    "demo": "tagvote.collection.demo",
    "mirflickr": "tagvote.collection.mirflickr",
    "table": "tagvote.collection.table",
    "folder": "tagvote.collection.folder",
    "flickr": "tagvote.collection.flickr",
    "nuswide": "tagvote.collection.nuswide",
}


class Reader(Protocol):
    """What a reader module defines. Each function raises InputError for a bad source."""

    def watched(self, source: Source) -> Watched: ...

    def survey(self, source: Source) -> Survey: ...

    def read(self, source: Source) -> "Listing": ...

    def read_truth(self, source: Source) -> "Truth":
        """Needed only if the survey can report truths or queries."""


def reader(name: str) -> Reader:
    return cast(Reader, import_module(READERS[name]))

"""Telling from what a path holds which reader it needs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from tagvote.collection.source import Source
from tagvote.errors import InputError
from tagvote.formats.files import StrPath
from tagvote.formats.tabular.reading import SUFFIXES, refuse_catalogue
from tagvote.readers.registry import READERS

_KEYWORDS = f" --tags also takes {', '.join(r.keyword for r in READERS.values() if r.keyword)}."


def detect_source(
    path: StrPath, tags: StrPath | None = None, embeddings: StrPath | None = None, **settings: Any
) -> Source:
    """The source that `tagvote run` was given. With `tags`, `path` holds the photos."""
    root = _existing(path)
    settings["embeddings"] = embeddings and str(_existing(embeddings))
    if settings.get("images"):
        settings["images"] = str(_existing(settings["images"]))
    if settings.get("ignore"):
        settings["ignore"] = str(Path(settings["ignore"]).resolve())
    if tags:
        if not root.is_dir():
            raise InputError(
                f"With --tags, the source is the photos' folder, but {path} is a file."
            )
        if name := next((n for n, reader in READERS.items() if reader.keyword == str(tags)), ""):
            return Source(name, str(root), **settings)
        labels = _existing(tags, _KEYWORDS)
        settings["images"] = str(root)
        return Source(_reader_of(labels) or "table", str(labels), **settings)
    if not root.is_dir():
        refuse_catalogue(root)
        if not (name := _reader_of(root)):
            raise InputError(
                f"{path} is neither a folder nor a table ({', '.join(SUFFIXES)}), COCO's .json or "
                "YOLO's .yaml. Give the folder that holds the photos, or save the table in one "
                "of these forms."
            )
        if not settings.get("images") and not (embeddings and READERS[name].lists_photos):
            settings["images"] = str(READERS[name].photos_beside(root))
        return Source(name, str(root), **settings)
    name = next((name for name, reader in READERS.items() if reader.recognizes(root)), "folder")
    source = Source(name, str(root), **settings)
    if not embeddings and (bundled := READERS[name].bundled_embeddings(source)):
        return replace(source, embeddings=str(next(iter(bundled.values()))))
    return source


def _reader_of(labels: Path) -> str:
    suffix = labels.suffix.lower()
    for name, reader in READERS.items():
        if reader.takes_folder if labels.is_dir() else suffix in reader.suffixes:
            return name
    return "table" if suffix in SUFFIXES else ""


def _existing(path: StrPath, hint: str = "") -> Path:
    given = Path(path).expanduser()
    if not given.exists():
        raise InputError(f"There is no file or folder {path}. Check the path.{hint}")
    # A linked file keeps its own name and folder, which say what it is and where its photos are.
    return given.resolve() if given.is_dir() else given.parent.resolve() / given.name

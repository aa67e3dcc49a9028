"""COCO's JSON: images, categories, and the annotations that join them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from tagvote.errors import InputError
from tagvote.formats.json_text import parse_json
from tagvote.formats.tabular.reading import read_text

Entry = dict[str, Any]
_PLACES = ("bbox", "segmentation", "keypoints", "area")
_HEAD = 2000  # characters, which show how the file is laid out


@dataclass(frozen=True)
class Coco:
    """Ids are compared as `key` gives them, since some programs write 7 here and "7" there."""

    name: str
    data: Entry
    style: dict[str, Any]  # the arguments with which `json.dumps` writes as the file was written
    ending: str

    @classmethod
    def read(cls, path: Path) -> Self:
        text = read_text(path)
        try:
            data = parse_json(text, path.name)
        except InputError:
            raise
        except ValueError as error:
            raise InputError(
                f"{path.name} is not whole JSON: {error}. If it has an object on each line, name "
                "it .jsonl."
            ) from error
        for part in ("images", "annotations", "categories"):
            entries = data.get(part) if isinstance(data, dict) else None
            if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
                raise InputError(
                    f"{path.name} is not a COCO file of labels: it has no list of {part}. Other "
                    "JSON is read as a table if it has an object on each line (.jsonl)."
                )
        indent = re.match(r"\s*\{\n([ \t]*)", text)
        colon = ": " if '": ' in text[:_HEAD] else ":"
        style = {
            "indent": indent and indent[1],
            "separators": (", " if colon == ": " and not indent else ",", colon),
            "ensure_ascii": text.isascii(),
        }
        return cls(path.name, data, style, "\n" * text.endswith("\n"))

    def text(self) -> str:
        text = json.dumps(self.data, **self.style) + self.ending
        return text.encode(errors="backslashreplace").decode()  # half a character stays an escape

    @cached_property
    def images(self) -> dict[str, str]:
        """File names by id."""
        return self._names("images", "file_name")

    @cached_property
    def categories(self) -> dict[str, str]:
        """Names by id."""
        return self._names("categories", "name")

    def labels(self) -> Iterator[tuple[str, str, Entry]]:
        """Each image and category, with the annotation or panoptic segment that joins them."""
        for place, annotation in enumerate(self.data["annotations"]):
            image = self._look_up(self.images, place, annotation, "image_id")
            segments = annotation.get("segments_info")
            for label in segments if isinstance(segments, list) else [annotation]:
                yield image, self._look_up(self.categories, place, label, "category_id"), label

    def _look_up(self, names: dict[str, str], place: int, entry: Any, field: str) -> str:
        value = entry.get(field) if isinstance(entry, dict) else None
        if (name := names.get(key(value))) is None:
            fault = "none" if value is None else f"{value!r:.40}, which the file does not list"
            raise InputError(f"{self.name}: the {field} of annotations[{place}] is {fault}.")
        return name

    def _names(self, part: str, field: str) -> dict[str, str]:
        names: dict[str, str] = {}
        for place, entry in enumerate(self.data[part]):
            # LVIS names a photo only by its address, which ends in a folder and a file.
            name = entry.get(field, "/".join(str(entry.get("coco_url", "")).split("/")[-2:]))
            name = str(name).encode(errors="replace").decode().strip() * isinstance(name, str | int)
            if not name or entry.get("id") is None:
                raise InputError(f"{self.name}: {part}[{place}] needs an id and a {field}.")
            if names.setdefault(key(entry["id"]), name) != name:
                raise InputError(
                    f"{self.name}: the {part} {names[key(entry['id'])]!r} and {name!r} have the "
                    f"same id, {entry['id']!r}. Give each its own."
                )
        return names


def key(identifier: Any) -> str:
    whole = isinstance(identifier, float) and identifier.is_integer()
    return str(int(identifier) if whole else identifier)


def is_box(label: Entry) -> bool:
    """Or a mask or points: anything but a label of the whole photo."""
    return any(label.get(place) for place in _PLACES)

"""YOLO's files: the names of the classes, lists of photos, and each photo's file of boxes."""

import io
import json
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from tagvote.errors import InputError
from tagvote.formats.crops import as_crop
from tagvote.formats.json_text import DEEPEST, TooDeep
from tagvote.formats.tabular.reading import place, read_text

YAML_SUFFIXES = (".yaml", ".yml")
_BOX = re.compile(r"\s*(\d{1,9})(?:\.0*)?((?:\s+[-+]?[\d.][\d.,eE+-]*){4,})\s*")
_FIRST_NUMBER = re.compile(rb"\A((?:\xef\xbb\xbf)?[ \t]*)(\d+)")


@dataclass(frozen=True)
class ClassNames:
    """A data.yaml, classes.txt or obj.names. `spans` has the place of each name in `text`."""

    path: Path
    text: str
    names: dict[int, str]
    spans: dict[int, tuple[int, int]]

    @classmethod
    def read(cls, path: Path) -> Self:
        """A YAML file without `names` has none."""
        read_text(path)  # refuses what is not UTF-8
        text = path.read_bytes().decode()  # with its own line ends
        found = (_in_yaml if path.suffix.lower() in YAML_SUFFIXES else _in_lines)(path, text)
        names = {number: name.strip() for number, (name, _) in found.items()}
        return cls(path, text, names, {number: span for number, (_, span) in found.items()})

    def renamed(self, names: Mapping[int, str]) -> str:
        """The text, in which comments and all else stay."""
        text = self.text
        for number in sorted(names, key=self.spans.__getitem__, reverse=True):
            (start, end), name = self.spans[number], " ".join(names[number].splitlines())
            if name != self.names[number]:
                quoted = self.path.suffix.lower() in YAML_SUFFIXES
                name = json.dumps(name, ensure_ascii=False) if quoted else name
                text = text[:start] + name + text[end:]
        return text


def read_boxes(path: Path, shown: str, are_poses: bool) -> dict[int, tuple[int, str]]:
    """The class and the crop of each box, by line. A pose has its points after its box."""
    boxes = {}
    for line, text in enumerate(read_text(path).rstrip("\x1a").split("\n"), 1):
        box, numbers = _BOX.fullmatch(text), []
        with suppress(ValueError):
            numbers = [float(part) for part in box[2].replace(",", ".").split()] if box else []
        if box and numbers:
            boxes[line] = int(box[1]), as_crop(_corners(numbers, are_poses), in_shares=True)
        elif text.strip():
            raise InputError(
                f"{shown}, line {line}: {text[:60]!r} is not a YOLO label, which is a class's "
                "number and at least four coordinates, with spaces between."
            )
    return boxes


def _corners(numbers: list[float], are_poses: bool) -> tuple[float, ...]:
    if len(numbers) < 6 or are_poses:
        x, y, width, height = numbers[:4]
        return x - width / 2, y - height / 2, x + width / 2, y + height / 2
    xs, ys = numbers[:-1:2], numbers[1::2]  # an outline, perhaps with a confidence
    return min(xs), min(ys), max(xs), max(ys)


def has_boxes(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return _BOX.fullmatch(file.readline(100_000)) is not None


def outdated_cache() -> bytes:
    """Ultralytics keeps its cache of labels while the files' sizes are equal, but not this one."""
    np.save(file := io.BytesIO(), {"version": "outdated", "hash": ""})  # type: ignore[arg-type]
    return file.getvalue()


def renumbered(labels: bytes, into: Mapping[int, int], by_line: Mapping[int, int | None]) -> bytes:
    """Classes change `into` others, unless their line has a new one, or None and goes."""
    lines = []
    for number, line in enumerate(labels.splitlines(keepends=True), 1):
        if not (match := _FIRST_NUMBER.match(line)):
            lines.append(line)
        elif (new := by_line.get(number, into.get(old := int(match[2]), old))) is not None:
            lines.append(line if new == old else b"%b%d%b" % (match[1], new, line[match.end() :]))
    return b"".join(lines)


def without_photos(listed: bytes, photos: Collection[str], dropped: Collection[str]) -> bytes:
    """A list such as train.txt. A line means the longest of the `photos` with which it ends."""

    def photo_in(line: bytes) -> str:
        parts = os.fsdecode(line).strip("\ufeff \t\r\n").replace("\\", "/").split("/")
        ends = ("/".join(parts[start:]) for start in range(len(parts)))
        return next((end for end in ends if end in photos), "")

    return b"".join(line for line in listed.splitlines(True) if photo_in(line) not in dropped)


def without_path(text: str, folder: Path) -> str:
    """Without its `path`, Ultralytics looks beside the file, which holds for a copy too."""
    train = re.search(r"""^train:[\s\["'-]*([^\r\n"'#,\]]+)""", text, re.M)
    if not (train and (folder / train[1].strip()).exists()):
        return text
    return re.sub(r"^(\ufeff?)path:", r"\1# path:", text, flags=re.M)


_Found = dict[int, tuple[str, tuple[int, int]]]


def _in_lines(path: Path, text: str) -> _Found:
    found: _Found = {}
    lines = re.finditer(r"\ufeff?([^\r\n]*)(?:\r\n?|\n|\Z)", text.rstrip("\x1a").rstrip())
    for number, line in enumerate(line for line in lines if line[0]):
        if not line[1].strip():
            raise InputError(
                f"{place(path, number + 1)} is empty, which leaves the numbers of the classes "
                "below it in doubt. Remove the line, or name its class."
            )
        found[number] = line[1], line.span(1)
    return found


def _in_yaml(path: Path, text: str) -> _Found:
    """From the nodes, in which `no` and `007` are still text, and no alias is expanded."""
    import yaml  # here, as it is slow to load

    try:
        depth = 0
        for event in yaml.parse(text, yaml.SafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > DEEPEST:
                raise TooDeep(path.name)
        top: Any = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise InputError(
            f"{path.name} is not valid YAML: {' '.join(str(error).split())}"
        ) from error
    settings = top.value if isinstance(top, yaml.MappingNode) else []
    names = next((value for key, value in settings if key.value == "names"), None)
    if isinstance(names, yaml.MappingNode):
        numbered = [(str(key.value), value) for key, value in names.value]
    elif isinstance(names, yaml.SequenceNode):
        numbered = [(str(number), value) for number, value in enumerate(names.value)]
    else:
        return {}
    found: _Found = {}
    for number, node in numbered:
        is_name = isinstance(node, yaml.ScalarNode) and node.value.strip()
        if not (is_name and number.isdecimal()) or int(number) in found:
            raise InputError(
                f"{place(path, node.start_mark.line + 1)}: `names` needs one name for each number."
            )
        found[int(number)] = node.value, (node.start_mark.index, node.end_mark.index)
    return found

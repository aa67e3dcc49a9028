"""A YOLO set's label files and class names, with its classes renamed or merged."""

import os
from collections import defaultdict
from pathlib import Path

from tagvote.collection.source import Source
from tagvote.collection.tags import normalize
from tagvote.edits import boxes
from tagvote.edits.edit_list import Edits
from tagvote.edits.new_folder import new_folder, within
from tagvote.edits.still_valid import still_valid
from tagvote.edits.training_sets.categories import after_renames
from tagvote.errors import InputError
from tagvote.formats.yolo import renumbered
from tagvote.readers.yolo import scan


def fits_in_a_file(source: Source, suffix: str) -> bool:
    return False


def write(out: Path, edits: Edits) -> str:
    found = scan(edits.source)
    pairs, lines, numbers = [], defaultdict(list), set()
    for photo, line, number in found.boxes():
        pairs.append((photo, found.name(number)))
        lines[photo, normalize(found.name(number))].append(line)
        numbers.add(number)
    review = boxes.to_review(still_valid(edits, found.photos, pairs), lines)
    before = found.lists[0].names if found.lists else {n: str(n) for n in sorted(numbers)}
    names, into = after_renames(before, edits.renames)
    if not found.lists and any(name != before[number] for number, name in names.items()):
        raise InputError(
            "A class cannot be renamed, as no file names the classes. List them in classes.txt."
        )
    files = [*found.labels.values(), *(each.path for each in found.lists)]
    top = Path(os.path.commonpath([file.parent for file in files]))
    top = found.root if top.is_relative_to(found.root) else top
    with new_folder(out) as folder:
        for file in found.labels.values():
            within(folder, file.relative_to(top)).write_bytes(renumbered(file.read_bytes(), into))
        for each in found.lists:
            within(folder, each.path.relative_to(top)).write_bytes(each.renamed(names).encode())
        listed = boxes.write_list(folder / boxes.IN_A_FOLDER, review, out / boxes.IN_A_FOLDER)
    said = [f"Wrote the labels into {out}. To use them, copy them over those in {top}."]
    if into:
        merged = ", ".join(before[number] for number in into)
        said.append(f"So that no class changes its number, these stay without boxes: {merged}.")
    return " ".join([*said, listed]).strip()

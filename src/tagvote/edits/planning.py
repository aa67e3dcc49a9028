"""Which files the edits change, and how. Nothing is written here."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from tagvote.edits.edit_list import Action, Edit, Edits, edited
from tagvote.edits.identity import Origins, as_the_run_saw
from tagvote.edits.keyword_lists import Hierarchy
from tagvote.edits.photo_changes import Change, Planner, Setting
from tagvote.edits.programs import Program
from tagvote.edits.related_files import Folders, PhotoFile
from tagvote.errors import InputError
from tagvote.formats.images import UnreadablePhoto
from tagvote.formats.metadata.keywords import read_metadata
from tagvote.formats.metadata.xmp import DamagedXMP
from tagvote.formats.photo_files import split_suffix


@dataclass
class Plan:
    root: Path
    by_image: dict[str, list[Change]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # image -> why it cannot be edited

    @property
    def changes(self) -> list[Change]:
        return [change for own in self.by_image.values() for change in own]


def plan(edits: Edits, program: Program, in_place: bool, origins: Origins) -> Plan:
    record, source = edits.record, edits.source
    if ((record["path"] == "") | (record["archive"] != "")).any():
        raise InputError("Sidecars need photo files, which this run lacks. Give --out a .csv name.")
    photos = record.drop_duplicates("image")[["image", "path", "digest"]].to_numpy().tolist()
    wanted = _with_given_tags(edits)
    namesakes = defaultdict(list)
    for image, path, _ in photos:
        namesakes[split_suffix(path)[0]].append((Path(path), wanted.get(image, [])))
    folders, tree = Folders(), Hierarchy.of(edits)
    setting = Setting(program, in_place, tree, folders)
    result = Plan(Path(source.images or str(source.path)))
    planned: set[Path] = set()
    touched = [photo for photo in photos if photo[0] in wanted or tree.renamed]
    for image, name, digest in tqdm(touched, "Reading", leave=False, disable=None):
        path = Path(name)
        try:
            if image not in wanted and not _has_renamed_parent(path, folders, tree):
                continue
            below(result.root, path)
            data, now = as_the_run_saw(path, digest, origins)
            photo = PhotoFile.read(path, folders, data, now)
            others = [each for each in namesakes[split_suffix(name)[0]] if each[0] != path]
            changes = list(Planner(photo, wanted.get(image, []), others, setting).changes())
        except (UnreadablePhoto, DamagedXMP) as reason:
            result.skipped[image] = str(reason)
            continue
        except OSError as error:
            result.skipped[image] = f"{error.filename} cannot be read: {error.strerror}"
            continue
        if changes := [change for change in changes if change.path not in planned]:
            result.by_image[image] = changes
            planned.update(change.path for change in changes)
    return result


def below(root: Path, path: Path) -> Path:
    relative = Path(os.path.relpath(path, root))
    if ".." in relative.parts:
        raise InputError(
            f"{path} lies outside {root}, so its sidecar has no place. Run again with a folder "
            "that holds all the photos as the source, and the table as --tags."
        )
    return relative


def _with_given_tags(edits: Edits) -> dict[str, list[Edit]]:
    """Tags that came from elsewhere than the photos join the photos' own."""
    if edits.source.reader == "folder":
        return edits.by_image
    given, tags = defaultdict(list), edits.record[edits.record["tag"] != ""]
    for image, spelling in tags[["image", "spelling"]].to_numpy():
        given[image].append(spelling)
    wanted = {}
    for image in given.keys() | edits.by_image.keys():
        own = edits.by_image.get(image, [])
        additions = [Edit(Action.ADD, "", word) for word in edited(given.get(image, []), own)]
        wanted[image] = [*(edit for edit in own if edit.old), *additions]
    return wanted


def _has_renamed_parent(path: Path, folders: Folders, tree: Hierarchy) -> bool:
    return tree.renames(read_metadata(path, folders.sidecars(path)).branches)

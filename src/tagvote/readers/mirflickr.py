"""MIRFLICKR-25000 (Huiskes and Lew, 2008), read in place from its archives or their contents."""

import hashlib
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from tagvote.collection.listing import Listing, Truth
from tagvote.collection.source import MODEL_LABELLED, Outline, Source, Watched
from tagvote.collection.tags import normalize, tag_digest
from tagvote.errors import InputError
from tagvote.formats.images import UnreadablePhoto, open_archive, read_bytes

PHOTO_ARCHIVE = "mirflickr25k.zip"
ANNOTATION_ARCHIVE = "mirflickr25k_annotations_v080.zip"
OFFICIAL = Outline(
    25_000, has_pixels=True, has_owners=True, truths=("potential", "salient"), model_labelled=True
)

_JUDGEMENTS = Path(__file__).with_name("mirflickr_judgements.csv")
_OFFICIAL_FACTS = {"photos": 25_000, "tags": 223_535, "side": 500, "owners": 9862}
_TRUTH_DIGEST = "0925ceb0834dd974036dd79cd0cbe6774ba3d6b998d3e518cfab4f606b603cf1"
_CONCEPTS = (
    "animals|baby|bird|car|clouds|dog|female|flower|food|indoor|lake|male|night|people|"
    "plant_life|portrait|river|sea|sky|structures|sunset|transport|tree|water"
)
_PHOTO = re.compile(r"(?:^|/)im(\d+)\.jpg$")
_TAGS = re.compile(r"(?:^|/)meta/tags/tags(\d+)\.txt$")
_LICENCE = re.compile(r"(?:^|/)meta/license/license(\d+)\.txt$")
_ANNOTATION = re.compile(rf"(?:^|/)((?:{_CONCEPTS})(?:_r1)?)\.txt$")


@dataclass(frozen=True)
class _Files:
    """The members of an archive, or the files below a folder."""

    root: Path
    names: list[str]

    @property
    def archive(self) -> str:
        return "" if self.root.is_dir() else str(self.root)

    def matching(self, pattern: re.Pattern[str]) -> dict[str, str]:
        return {match[1]: name for name in self.names if (match := pattern.search(name))}

    def lines(self, name: str) -> list[str]:
        try:
            return read_bytes(self.archive, name).decode("utf-8-sig", "replace").splitlines()
        except UnreadablePhoto as error:
            raise InputError(f"{name} in {self.root} {error}. Download it again.") from error


def recognizes(folder: Path) -> bool:
    return (folder / PHOTO_ARCHIVE).exists() or (folder / "mirflickr/im1.jpg").exists()


def caveat(facts: dict[str, Any]) -> str:
    """So that a result on a reduced copy cannot pass for one on the papers' data."""
    short = {
        "photos": f"{facts['photos']:,} photos",
        "side": f"{facts['side']} px",
        "tags": f"{facts['tags']:,} tags",
        "owners": f"{facts['owners'] or 'no'} owners",
    }
    lacks = [text for key, text in short.items() if facts[key] < 0.95 * _OFFICIAL_FACTS[key]]
    return f"reduced copy: {', '.join(lacks)}" if lacks else ""


def watched(source: Source) -> Watched:
    return Watched((_root(source, PHOTO_ARCHIVE),), (_root(source, ANNOTATION_ARCHIVE),))


def survey(source: Source) -> Outline:
    files = _photo_files(source)
    salient = any(name.endswith("_r1") for name in _annotation_files(source).matching(_ANNOTATION))
    truths = OFFICIAL.truths if salient else OFFICIAL.truths[:1]
    photos, has_owners = len(files.matching(_PHOTO)), bool(files.matching(_LICENCE))
    return Outline(photos, True, has_owners, truths, model_labelled=not _judgements(files).empty)


def read(source: Source) -> Listing:
    files = _photo_files(source)
    paths, tag_files, licences = map(files.matching, (_PHOTO, _TAGS, _LICENCE))
    photos, tags = [], []
    # A photo with a tag file but no picture stays listed, and is skipped with its reason.
    for number in sorted(paths.keys() | tag_files.keys(), key=int):
        image = f"im{number}"
        owner, credit = _owner(files.lines(licences[number])) if number in licences else ("", "")
        photos.append((image, files.archive, paths.get(number, f"{image}.jpg"), owner, credit))
        if number in tag_files:
            tags += [(image, tag) for tag in files.lines(tag_files[number])]
    return Listing(
        pd.DataFrame(photos, columns=["image", "archive", "path", "owner", "credit"]),
        pd.DataFrame(tags, columns=["image", "spelling"]),
        owner_basis="the licence files" if licences else "",
    )


def read_truth(source: Source) -> Truth:
    files = _annotation_files(source)
    rows = []
    for name, path in sorted(files.matching(_ANNOTATION).items()):
        numbers = " ".join(files.lines(path)).split()
        if wrong := [number for number in numbers if not number.isdecimal()]:
            raise InputError(f"{path} should list photo numbers, but holds {wrong[0]!r}.")
        truth = "salient" if name.endswith("_r1") else "potential"
        rows += [(truth, f"im{int(number)}", name.removesuffix("_r1")) for number in numbers]
    concepts = pd.DataFrame(rows, columns=["truth", "image", "tag"])
    return Truth(concepts, judgements=_judgements(_photo_files(source)))


def has_official_truth(archive: Path) -> bool:
    """Whether it is the annotations' archive by content, whatever its order and line ends."""
    try:
        with zipfile.ZipFile(archive) as opened:
            lists = _Files(archive, opened.namelist()).matching(_ANNOTATION)
            ids = {name: sorted({*map(int, opened.read(at).split())}) for name, at in lists.items()}
    except (zipfile.BadZipFile, zlib.error, ValueError):
        return False
    return hashlib.sha256(str(sorted(ids.items())).encode()).hexdigest() == _TRUTH_DIGEST


def _judgements(files: _Files) -> pd.DataFrame:
    """The shipped answers, with their tags. None if most are absent: these are other photos."""
    shipped, tag_files = pd.read_csv(_JUDGEMENTS, dtype="str"), files.matching(_TAGS)
    tags = [
        (number, tag_digest(tag), f"im{number}", normalize(tag))
        for number in shipped["photo"].unique()
        if number in tag_files
        for tag in files.lines(tag_files[number])
    ]
    known = pd.DataFrame(tags, columns=["photo", "tag_digest", "image", "tag"], dtype="str")
    found = shipped.merge(known.drop_duplicates()).assign(truth=MODEL_LABELLED)
    found = found[["truth", "image", "tag", "answers"]]
    return found if len(found) > len(shipped) / 2 else found.head(0)


def _owner(lines: list[str]) -> tuple[str, str]:
    """The owner's id, and the credit to show with the photo."""
    parts = (line.partition(":") for line in lines)
    fields = {key.strip().lower(): value.strip() for key, _, value in parts}
    name = fields.get("owner username", "")
    credit = ", ".join(part for part in (name, fields.get("license")) if part)
    return fields.get("owner id") or name, credit


def _root(source: Source, archive: str) -> Path:
    folder = Path(source.path or "")
    if not folder.is_dir():
        raise InputError(
            f"The source {folder} is not a folder. Give the folder that holds {PHOTO_ARCHIVE} "
            f"and {ANNOTATION_ARCHIVE}, or their unpacked contents."
        )
    return folder / archive if (folder / archive).is_file() else folder


def _photo_files(source: Source) -> _Files:
    wanted = {_PHOTO: "photos (im1.jpg, ...)", _TAGS: "tag files (meta/tags/tags1.txt, ...)"}
    return _files(source, PHOTO_ARCHIVE, wanted)


def _annotation_files(source: Source) -> _Files:
    return _files(source, ANNOTATION_ARCHIVE, {_ANNOTATION: "ground truth (sky.txt, ...)"})


def _files(source: Source, archive: str, wanted: dict[re.Pattern[str], str]) -> _Files:
    root = _root(source, archive)
    try:
        names = (
            sorted(path.as_posix() for path in root.rglob("*"))
            if root.is_dir()
            else open_archive(str(root)).namelist()
        )
    except zipfile.BadZipFile as error:
        raise InputError(
            f"{root} is truncated, or is not a zip archive. Delete it and download it again."
        ) from error
    for pattern, what in wanted.items():
        if not any(map(pattern.search, names)):
            raise InputError(
                f"{root} has no {archive} and no unpacked {what}. Put the archive there."
                if root.is_dir()
                else f"{root} is the wrong archive: it holds no {what}. Download it again."
            )
    return _Files(root, names)

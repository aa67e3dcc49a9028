"""Finding photo files, under the names that people write for them, and telling if they changed."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from tagvote.collection.source import name_key
from tagvote.errors import InputError
from tagvote.formats.files import StrPath
from tagvote.progress import listener


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


PHOTO_SUFFIXES = _suffixes(
    "jpg jpeg jpe jfif png gif bmp tif tiff webp heic heif hif avif jp2 ppm pgm"
)
RAW_SUFFIXES = _suffixes(
    "3fr arw cr2 cr3 crw dcr dng erf iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf "
    "srw x3f"
)
VIDEO_SUFFIXES = _suffixes("3gp avi flv m2ts m4v mkv mov mp4 mpeg mpg mts ogv webm wmv")
OTHER_PICTURE_SUFFIXES = _suffixes("eps exr jxl psb psd svg xcf")
READ_SUFFIXES = PHOTO_SUFFIXES | RAW_SUFFIXES
MEDIA_SUFFIXES = READ_SUFFIXES | VIDEO_SUFFIXES | OTHER_PICTURE_SUFFIXES
# Thumbnails and deleted files, kept by storage boxes and by Windows.
_SYSTEM_FOLDERS = ("@eaDir", "#recycle", "$RECYCLE.BIN")
_OF_ANOTHER_MACHINE = re.compile(r"[/\\]|\.\.[/\\]|\w+:")
LONGEST_NAME = 255  # bytes
WORK_FOLDER = ".tagvote"  # marks the output folder of a run, whose thumbnails are not photos


def split_suffix(name: str) -> tuple[str, str]:
    """The name without its suffix, and the suffix in lower case."""
    stem, suffix = os.path.splitext(name)  # noqa: PTH122 (ten times as fast as a Path)
    return stem, suffix.lower()


def is_raw(name: str) -> bool:
    return split_suffix(name)[1] in RAW_SUFFIXES


def existing_folder(path: StrPath | None) -> Path:
    if path is None or not Path(path).is_dir():
        raise InputError(f"There is no folder {path or 'given'}. Check the source's path.")
    return Path(path)


def list_files(root: StrPath | None, *ignored: str | None) -> list[str]:
    """Sorted relative POSIX paths. Links are followed, and each folder is visited once."""
    root = existing_folder(root)
    visited = {Path(folder).resolve() for folder in ignored if folder} - {root.resolve()}
    names: list[str] = []
    starts = [root]
    for start in starts:  # linked folders come last, so that a folder goes by its real name
        for current, folders, files in os.walk(start, onerror=_refuse_unlisted):
            folder = Path(current)
            is_output = WORK_FOLDER in folders and folder != root
            if (real := folder.resolve()) in visited or is_output:
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(f for f in folders if f[0] != "." and f not in _SYSTEM_FOLDERS)
            starts += [folder / name for name in folders if (folder / name).is_symlink()]
            prefix = "".join(f"{part}/" for part in folder.relative_to(root).parts)
            names += [prefix + name for name in files]
    return sorted(names)


def _refuse_unlisted(error: OSError) -> None:
    if Path(error.filename).name not in ("lost+found", "System Volume Information"):
        raise InputError(
            f"The folder {error.filename} cannot be listed: {error.strerror}. "
            "Allow reading it, or move it out of the source."
        )


def printable(name: str) -> str:
    """The name itself, unless it holds bytes that are not text."""
    return os.fsencode(name).decode(errors="backslashreplace")


def without_twins(names: Sequence[str]) -> list[str]:
    """A RAW file beside a photo of the same name is that one photo."""
    parts = [split_suffix(name) for name in names]
    developed = {stem.casefold() for stem, suffix in parts if suffix in PHOTO_SUFFIXES}
    return [
        name
        for name, (stem, suffix) in zip(names, parts, strict=True)
        if suffix not in RAW_SUFFIXES or stem.casefold() not in developed
    ]


def unreachable(root: Path, names: Sequence[str]) -> list[tuple[str, str]]:
    """Of listed names, the links that lead nowhere and may stand for a folder, with a reason."""
    others = (name for name in names if split_suffix(name)[1] not in READ_SUFFIXES)
    links = (name for name in others if "/." not in f"/{name}" and (root / name).is_symlink())
    return [
        (printable(name), printable(f"a link to {(root / name).readlink()}, which is out of reach"))
        for name in links
        if not os.path.exists(root / name)  # noqa: PTH110 (a Path raises if it may not look)
    ]


def skip_reason(name: str) -> str:
    """Why a picture or video is left out on its name alone; "" for photos and other files."""
    suffix = split_suffix(name)[1]
    if suffix not in MEDIA_SUFFIXES:
        return ""
    if name.rpartition("/")[2].startswith("._"):
        return "a macOS resource file, not a photo"
    if suffix in VIDEO_SUFFIXES:
        return "a video"
    if suffix in OTHER_PICTURE_SUFFIXES:
        return f"{suffix} files are not read"
    return "" if printable(name) == name else "its name is not UTF-8 text"


def _find_by_ending(
    images: Sequence[str], paths: list[str], rows: Sequence[int], root: Path, names: Sequence[str]
) -> int:
    """A labelling tool names photos by its own paths. The longest ending that is unique decides."""
    by_ending, found = defaultdict(list), []
    for name in names if rows else ():
        parts = name_key(f"{root.as_posix()}/{name}").split("/")
        for start in range(len(parts)):
            by_ending[tuple(parts[start:])].append(name)
    for row in (row for row in rows if not os.path.isfile(paths[row])):  # noqa: PTH113
        parts = re.split(r"/|\?d=", name_key(unquote(images[row])))
        starts = range(len(parts) if _OF_ANOTHER_MACHINE.match(images[row]) else 1)
        fitting = next(filter(None, (by_ending.get(tuple(parts[n:])) for n in starts)), [])
        if len(fitting) == 1:
            paths[row] = str(root / fitting[0])
            found.append(row)
    if found:
        listener().notice(
            f"{len(found):,} photos were found by the end of their names, such as "
            f"{images[found[0]]} at {paths[found[0]]}."
        )
    return len(found)


def locate(images: Sequence[str], folder: StrPath, ignore: str | None = None) -> list[str]:
    """The file of each image. One that is absent gets the path where it was expected."""
    root = existing_folder(folder)
    paths = [os.path.join(root, image) for image in images]  # noqa: PTH118 (speed)
    absent = [row for row, path in enumerate(paths) if not os.path.isfile(path)]  # noqa: PTH113
    by_key = defaultdict(list)
    for name in without_twins(list_files(root, ignore) if absent else []):
        stem, suffix = split_suffix(name_key(name))
        if suffix in READ_SUFFIXES and printable(name) == name:
            for key in {name_key(name), name_key(name).casefold(), stem, stem.casefold()}:
                by_key[key].append(name)
    found = len(paths) - len(absent)
    for row in absent:
        key = name_key(images[row])
        names = by_key.get(key) or by_key.get(key.casefold(), [])
        if not names and (root / key).is_file():
            names = [os.path.normpath(key)]
        if len(names) > 1:
            raise InputError(
                f"The image {images[row]!r} could be {names[0]!r} or {names[1]!r}. "
                "Give its whole file name in the table."
            )
        if names:
            paths[row] = str(root / names[0])
            found += 1
    strangers = [row for row in absent if not found or _OF_ANOTHER_MACHINE.match(images[row])]
    found += _find_by_ending(images, paths, strangers, root, sorted({*chain(*by_key.values())}))
    if not found:
        raise InputError(
            f"None of the {len(paths):,} images is in {root}: {images[0]!r}, for one, is not. "
            "Give the folder that their names start from, or embeddings in place of photos."
        )
    first_names: dict[str, str] = {}
    for image, path in zip(images, paths, strict=True):
        if (first := first_names.setdefault(os.path.normpath(path), image)) != image:
            raise InputError(f"The images {first!r} and {image!r} are one file. Use one spelling.")
    return paths


def stamp(path: StrPath) -> tuple[int, ...]:
    """Empty for a missing file. The change time catches editors that keep size and date."""
    try:
        status = os.stat(path)  # noqa: PTH116 (speed)
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def files_fingerprint(paths: Iterable[StrPath], ignore: Iterable[StrPath] = ()) -> str:
    """Covers the name and stamp of each file, and of all that is in each folder."""
    digest = hashlib.sha256()
    for file in files_within(paths, ignore):
        digest.update(ascii((file, stamp(file))).encode())
    return digest.hexdigest()[:16]


def files_within(paths: Iterable[StrPath], ignore: Iterable[StrPath] = ()) -> Iterator[str]:
    """Without the hidden files that file managers keep rewriting."""
    skipped = [str(Path(path).resolve()) for path in ignore]
    for path in map(Path, paths):
        if not path.is_dir():
            yield str(path)
            continue
        for name in list_files(path, *skipped):
            hidden = name.rpartition("/")[2].startswith(".")
            if not hidden or split_suffix(name)[1] in (*READ_SUFFIXES, ".xmp"):
                yield str(path / name)

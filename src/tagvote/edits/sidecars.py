"""Writing cleaned keywords as XMP sidecars, in a new folder that mirrors the photos' own."""

import os
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from tqdm import tqdm

from tagvote.collection.tags import normalize
from tagvote.edits.edit_list import Edits
from tagvote.errors import InputError
from tagvote.io import xmp
from tagvote.io.images import UnreadablePhoto
from tagvote.io.keywords import embedded_xmp, read_metadata, sidecar_of
from tagvote.io.photo_files import split_suffix


def write(out: Path, edits: Edits) -> int:
    """A sidecar for each photo whose keywords differ from its cleaned tags. Returns how many."""
    gone = {(image, normalize(e.old)) for image, own in edits.by_image.items() for e in own}
    pairs = zip(edits.record["image"], edits.record["tag"], strict=True)
    source, tags = edits.source, edits.record.assign(removed=[pair in gone for pair in pairs])
    if ((tags["path"] == "") | (tags["archive"] != "")).any():
        raise InputError("Sidecars need photo files, which this run lacks. Give --out a .csv name.")
    root, out = Path(source.images or str(source.path)), out.resolve()
    removed, given = defaultdict(set), defaultdict(list)
    for path, tag in tags.loc[tags["removed"], ["path", "tag"]].to_numpy():
        removed[path].add(tag)
    if source.reader != "folder":  # whose tags are read from the files again, as they are now
        for path, spelling in tags.loc[tags["tag"] != "", ["path", "spelling"]].to_numpy():
            given[path].append(spelling)
    stems = Counter(split_suffix(path)[0] for path in tags["path"].unique())
    count = 0
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=out.parent) as scratch:
        whole = Path(scratch, "sidecars")
        for path in tqdm(sorted({*removed, *given}), "Writing", leave=False, disable=None):
            photo = Path(path)
            existing = sidecar_of(photo)
            if packet := _cleaned(photo, existing, given[path], removed[path]):
                # Under its old name it replaces the old one, unless a.jpg and a.png share that.
                alone = stems[split_suffix(path)[0]] == 1
                name = existing.name if existing and alone else f"{photo.name}.xmp"
                target = whole / _folder_below(root, photo) / name
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(packet)
                count += 1
        if count and out.exists():  # an empty folder, in which a shell may stand
            for entry in whole.iterdir():
                entry.rename(out / entry.name)
        elif count:
            whole.rename(out)
    return count


def _cleaned(photo: Path, sidecar: Path | None, given: list[str], gone: set[str]) -> bytes | None:
    if not photo.is_file():
        raise InputError(f"{photo} has moved since the run. Run tagvote again.")
    try:
        own = read_metadata(photo, [sidecar] if sidecar else []).keywords or ()
    except UnreadablePhoto as reason:
        raise InputError(f"{photo}: {reason}. Mend the sidecar or remove it.") from reason
    keywords = [*own, *given]
    if set(map(normalize, keywords)) - gone == set(map(normalize, own)):
        return None
    rdf = embedded = xmp.parse(embedded_xmp(photo))
    if sidecar:
        rdf = xmp.parse(sidecar.read_bytes())
        xmp.inherit_keywords(rdf, embedded)
    xmp.set_keywords(rdf, keywords, gone)
    return xmp.serialize(rdf)


def _folder_below(root: Path, photo: Path) -> Path:
    folder = Path(os.path.relpath(photo.parent, root))
    if ".." in folder.parts:
        raise InputError(
            f"{photo} lies outside {root}, so its sidecar has no place. Run again with a folder "
            "that holds all the photos as the source, and the table as --tags."
        )
    return folder

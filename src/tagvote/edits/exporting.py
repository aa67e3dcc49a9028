"""Writing the edited tags into a new place: as a table, a set in its own form, or photos' files."""

import os
from contextlib import suppress
from enum import Enum, auto
from itertools import count
from pathlib import Path

import pandas as pd

from tagvote.collection.boxes import whole_names
from tagvote.collection.edits import PARENT, edited
from tagvote.collection.source import Source
from tagvote.edits.file_changes import FileChanges, below, file_changes, require_same_photos
from tagvote.edits.photo_files import KeywordReader
from tagvote.edits.plan import Plan
from tagvote.edits.programs import Program
from tagvote.edits.writing import Ready, Tally, stage
from tagvote.errors import InputError
from tagvote.formats.files import new_folder, within
from tagvote.formats.images import UnreadablePhoto
from tagvote.formats.tabular import reading, writing
from tagvote.progress import listener
from tagvote.readers.registry import READERS
from tagvote.readers.training_sets import require_outside
from tagvote.store.folder import OutputFolder, is_empty_folder
from tagvote.store.journal import Journal


class Form(Enum):
    OWN = auto()  # the table or set as it came
    PAIRS = auto()  # a table of `image` and `tag`
    KEYWORDS = auto()  # sidecars, and copies of photos


def form_for(folder: OutputFolder, source: Source, out: Path, has_program: bool) -> Form:
    """Refuses a place that is not new, or that cannot hold the export."""
    suffix = out.suffix.lower()
    is_table = suffix in (*reading.SUFFIXES, ".json", ".xls", ".ods")
    if has_program and is_table:
        raise InputError("--for writes keywords for photos. Give --out a folder, not a table.")
    if folder.overwrites(out):
        raise InputError(f"{out} belongs to the run, which would overwrite it. Choose another.")
    if suffix in (".yaml", ".yml"):
        raise InputError(f"This would make a folder named {out.name}. Give --out a folder's name.")
    if out.exists() and (is_table or not is_empty_folder(out)):
        raise InputError(f"{out} exists, and export overwrites nothing. Give --out a new name.")
    if not has_program and suffix * is_table in READERS[source.reader].forms(source):
        return Form.OWN
    if is_table and suffix not in writing.SUFFIXES:
        raise InputError(f"A table is written as one of {', '.join(writing.SUFFIXES)}.")
    return Form.PAIRS if is_table else Form.KEYWORDS


def usual_place(source: Source) -> Path:
    """A new one beside the source, for the export in its own form."""
    given, forms = Path(str(source.path)), READERS[source.reader].forms(source)
    suffix = forms[0] if forms else ".csv"
    beside = Path(source.root) if not suffix else given
    names = (f"{beside.stem}-cleaned{f'-{n}' * (n > 1)}{suffix}" for n in count(1))
    return next(path for path in map(beside.with_name, names) if not path.exists())


def export_table(out: Path, plan: Plan, form: Form, journal: Journal) -> str:
    """Returns what to tell the user."""
    require_same_photos(plan, journal, may_be_gone=True)
    if plan.left:
        names = ", ".join(list(plan.left)[:10]) + ", ..." * (len(plan.left) > 10)
        listener().notice(
            f"Left as they are, since they changed or went after the run: {len(plan.left):,} of "
            f"the photos with edits ({names}). Run `tagvote update`, and look at them again."
        )
    source = plan.results.source
    if form == Form.OWN:
        return READERS[source.reader].write(source, out, plan.for_set)
    writing.write_table(out, _pairs(plan))
    return f"Wrote {out}. Your originals are unchanged."


def export_keywords(
    out: Path, plan: Plan, program: Program, journal: Journal
) -> tuple[FileChanges, Tally]:
    changes = file_changes(plan, program, False, journal)
    if Tally.of(changes).photos:
        require_outside(out, plan.results.source)  # the copies would be photos of their own
    with new_folder(out) as folder:

        def place(ready: Ready, tally: Tally) -> None:
            for file in (file for own in ready.values() for file in own):
                (path := within(folder, below(changes.root, file.change.path))).write_bytes(
                    file.new
                )
                if file.modified:
                    os.utime(path, ns=(file.modified, file.modified))
                tally.count(path)

        return changes, stage(changes, place)


def _pairs(plan: Plan) -> pd.DataFrame:
    """A row per tag, and a blank one for a photo without any. Keywords are read as they are now."""
    results, reader, found = plan.results, KeywordReader(), dict[str, dict[str, None]]()
    seen = results.tags.groupby("row")["spelling"].agg(list).to_dict()
    photos = results.photos[["image", "path"]].assign(whole=whole_names(results.photos))
    boxed = set(photos["whole"][photos["whole"] != photos["image"]])
    for row, (image, path, whole) in enumerate(photos.to_numpy()):
        words = seen.get(row, [])
        if whole in plan.dropped:
            continue
        if (photo := plan.photos.get(image)) and image not in boxed:
            words = edited(photo.now, photo.pending)
        elif results.source.tags_are_in_photos:
            with suppress(UnreadablePhoto, OSError):
                words = list(reader.tags(Path(path)))
        found.setdefault(whole, {}).update(
            dict.fromkeys(w for w in words if not w.endswith(PARENT))
        )
    rows = [(image, word) for image, words in found.items() for word in words or [""]]
    return pd.DataFrame(rows, columns=["image", "tag"], dtype="str")

"""Judgements files, which often lie among downloads: copies of them, and the photos they mean."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from tagvote.collection.marks import ON_WORDS, UNNAMED, Answers, PhotoFinder
from tagvote.collection.source import name_key
from tagvote.collection.tags import normalize_all
from tagvote.errors import InputError, require_known_format
from tagvote.formats.bundles import read_bundle, write_bundle
from tagvote.formats.files import atomic, write_csv
from tagvote.formats.judgements import answered, parse_answers, read_answers, read_rows
from tagvote.formats.tabular.reading import place
from tagvote.progress import listener
from tagvote.store.history import KeptFiles
from tagvote.store.layout import JUDGEMENTS

_BOUND_FORMAT = 1


def read_bound(folder: Path, files: Mapping[str, Path], finder: PhotoFinder) -> Answers | None:
    """An answer without a picture is bound to the photo that it means when it is first read.

    `files` has, by the name of each that the user gave, the file or our copy of it.
    """
    if not (answers := read_answers(list(files.values()))):
        return None
    rows, path = answers.rows, folder / JUDGEMENTS / "photos.zip"
    names = rows.pop("file").map({str(copy): name for name, copy in files.items()})
    loose = rows[(rows["picture"] == "") & ~rows["topic"].isin(ON_WORDS)]
    keys = loose[["image", "digest", "tag", "relevant"]].assign(file=names[loose.index])
    known = keys[:0].assign(new_digest="", picture="")
    if path.exists():
        stored = read_bundle(path, "the photos that judgements are about")
        require_known_format(stored["format"], _BOUND_FORMAT, path)
        known = stored["photos"]
    fresh = keys.drop_duplicates().merge(known, how="left").query("picture.isna()")[keys.columns]
    found = finder.photos.reindex(finder.rows(fresh.assign(picture=""))).set_axis(fresh.index)
    fresh = fresh.assign(new_digest=found["digest"], picture=found["picture"]).query("picture > ''")
    if unsure := int(((fresh["digest"] != "") & (fresh["digest"] != fresh["new_digest"])).sum()):
        listener().notice(f"{unsure:,} judgements are taken by name, as their files have changed.")
    if len(fresh):
        known = pd.concat([known, fresh], ignore_index=True)
        write_bundle(path, {"format": _BOUND_FORMAT, "photos": known})
    bound = keys.reset_index(names="line").merge(known).set_index("line")
    rows.loc[bound.index, ["digest", "picture"]] = bound[["new_digest", "picture"]].to_numpy()
    return answers


def replace_judgements(work: Path, before: KeptFiles, files: Sequence[Path]) -> KeptFiles:
    chosen = {str(file.resolve()): _keep(work, before, file) for file in files}
    for dropped in sorted(before.keys() - chosen.keys()):
        listener().caution(
            f"The judgements in {dropped} are no longer used. "
            f"A copy stays at {work / before[dropped]}"
        )
    return chosen


def add_judgements(work: Path, before: KeptFiles, files: Sequence[Path] = ()) -> KeptFiles:
    """The earlier files as they are now, or our copies if they are gone, and then the new ones."""
    new = [file.resolve() for file in files]
    earlier = {name: copy for name, copy in before.items() if Path(name) not in new}
    if earlier:
        listener().say(
            f"Using the last run's judgements (run with --judgements alone drops them): "
            f"{', '.join(earlier)}"
        )
    present = [*filter(Path.is_file, map(Path, earlier)), *files]
    return earlier | {str(file.resolve()): _keep(work, before, file) for file in present}


def _keep(work: Path, before: KeptFiles, file: Path) -> str:
    """The copy to use for this file. It holds what earlier files of that name judged, too."""
    if not file.is_file():
        raise InputError(f"There is no judgements file {file}. Check the path.")
    original, content = file.resolve(), file.read_bytes()
    key = hashlib.sha256(os.fsencode(original) + content).hexdigest()[:12]
    copy, earlier = f"judgements/{key}/{original.name}", before.get(str(original))
    if earlier and earlier.startswith(f"judgements/{key}/") and (work / earlier).is_file():
        return earlier
    rows = read_rows(file)
    parse_answers(rows, partial(place, file), "")  # a faulty file must not replace a good one
    with atomic(work / copy) as partial_copy:
        partial_copy.write_bytes(content)
    if not earlier or not (work / earlier).is_file():
        return copy
    rows, old = (part[answered(part)] for part in (rows, read_rows(work / earlier)))
    if (only_old := _not_answered_again(old, rows)).empty:
        return copy
    listener().caution(
        f"{original} has changed, and lacks {len(only_old):,} of the judgements that it held, such "
        f"as that of {only_old['tag'].iloc[0]!r} on {only_old['image'].iloc[0]}. They still "
        "count. To drop them, run once with --judgements and no file."
    )
    history = hashlib.sha256(os.fsencode(earlier)).hexdigest()[:12]
    joined = f"judgements/{key}/{history}/{original.stem}.csv"
    write_csv(work / joined, pd.concat([only_old, rows]))
    return joined


def _not_answered_again(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """A new answer replaces an old one on the same tag, unless they name different judges."""

    def subjects(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[["judge", "judge_id"]].assign(
            image=rows["image"].map(name_key).astype("str"),
            tag=normalize_all(rows["tag"]),
            of_word=rows["topic"].where(rows["image"] == "", ""),
        )

    both = (
        subjects(old).reset_index(names="line").merge(subjects(new), on=["image", "tag", "of_word"])
    )
    unnamed = both[["judge_x", "judge_y"]].isin(["", UNNAMED]).any(axis=1)
    one_judge = (both["judge_x"] == both["judge_y"]) | unnamed
    by_pages = (both[["judge_id_x", "judge_id_y"]] != "").all(axis=1)
    one_judge = one_judge.mask(by_pages, both["judge_id_x"] == both["judge_id_y"])
    return old.drop(both["line"][one_judge])

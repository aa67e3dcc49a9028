"""`tagvote export`, `apply` and `undo`: show the edits, write them, and take them back."""

import shlex
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from tagvote.edits import applying
from tagvote.edits.exporting import Form, export_keywords, export_table, form_for, usual_place
from tagvote.edits.file_changes import file_changes
from tagvote.edits.photo_files import KeywordReader
from tagvote.edits.plan import Request, make_plan
from tagvote.edits.preview import preview
from tagvote.edits.programs import ANY, PROGRAMS
from tagvote.edits.writing import Tally
from tagvote.errors import InputError
from tagvote.store.folder import OutputFolder
from tagvote.store.journal import open_journal


def export(arguments: Namespace) -> None:
    folder, out = OutputFolder(arguments.folder), arguments.out
    results, program = folder.results(), PROGRAMS.get(arguments.program, ANY)
    form = out and form_for(folder, results.source, out, program != ANY)
    into_photos = form == Form.KEYWORDS or program != ANY
    plan = make_plan(folder, results, _request(arguments, into_photos))
    print(preview(plan))
    if not out:
        other = ", or --out FOLDER for XMP" * (results.source.tags_are_in_photos)
        print(f"Nothing was written. Add --out {usual_place(results.source).name}{other}.")
        return
    with open_journal(folder.path) as journal:
        if form != Form.KEYWORDS:
            print(export_table(out, plan, form, journal))
            return
        changes, written = export_keywords(out, plan, program, journal)
    if written:
        print(f"Wrote {written} into {out}. To apply them, copy them over those in {changes.root}.")
        print(*filter(None, [program.before, program.after]), sep="\n", end="\n" * (program != ANY))
    elif not written.skipped:
        print("No photo needs a new sidecar, so nothing was written.")
    written.raise_if_incomplete()


def apply(arguments: Namespace) -> None:
    folder, program = OutputFolder(arguments.folder), PROGRAMS.get(arguments.program, ANY)
    results, request, reader = folder.results(), _request(arguments, True), KeywordReader()
    if not results.source.tags_are_in_photos and program == ANY:
        raise InputError(
            f"This run's tags came from {results.source.path}, and apply changes only the "
            "keywords of photos. `tagvote export` writes the edited tags. To make them the "
            "photos' keywords instead, add --for and your program."
        )
    with folder.claimed(), open_journal(folder.path, writing=True) as journal:
        applying.tidy_up(journal)
        plan = make_plan(folder, results, request, reader)
        while True:
            print(preview(plan))
            changes = file_changes(plan, program, True, journal)
            applying.leave_out_unwritable(changes)
            if not (coming := Tally.of(changes)):
                journal.end()
                print("No file was changed." if coming.skipped else "No file needs a change.")
                return coming.raise_if_incomplete()
            print(f"This writes {coming} in {changes.root}.", program.before)
            if arguments.yes:
                break
            if not _agrees(coming):
                return print("Nothing was changed.")
            agreed, plan = plan, make_plan(folder, results, request, reader)
            if plan.photos == agreed.photos:
                break
            print("\nMarks or keywords have changed meanwhile. The edits are now these.")
        done = applying.apply(plan, changes, journal)
    print(f"Wrote {done}. `tagvote undo {shlex.quote(str(folder.shown))}` takes that back.")
    if done and program.after:
        print(program.after)
    return done.raise_if_incomplete()


def undo(arguments: Namespace) -> None:
    folder, photos = OutputFolder(arguments.folder), None
    if not folder.work.is_dir():
        raise InputError(f"{folder.shown} holds no run. Give the folder that `apply` was given.")
    with suppress(InputError):  # the journal alone is enough to undo
        photos = Path(folder.results().source.root)
    with folder.claimed(), open_journal(folder.path, writing=True) as journal:
        undone = applying.undo(journal, photos)
    if not undone:
        print("There is nothing to undo.")
        return
    print(f"Took back the apply of {undone.round.began}: {undone.tally} in {undone.round.root}.")
    if undone.tally:
        print("Have your program read them again, as after the apply.")
    if undone.earlier:
        print(f"One more undo would take back the apply of {undone.earlier.began}.")
    undone.tally.raise_if_incomplete()


def _request(arguments: Namespace, into_photos: bool) -> Request:
    files = arguments.judgements or []
    return Request(files, arguments.apply_verdicts, arguments.protect, into_photos)


def _agrees(coming: Tally) -> bool:
    if coming.skipped:
        print(f"These cannot be edited:\n{coming.skipped_lines()}")
    try:
        return input("Go on? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print(file=sys.stderr)
        raise InputError("Nobody answered, so nothing was changed. Add --yes to go on.") from None

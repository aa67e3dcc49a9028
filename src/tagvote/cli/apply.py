"""`tagvote apply`: show the edits, ask, and make them in the user's own files."""

import sys
from argparse import Namespace

from tagvote.edits import applying
from tagvote.edits.choosing import choose_edits
from tagvote.edits.journal import open_journal
from tagvote.edits.planning import plan
from tagvote.edits.programs import ANY, PROGRAMS
from tagvote.edits.tally import Tally
from tagvote.errors import InputError
from tagvote.pipeline.output_folder import OutputFolder


def main(arguments: Namespace) -> None:
    folder, program = OutputFolder(arguments.folder), PROGRAMS.get(arguments.program, ANY)
    chosen = choose_edits(
        folder, arguments.judgements or [], arguments.apply_verdicts, arguments.protect
    )
    if chosen.edits.source.reader != "folder" and program == ANY:
        raise InputError(
            f"This run's tags came from {chosen.edits.source.path}, and apply changes only the "
            "keywords of photos. `tagvote export` writes the edited tags. To make them the "
            "photos' keywords instead, add --for and your program."
        )
    print(chosen.preview)
    with folder.claimed(), open_journal(folder, create=True) as journal:
        applying.tidy_up(journal)
        planned = plan(chosen.edits, program, True, journal.origins)
        applying.leave_out_unwritable(planned)
        coming = Tally.of(change.path for change in planned.changes)
        coming.skipped = planned.skipped
        if not coming:
            journal.end()
            print("No file needs a change." if not coming.skipped else "No file was changed.")
            coming.raise_if_incomplete()
            return
        print(f"This writes {coming} in {planned.root}.", program.before)
        if not arguments.yes and not _agrees(coming):
            print("Nothing was changed.")
            return
        done = applying.apply(planned, journal)
    print(f"Wrote {done}. `tagvote undo {folder.shown}` takes that back.")
    if done and program.reload:
        print(f"In {program.title}, {program.reload}")
    done.raise_if_incomplete()


def _agrees(coming: Tally) -> bool:
    if coming.skipped:
        print(f"These cannot be edited:\n{coming.skipped_lines()}")
    try:
        return input("Go on? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print(file=sys.stderr)
        raise InputError("Nobody answered, so nothing was changed. Add --yes to go on.") from None

"""`tagvote export`: show the edits, and write the edited tags into a new place."""

from argparse import Namespace
from pathlib import Path

from tagvote.edits import cleaned_table, sidecars
from tagvote.edits.choosing import choose_edits
from tagvote.edits.destination import check_destination, names_a_table
from tagvote.edits.identity import check_edited_photos
from tagvote.edits.journal import open_journal
from tagvote.edits.planning import Plan, plan
from tagvote.edits.programs import ANY, PROGRAMS, Program
from tagvote.pipeline.output_folder import OutputFolder


def main(arguments: Namespace) -> None:
    folder, out = OutputFolder(arguments.folder), arguments.out
    program = PROGRAMS.get(arguments.program, ANY)
    if out:
        check_destination(folder, out, arguments.program)
    chosen = choose_edits(
        folder, arguments.judgements or [], arguments.apply_verdicts, arguments.protect
    )
    print(chosen.preview)
    if not out:
        print("Nothing was written. Add --out cleaned.csv for a table, or --out FOLDER for XMP.")
        return
    with open_journal(folder) as journal:
        if names_a_table(out):
            check_edited_photos(chosen.edits, journal.origins)
            cleaned_table.write(out, chosen.edits)
            print(f"Wrote {out}. Your originals are unchanged.")
        else:
            _write_keywords(out, plan(chosen.edits, program, False, journal.origins), program)


def _write_keywords(out: Path, planned: Plan, program: Program) -> None:
    written = sidecars.write(out, planned)
    if written:
        print(f"Wrote {written} into {out}. To apply them, copy them over those in {planned.root}.")
        if program.before:
            print(program.before)
        if program.reload:
            print(f"Then, in {program.title}, {program.reload}")
    elif not written.skipped:
        print("No photo needs a new sidecar, so nothing was written.")
    written.raise_if_incomplete()

"""`tagvote export`: show the edits, and write the edited tags into a new place."""

from argparse import Namespace
from pathlib import Path

from tagvote.collection.source import Source
from tagvote.edits import cleaned_table, sidecars, training_sets
from tagvote.edits.choosing import choose_edits
from tagvote.edits.destination import check_destination, names_a_table
from tagvote.edits.journal import open_journal
from tagvote.edits.new_folder import require_outside
from tagvote.edits.planning import Plan, plan
from tagvote.edits.programs import ANY, PROGRAMS, Program
from tagvote.edits.tally import Tally
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.readers.registry import READERS


def main(arguments: Namespace) -> None:
    folder, out = OutputFolder(arguments.folder), arguments.out
    program = PROGRAMS.get(arguments.program, ANY)
    is_a_set = False
    if out:
        source = Source(**folder.record().attrs["source"])
        is_a_set = training_sets.writes(source, out, arguments.program)
        check_destination(folder, out, arguments.program, is_a_set)
    chosen = choose_edits(
        folder, arguments.judgements or [], arguments.apply_verdicts, arguments.protect
    )
    print(chosen.preview)
    if not out:
        own_form = READERS[chosen.edits.source.reader].writer
        what = "the set in its own form" if own_form else "XMP"
        print(
            f"Nothing was written. Add --out cleaned.csv for a table, or --out FOLDER for {what}."
        )
        return
    with open_journal(folder) as journal:
        if is_a_set:
            print(training_sets.write(out, chosen.edits, journal.origins))
        elif names_a_table(out):
            cleaned_table.write(out, chosen.edits, journal.origins)
            print(f"Wrote {out}. Your originals are unchanged.")
            if not READERS[chosen.edits.source.reader].is_table:
                print(
                    "It has the tags as the last run read them. `tagvote update` reads them anew."
                )
        else:
            planned = plan(chosen.edits, program, False, journal.origins)
            if Tally.of(change.path for change in planned.changes).photos:
                require_outside(out, chosen.edits.source)  # the copies would be photos of their own
            _write_keywords(out, planned, program)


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

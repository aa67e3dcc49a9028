"""`tagvote export`: show the edits, and write the edited tags into a new place."""

from argparse import Namespace

from tagvote.edits import cleaned_table, sidecars
from tagvote.edits.choosing import choose_edits
from tagvote.edits.destination import check_destination, names_a_table
from tagvote.pipeline.output_folder import OutputFolder


def main(arguments: Namespace) -> None:
    folder, out = OutputFolder(arguments.folder), arguments.out
    if out:
        check_destination(folder, out)
    chosen = choose_edits(
        folder, arguments.judgements or [], arguments.apply_verdicts, arguments.protect
    )
    print(chosen.preview)
    if not out:
        print("Nothing was written. Add --out cleaned.csv for a table, or --out FOLDER for XMP.")
    elif names_a_table(out):
        cleaned_table.write(out, chosen.edits)
        print(f"Wrote {out}. Your originals are unchanged.")
    elif count := sidecars.write(out, chosen.edits):
        print(f"Wrote {count:,} sidecars into {out}. To apply them, copy them beside the photos.")
    else:
        print("No photo needs a new sidecar, so nothing was written.")

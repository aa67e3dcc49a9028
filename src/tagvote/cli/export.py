"""`tagvote export`: show which tags would go, and write the rest into a new place."""

from argparse import Namespace

import pandas as pd

from tagvote.collection.source import Source
from tagvote.edits import cleaned_table, sidecars
from tagvote.edits.destination import check_destination, names_a_table
from tagvote.edits.removals import choose_removals
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.verdicts.names import Reason, Verdict

_TAGS_SHOWN = 20
_PHOTOS_SHOWN = 3


def main(arguments: Namespace) -> None:
    folder, out = OutputFolder(arguments.folder), arguments.out
    record = folder.record()
    if out:
        check_destination(folder, out)
    tags = choose_removals(
        record,
        arguments.judgements or [],
        arguments.apply_verdicts,
        arguments.protect,
        folder.protected(),
    )
    print(preview(tags))
    source = Source(**record.attrs["source"])
    if not out:
        print("Nothing was written. Add --out cleaned.csv for a table, or --out FOLDER for XMP.")
    elif names_a_table(out):
        cleaned_table.write(out, source, tags, record.attrs["has_embeddings"])
        print(f"Wrote {out}. Your originals are unchanged.")
    elif count := sidecars.write(out, source, tags):
        print(f"Wrote {count:,} sidecars into {out}. To apply them, copy them beside the photos.")
    else:
        print("No photo needs a new sidecar, so nothing was written.")


def preview(tags: pd.DataFrame) -> str:
    removed, spared = tags[tags["removed"]], tags[tags["protected"] != ""]
    by_people = int((removed["reason"] == Reason.JUDGED_WRONG).sum())
    lines = [
        f"Tags to remove: {len(removed):,} of {(tags['tag'] != '').sum():,}, from "
        f"{removed['image'].nunique():,} photos ({by_people:,} marked wrong by a person, "
        f"{len(removed) - by_people:,} by verdict).",
        *_by_tag(removed),
    ]
    for why, kept in spared.groupby("protected"):
        lines += [f"Protected as {why}: {len(kept):,}.", *_by_tag(kept)]
    if unapplied := int(((tags["verdict"] == Verdict.REMOVE) & ~tags["removed"]).sum()) - len(
        spared
    ):
        lines.append(f"Kept, without --apply-verdicts: {unapplied:,} with the verdict `remove`.")
    return "\n".join(lines)


def _by_tag(tags: pd.DataFrame) -> list[str]:
    """A line for each of the most frequent tags."""
    sizes = tags.groupby("tag").size()
    lines = []
    for tag, size in sizes.sort_values(ascending=False, kind="stable").head(_TAGS_SHOWN).items():
        uses = tags[tags["tag"] == tag]
        photos = ", ".join(uses["image"].head(_PHOTOS_SHOWN)) + ", ..." * (size > _PHOTOS_SHOWN)
        lines.append(f"{size:>8,}  {uses['spelling'].iloc[0]}: {photos}")
    more = len(sizes) - len(lines)
    return lines + [f"{'':8}  ... and {more:,} other tags"] * bool(more)

"""The edits in a few lines, for a person to check before anything is written."""

import pandas as pd

from tagvote.verdicts.names import Reason, Verdict

_TAGS_SHOWN = 20
_PHOTOS_SHOWN = 3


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

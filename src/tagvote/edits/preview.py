"""The edits in a few lines, for a person to check before anything is written."""

import pandas as pd

from tagvote.edits.edit_list import Action
from tagvote.verdicts.names import Verdict

_TAGS_SHOWN = 20
_PHOTOS_SHOWN = 3
_HEADINGS = {
    Action.ADD: "Tags to add",
    Action.MOVE: "Photos to move to another class",
    Action.RENAME: "Tags to rename or merge",
}


def preview(tags: pd.DataFrame, edits: pd.DataFrame) -> str:
    """`tags` is as `choose_removals` gives it, and `edits` has a row for each."""
    removed, spared = edits[edits["action"] == Action.REMOVE], tags[tags["protected"] != ""]
    by_people, photos = int(removed["by_person"].sum()), removed["image"].nunique()
    lines = [
        f"Tags to remove: {len(removed):,} of {(tags['tag'] != '').sum():,}, from "
        f"{photos:,} {'photo' if photos == 1 else 'photos'} "
        f"({by_people:,} marked wrong by a person, {len(removed) - by_people:,} by verdict).",
        *_listed(removed["old"], removed["image"]),
    ]
    for action, heading in _HEADINGS.items():
        if len(some := edits[edits["action"] == action]):
            what = some["new"] if action == Action.ADD else some["old"] + " -> " + some["new"]
            lines += [f"{heading}: {len(some):,}.", *_listed(what, some["image"])]
    for why, kept in spared.groupby("protected"):
        lines += [f"Protected as {why}: {len(kept):,}.", *_listed(kept["spelling"], kept["image"])]
    unapplied = (tags["verdict"] == Verdict.REMOVE) & ~tags["removed"] & (tags["protected"] == "")
    if count := unapplied.sum():
        lines.append(f"Kept, without --apply-verdicts: {count:,} with the verdict `remove`.")
    return "\n".join(lines)


def _listed(what: pd.Series, images: pd.Series) -> list[str]:
    """A line for each of the most frequent."""
    sizes = what.groupby(what).size().sort_values(ascending=False, kind="stable")
    lines = []
    for text, size in sizes.head(_TAGS_SHOWN).items():
        photos = ", ".join(images[what == text].head(_PHOTOS_SHOWN))
        lines.append(f"{size:>8,}  {text}: {photos}{', ...' * (size > _PHOTOS_SHOWN)}")
    more = len(sizes) - len(lines)
    return lines + [f"{'':8}  ... and {more:,} other tags"] * bool(more)

"""A plan in a few lines, for a person to check before anything is written."""

import pandas as pd

from tagvote.collection.edits import Action, Asker
from tagvote.edits.plan import Plan
from tagvote.readers.registry import READERS

_TAGS_SHOWN = 20
_PHOTOS_SHOWN = 3
_HEADINGS = {
    Action.ADD: "Tags to add",
    Action.MOVE: "Photos to move to another class",
    Action.RENAME: "Tags to rename or merge",
    Action.LEAVE_OUT: "Photos to leave out",
}


def by_word(edits: pd.DataFrame) -> pd.DataFrame:
    """Of `Plan.table`: `action`, `what`, and the `images` of each, the most frequent first."""
    changed = (edits["old"] + " -> " + edits["new"]).where(edits["new"] != "", edits["old"])
    what = changed.where(edits["old"] != "", edits["new"])
    return _grouped(edits.assign(what=what), ["action", "what"])


def preview(plan: Plan) -> str:
    edits, removals = plan.table("pending"), plan.removals
    removed, words = edits[edits["action"] == Action.REMOVE], by_word(edits)
    by_verdict, photos = int((removed["by"] == Asker.VERDICT).sum()), removed["image"].nunique()
    lines = [
        f"Tags to remove: {len(removed):,} of {len(plan.results.tags):,}, from "
        f"{photos:,} {'photo' if photos == 1 else 'photos'} "
        f"({len(removed) - by_verdict:,} marked wrong by a person, {by_verdict:,} by verdict)."
    ]
    headings, why_kept = _HEADINGS, "Kept, without --apply-verdicts"
    if plan.results.about.get("boxes"):
        lines = [f"Boxes to delete: {len(removed):,} of {len(plan.results.tags):,}."]
        headings = _HEADINGS | {Action.MOVE: "Boxes to give another class"}
        why_kept = "Kept, as only a mark changes a box"
    elif photos and plan.results.has_classes and READERS[plan.results.source.reader].needs_label:
        lines[0] += " A photo without a label leaves the set."
    lines += _listed(words[words["action"] == Action.REMOVE])
    for action, heading in headings.items():
        if count := (edits["action"] == action).sum():
            lines += [f"{heading}: {count:,}.", *_listed(words[words["action"] == action])]
    for why, kept in removals.protected.groupby("why"):
        kept = kept.assign(
            what=kept["spelling"], image=kept["row"].map(plan.results.photos["image"])
        )
        lines += [f"Protected as {why}: {len(kept):,}.", *_listed(_grouped(kept, ["what"]))]
    if removals.unapplied:
        lines.append(f"{why_kept}: {removals.unapplied:,} with the verdict `remove`.")
    if written := len(plan.table("written")):
        lines.append(f"Written already: {written:,}.")
    return "\n".join(lines)


def _grouped(edits: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    groups = edits.groupby(keys, as_index=False).agg(images=("image", list))
    return groups.sort_values("images", key=lambda own: -own.map(len), kind="stable")


def _listed(words: pd.DataFrame) -> list[str]:
    lines = [
        f"{len(images):>8,}  {what}: {', '.join(images[:_PHOTOS_SHOWN])}"
        + ", ..." * (len(images) > _PHOTOS_SHOWN)
        for what, images in words[["what", "images"]].head(_TAGS_SHOWN).to_numpy()
    ]
    more = len(words) - len(lines)
    return lines + [f"{'':8}  ... and {more:,} other tags"] * bool(more)

"""From an output folder's marks and verdicts to its list of edits."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tagvote.collection.marks import NO_DECISIONS, Decisions, Topic, announced, decide
from tagvote.collection.tags import normalize_all
from tagvote.edits.edit_list import Action, Edit, Edits
from tagvote.edits.preview import preview
from tagvote.edits.removals import choose_removals
from tagvote.edits.renames import Renames
from tagvote.formats.judgements import read_answers
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.review.ledger import Ledger
from tagvote.review.live import grounds_of
from tagvote.verdicts.marks import reasons_of_marks, verdicts_for
from tagvote.verdicts.names import Reason


@dataclass(frozen=True)
class Chosen:
    edits: Edits
    preview: str  # for a person to check before anything is written


def choose_edits(
    folder: OutputFolder, judgements: Sequence[Path], apply_verdicts: bool, protect: Sequence[str]
) -> Chosen:
    """The `judgements` overrule all other marks."""
    record = folder.record()
    tags, decisions = _as_marked(folder, record, judgements)
    kept_list = [*folder.protected(), *decisions.protected]
    tags = choose_removals(tags, apply_verdicts, protect, kept_list)
    renames = Renames(decisions, spared=set(tags["tag"][tags["listed"]]))
    table = _edit_table(tags, decisions, renames)
    by_image: dict[str, list[Edit]] = {}
    for image, action, *rest in table[["image", "action", "old", "new", "by_person"]].to_numpy():
        by_image.setdefault(image, []).append(Edit(Action(action), *rest))
    return Chosen(Edits(record, by_image, renames.edits()), preview(tags, table))


def _as_marked(
    folder: OutputFolder, record: pd.DataFrame, judgements: Sequence[Path]
) -> tuple[pd.DataFrame, Decisions]:
    """The record with the verdicts that the review page shows, and all that people decided."""
    tags, ledger, decisions = record.copy(), Ledger(folder.path), NO_DECISIONS
    photos = record.drop_duplicates("row")
    if grounds := grounds_of(folder, record):
        photos, decisions = grounds.photos, grounds.decisions(ledger)
        if len(ledger):
            verdicts = grounds.verdicts(decisions, folder.protected())[0]
            for name in ("verdict", "reason"):
                tags.loc[tags["tag"] != "", name] = verdicts[name].array
    given = decide(read_answers(judgements), photos)
    decisions, marks = announced(decisions.overruled_by(given), record), given.on(record)
    reasons = reasons_of_marks(marks)
    tags.loc[marks["pair"], "reason"] = reasons
    tags.loc[marks["pair"], "verdict"] = verdicts_for(reasons).to_numpy()
    return tags, decisions


def _edit_table(tags: pd.DataFrame, decisions: Decisions, renames: Renames) -> pd.DataFrame:
    """`row`, `image`, `action`, `old`, `new` and `by_person`, by row."""
    gone = tags[tags["removed"]].merge(decisions.table[["row", "tag", "to"]], how="left")
    kept = tags[~tags["removed"] & (tags["tag"] != "")]
    kept = kept.assign(
        action=Action.RENAME, old=kept["spelling"], new=renames.final(kept["spelling"])
    )
    joining = _joining_wrong_tags(kept, gone)
    gone, kept = pd.concat([gone, joining], ignore_index=True), kept.drop(joining.index)
    classes = renames.final(gone["to"].fillna("").astype("str"))
    removals = gone.assign(
        action=(classes != "").map({True: Action.MOVE, False: Action.REMOVE}),
        old=gone["spelling"],
        new=classes,
        by_person=gone["reason"] == Reason.JUDGED_WRONG,
    )
    wanted = decisions.accepted(Topic.SUGGESTION)
    wanted = wanted[["row"]].assign(
        action=Action.ADD, old="", new=renames.final(wanted["spelling"])
    )
    wanted = wanted.assign(tag=normalize_all(wanted["new"])).drop_duplicates(["row", "tag"])
    near = kept[kept["row"].isin(wanted["row"])]
    present = pd.MultiIndex.from_arrays([near["row"], normalize_all(near["new"])])
    additions = wanted[~pd.MultiIndex.from_frame(wanted[["row", "tag"]]).isin(present)]
    additions = additions.merge(tags[["row", "image"]].drop_duplicates("row"))
    by_people = [
        part.assign(by_person=True) for part in (kept[kept["old"] != kept["new"]], additions)
    ]
    columns = ["row", "image", "action", "old", "new", "by_person"]
    table = pd.concat([part[columns].astype(object) for part in (removals, *by_people)])
    return table.sort_values("row", kind="stable", ignore_index=True)


def _joining_wrong_tags(kept: pd.DataFrame, gone: pd.DataFrame) -> pd.DataFrame:
    """Where a person says that dog is wrong, dogs goes too, or its merge would bring dog back."""
    wrong = gone[gone["reason"] == Reason.JUDGED_WRONG].set_index(["row", "tag"])
    merged = kept[(kept["old"] != kept["new"]) & (kept["reason"] != Reason.JUDGED_RIGHT)]
    becoming = merged[["row", "spelling", "image"]].assign(tag=normalize_all(merged["new"]))
    return becoming.join(wrong[["reason", "to"]], on=["row", "tag"], how="inner")

"""From an output folder's marks and verdicts to its list of edits."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tagvote.edits.edit_list import Action, Edit, Edits
from tagvote.edits.preview import preview
from tagvote.edits.removals import choose_removals
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.verdicts.names import Reason


@dataclass(frozen=True)
class Chosen:
    edits: Edits
    preview: str  # for a person to check before anything is written


def choose_edits(
    folder: OutputFolder, judgements: Sequence[Path], apply_verdicts: bool, protect: Sequence[str]
) -> Chosen:
    record = folder.record()
    tags = choose_removals(record, judgements, apply_verdicts, protect, folder.protected())
    by_image: dict[str, list[Edit]] = {}
    for image, spelling, reason in tags.loc[
        tags["removed"], ["image", "spelling", "reason"]
    ].to_numpy():
        edit = Edit(Action.REMOVE, spelling, "", reason == Reason.JUDGED_WRONG)
        by_image.setdefault(image, []).append(edit)
    return Chosen(Edits(record, by_image), preview(tags))

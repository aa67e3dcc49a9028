"""Exporting the changed sidecars and photos into a new folder that mirrors the photos' own."""

import tempfile
from contextlib import closing
from pathlib import Path

from tagvote.edits.planning import Plan, below
from tagvote.edits.staging import staged
from tagvote.edits.tally import Tally


def write(out: Path, plan: Plan) -> Tally:
    out, tally = out.resolve(), Tally(dict(plan.skipped))
    out.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix=".partial-", dir=out.parent) as scratch,
        closing(staged(plan, Path(scratch))) as batches,
    ):
        whole = Path(scratch, "whole")
        for batch in batches:
            tally.skipped |= batch.failed
            for file in (file for own in batch.ready.values() for file in own):
                target = whole / below(plan.root, file.change.path)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(file.new_bytes())
                tally.count(target)
        if tally and out.exists():  # an empty folder, in which a shell may stand
            for entry in whole.iterdir():
                entry.rename(out / entry.name)
        elif tally:
            whole.rename(out)
    return tally

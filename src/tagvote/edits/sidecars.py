"""Exporting the changed sidecars and photos into a new folder that mirrors the photos' own."""

import tempfile
from pathlib import Path

from tagvote.edits.planning import Plan, below
from tagvote.edits.staging import Ready, stage
from tagvote.edits.tally import Tally


def write(out: Path, plan: Plan) -> Tally:
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=out.parent) as scratch:
        whole = Path(scratch, "whole")

        def place(ready: Ready, tally: Tally) -> None:
            for file in (file for own in ready.values() for file in own):
                target = whole / below(plan.root, file.change.path)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(file.new)
                tally.count(target)

        tally = stage(plan, Path(scratch), place)
        if tally and out.exists():  # an empty folder, in which a shell may stand
            for entry in whole.iterdir():
                entry.rename(out / entry.name)
        elif tally:
            whole.rename(out)
    return tally

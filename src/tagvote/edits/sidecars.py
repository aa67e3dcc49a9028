"""Exporting the changed sidecars and photos into a new folder that mirrors the photos' own."""

import os
from pathlib import Path

from tagvote.edits.new_folder import new_folder, within
from tagvote.edits.planning import Plan, below
from tagvote.edits.staging import Ready, stage
from tagvote.edits.tally import Tally


def write(out: Path, plan: Plan) -> Tally:
    with new_folder(out) as folder:

        def place(ready: Ready, tally: Tally) -> None:
            for file in (file for own in ready.values() for file in own):
                (path := within(folder, below(plan.root, file.change.path))).write_bytes(file.new)
                if file.modified:
                    os.utime(path, ns=(file.modified, file.modified))
                tally.count(file.change.path)

        return stage(plan, place)

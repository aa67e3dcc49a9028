"""`tagvote reproduce`: the papers' workflow, in the current folder."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from platformdirs import user_cache_path

from tagvote.formats.cache_folder import can_write

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow. An editable install finds it in the checkout.
_WORKFLOW = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]


def main(arguments: Namespace) -> None:
    if not can_write(user_cache_path("snakemake")):  # without which it does not start
        os.environ["XDG_CACHE_HOME"] = str(Path(".snakemake/cache").resolve())
    # The last --cores counts, so the user's own replaces this one.
    ours = ["--cores", "all", "--snakefile", str(_WORKFLOW / "Snakefile")]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *ours, *arguments.snakemake])

"""`tagvote reproduce`: the papers' workflow, in the current folder."""

import os
import sys
from argparse import Namespace

from tagvote.cli.launch import WORKFLOW


def main(arguments: Namespace) -> None:
    # The last --cores counts, so the user's own replaces this one.
    ours = ["--cores", "all", "--snakefile", str(WORKFLOW / "Snakefile")]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *ours, *arguments.snakemake])

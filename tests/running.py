"""Running the real workflow in a folder of its own."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def command(*arguments, root=ROOT, cores=2):
    snakefile = ["--snakefile", str(root / "Snakefile"), "--cores", str(cores)]
    return [sys.executable, "-m", "snakemake", *snakefile, *map(str, arguments)]


def snakemake(folder, *arguments, succeeds=True, **options):
    """What it printed."""
    Path(folder).mkdir(exist_ok=True)
    ended = subprocess.run(
        command(*arguments, **options), cwd=folder, capture_output=True, text=True
    )
    printed = ended.stdout + ended.stderr
    assert (ended.returncode == 0) == succeeds, printed[-4000:]
    return printed


def rules_in(printed):
    return set(re.findall(r"^ *(?:local)?rule (\w+):", printed, re.MULTILINE))

"""Naming a full disk as the cause, which Snakemake's own writes bury in tracebacks."""

import errno
import sys
import tempfile
from pathlib import Path

from tagvote.workflow.job import ERROR_PREFIX

_PROBE_BYTES = 2**16


def lack_of_space(folder: Path) -> str | None:
    """What to tell the user if nothing more fits. Only a write shows a quota."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_PROBE_BYTES))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return (
                f"There is no room left in {folder}: {error.strerror}. Free some space and run "
                "the same command: finished steps are kept."
            )
    return None


def report_lack_of_space(folder: Path) -> None:
    if message := lack_of_space(folder):
        print(ERROR_PREFIX + message, file=sys.stderr)

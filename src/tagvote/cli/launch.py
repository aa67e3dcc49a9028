"""Running the workflow for a collection's owner: bars and plain errors in place of its log."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from tagvote.cli.bars import Bars
from tagvote.errors import InputError
from tagvote.workflow.disk import lack_of_space
from tagvote.workflow.job import ERROR_PREFIX, NOTICE_PREFIX

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow. An editable install finds it in the checkout.
WORKFLOW = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
_POLL_SECONDS = 0.2


def run_workflow(work: Path, arguments: Sequence[str]) -> None:
    """The caller holds the folder's lock, which unlike Snakemake's own cannot outlive a kill."""
    log = work / "snakemake.log"
    command = [sys.executable, "-P", "-m", "tagvote.cli.tethered", *arguments]
    command += ["--snakefile", str(WORKFLOW / "Snakefile"), "--nolock", "--profile", "none"]
    with (
        log.open("wb") as output,
        subprocess.Popen(
            command,
            cwd=work,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
        closing(Bars(work)) as bars,
    ):
        try:
            for lines in _follow(log, process):
                for line in lines:
                    if line.startswith(ERROR_PREFIX):
                        raise InputError(line.removeprefix(ERROR_PREFIX))
                    if line.startswith(NOTICE_PREFIX):
                        bars.say(f"Note: {line.removeprefix(NOTICE_PREFIX)}")
                    bars.read(line)
                bars.draw()
        finally:
            if process.poll() is None:  # every job writes atomically, so none need be waited for
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise InputError(
            lack_of_space(work)  # which kept the cause out of the log
            or f"The work stopped{bars.failure()}. If memory ran out, try fewer --cores. The same "
            f"command goes on from there. The details are in {log}."
        )


def _follow(log: Path, process: subprocess.Popen[bytes]) -> Iterator[list[str]]:
    """The lines that were finished since the last look, until the process has ended."""
    unfinished, running = b"", True
    with log.open("rb") as file:
        while running:
            time.sleep(_POLL_SECONDS)
            running = process.poll() is None
            *lines, unfinished = (unfinished + file.read()).split(b"\n")
            yield [line.decode(errors="replace") for line in lines]

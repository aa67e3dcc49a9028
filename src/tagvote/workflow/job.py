"""What every script does around its work: a log, and errors that a user can act on."""

import atexit
import errno
import gc
import logging
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tagvote.errors import InputError
from tagvote.parallel import one_blas_thread
from tagvote.progress import Listener, listener, listening

ERROR_PREFIX = "tagvote error: "
NOTICE_PREFIX = "tagvote notice: "

_log = logging.getLogger("tagvote")
_PROBE_BYTES = 2**16


class _LogWriter(Listener):
    def __init__(self) -> None:
        self._reported = 0.0

    def detail(self, text: str) -> None:
        _log.info("%s", text)

    def notice(self, text: str) -> None:
        _log.warning("%s", text)
        print(NOTICE_PREFIX + text, file=sys.stderr)

    def advance(self, done: int, total: int) -> None:
        if done == total or time.monotonic() - self._reported > 1:
            _log.info("progress: %d/%d", done, total)
            self._reported = time.monotonic()


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Everything goes to the rule's log; notices and errors go to the terminal as well."""
    atexit.register(gc.freeze)  # the last collection of garbage is a quarter of a short job
    _log.setLevel(logging.INFO)
    _log.addHandler(logging.NullHandler())
    logging.raiseExceptions = False  # a full disk is reported once, below
    try:
        _log.addHandler(logging.FileHandler(snakemake.log[0], "w", "utf-8", errors="replace"))
        with one_blas_thread, listening(_LogWriter()):
            yield
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(
            f"The step {snakemake.rule} could not read or write a file: {error}. Mend that (free "
            "some space, if the disk is full) and run the same command: finished steps are kept."
        )
    except Exception:
        _log.exception("The step failed.")
        raise


def _fail(message: str) -> None:
    _log.error(ERROR_PREFIX + "%s", message)
    sys.exit(ERROR_PREFIX + message)


def notice_few_voters(k: int, voters: int) -> None:
    if k > voters:
        listener().notice(f"k={k} is lowered to the {voters} voters that the owner rules leave.")


def report_lack_of_space(folder: Path) -> None:
    """Snakemake's own writes bury a full disk in tracebacks. Only a write shows a quota."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_PROBE_BYTES))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            print(
                f"{ERROR_PREFIX}There is no room left in {folder}: {error.strerror}. Free some "
                "space and run the same command: finished steps are kept.",
                file=sys.stderr,
            )

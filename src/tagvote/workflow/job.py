"""What every script does around its work: a log, and errors that a user can act on."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from tagvote.errors import InputError

ERROR_PREFIX = "tagvote error: "
NOTICE_PREFIX = "tagvote notice: "


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Everything goes to the rule's log; notices and errors go to the terminal as well."""
    logger = logging.getLogger("tagvote")
    logger.setLevel(logging.INFO)
    logging.raiseExceptions = False  # a full disk is reported once, below
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    terminal.setFormatter(logging.Formatter(NOTICE_PREFIX + "%(message)s"))
    terminal.addFilter(lambda record: record.levelno == logging.WARNING)
    logger.addHandler(terminal)
    try:
        logger.addHandler(logging.FileHandler(snakemake.log[0], "w", "utf-8", errors="replace"))
        # One BLAS thread everywhere, so that --cores cannot change the order of any sum.
        with threadpool_limits(1, user_api="blas"):
            yield
    except InputError as error:
        _fail(logger, str(error))
    except OSError as error:
        _fail(
            logger,
            f"The step {snakemake.rule} could not read or write a file: {error}. Mend that (free "
            "some space, if the disk is full) and run the same command: finished steps are kept.",
        )
    except Exception:
        logger.exception("The step failed.")
        raise


def _fail(logger: logging.Logger, message: str) -> None:
    logger.error(ERROR_PREFIX + "%s", message)
    sys.exit(ERROR_PREFIX + message)

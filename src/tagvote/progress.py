"""Progress as plain lines in a job's log, which people can follow and the command draws as bars."""

import logging
import re
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
PROGRESS_LINE = re.compile(r"progress: (\d+)/(\d+)")
_log = logging.getLogger("tagvote")


def with_progress(items: Iterable[Item], total: int) -> Iterator[Item]:
    reported = 0.0
    for done, item in enumerate(items, 1):
        yield item
        if done == total or time.monotonic() - reported > 1:
            _log.info("progress: %d/%d", done, total)
            reported = time.monotonic()

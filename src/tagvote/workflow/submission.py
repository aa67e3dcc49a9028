"""Keeping track of cluster jobs that outlive the Snakemake that submitted them."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def record_jobs_at_submission(persistence: Any) -> None:
    """Have Snakemake note a job's params when it submits the job, as well as when it sees it end.

    Otherwise a job that ends after Snakemake was killed leaves outputs that no change of settings
    or code would rerun. They stay marked as incomplete until the job itself has finished.
    """
    mark_incomplete = persistence.started

    def started(job: Any, external_jobid: str | None = None) -> None:
        with ThreadPoolExecutor(1) as thread:  # the caller may be inside an event loop
            thread.submit(asyncio.run, persistence.finished(job)).result()
        mark_incomplete(job, external_jobid)

    persistence.started = started

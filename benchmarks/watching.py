"""Running the workflow or any command, and watching what its processes use. Needs Linux."""

import json
import re
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import psutil
from measuring import CORES

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Run:
    """`scripts` has, by script, the `core_seconds` of all its jobs and the `peak_mb` of any."""

    seconds: float
    printed: str
    scripts: pd.DataFrame

    def asked_mb(self):
        """By rule, the most memory that a job asked for."""
        asked = defaultdict(int)
        for rule, job in re.findall(r"^(?:local)?rule (\w+):\n((?: .*\n)+)", self.printed, re.M):
            asked[rule] = max([asked[rule], *map(int, re.findall(r"mem_mb=(\d+)", job))])
        return asked


def run_workflow(folder, settings, *arguments):
    Path(folder, "settings.json").write_text(
        json.dumps({"collection": "table", "source": ".", **settings})
    )
    command = [sys.executable, "-m", "snakemake", "-s", SNAKEFILE, "--cores", str(CORES)]
    command += [*arguments, "--configfile", "settings.json"]
    log, jobs, start = Path(folder, "printed.txt"), {}, time.perf_counter()
    with log.open("w") as output:
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=output)
        while process.poll() is None:
            jobs |= running_jobs(process)
            time.sleep(POLL_SECONDS)
    if process.returncode:
        sys.exit(log.read_text())
    used = pd.DataFrame(jobs.values(), columns=["script", "core_seconds", "peak_mb"])
    scripts = used.groupby("script", sort=False).agg({"core_seconds": "sum", "peak_mb": "max"})
    return Run(time.perf_counter() - start, log.read_text(), scripts)


def usage_of(command, folder, environment):
    """CPU seconds, seconds, the largest process's peak MB, and the peak MB of all together."""
    # A process starts with its parent's peak, so a small parent stands between it and us.
    timed = ["time", "--format", "%U %S %e %M", "--output", "usage.txt", *command]
    log, together = Path(folder, "printed.txt"), 0
    with log.open("w") as output:
        process = psutil.Popen(
            timed, cwd=folder, env=environment, stdout=output, stderr=subprocess.STDOUT
        )
        while process.poll() is None:
            with suppress(psutil.Error):  # one may end at any moment
                now = sum(child.memory_info().rss for child in process.children(recursive=True))
                together = max(together, now / 2**20)
            time.sleep(POLL_SECONDS)
    if process.returncode:
        sys.exit(log.read_text())
    user, system, seconds, peak_kb = map(float, Path(folder, "usage.txt").read_text().split())
    return user + system, seconds, peak_kb / 1024, max(together, peak_kb / 1024)


def running_jobs(snakemake):
    """What each has used so far. The kernel keeps the peak, so only the last moment is missed."""
    jobs = {}
    for child in snakemake.children(recursive=True):
        with suppress(psutil.Error, OSError):  # it may end at any moment
            script = re.fullmatch(
                r".*python\S* \S*/scripts/\w+\.(\w+)\.py", " ".join(child.cmdline())
            )
            peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{child.pid}/status").read_text())
            if script and peak:
                jobs[child] = (script[1], sum(child.cpu_times()[:2]), int(peak[1]) / 1024)
    return jobs

"""A progress bar for each step, from Snakemake's log and the logs of its jobs."""

import re
import sys
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from tagvote.progress import PROGRESS_LINE

_STEPS = {
    "list_photos": "Reading tags",
    "inspect_photos": "Checking photos",
    "fetch_dinov2": "Fetching DINOv2",
    "fit_feature": "Learning the feature",
    "extract_features": "Describing photos",
    "search_neighbors": "Finding similar photos",
    "score_automatically": "Scoring tags",
    "give_verdicts": "Giving verdicts",
    "mine_pairs": "Finding reliable tags",
    "suggest_tags": "Suggesting tags",
    "make_thumbnails": "Making thumbnails",
    "write_owner_tables": "Writing tables",
    "write_review_page": "Writing the page",
}
_LOOK = "{desc:<23}{percentage:4.0f}% |{bar:30}| {elapsed}, {remaining} left"


class Bars:
    """Where there is no terminal, a line for each finished step takes the place of its bar."""

    def __init__(self, work: Path) -> None:
        self._work = work
        self._planned: dict[str, int] = {}
        self._finished: Counter[str] = Counter()
        self._running: dict[str, tuple[str, Path]] = {}  # job id -> its rule and log
        self._bars: dict[str, tqdm] = {}
        self._rule = self._log = self._failed = ""

    def read(self, line: str) -> None:
        if found := re.fullmatch(r"(\w+) +(\d+)", line):
            self._planned[found[1]] = int(found[2])
        elif found := re.fullmatch(r"(?:local)?rule (\w+):", line):
            self._rule = found[1]
        elif found := re.fullmatch(r" +log: (.+)", line):
            self._log = found[1]
        elif (found := re.fullmatch(r" +jobid: (\d+)", line)) and self._rule in _STEPS:
            self._running[found[1]] = self._rule, self._work / self._log
        elif found := re.match(r"Finished jobid: (\d+)", line):
            self._finish(found[1])
        elif found := re.match(r"Error in rule (\w+)", line):
            self._rule, self._failed = "", found[1]

    def draw(self) -> None:
        for rule in dict.fromkeys(rule for rule, _ in self._running.values()):
            if rule not in self._bars:
                self._bars[rule] = tqdm(
                    desc=_STEPS[rule],
                    total=self._planned.get(rule, 1),
                    bar_format=_LOOK,
                    leave=False,
                    disable=None,
                )
            logs = [log for other, log in self._running.values() if other == rule]
            self._bars[rule].n = self._finished[rule] + sum(map(_share_done, logs))
            self._bars[rule].refresh()

    def say(self, text: str) -> None:
        tqdm.write(text, sys.stderr)

    def failure(self) -> str:
        return f" in the step {self._failed}" if self._failed else ""

    def close(self) -> None:
        for bar in self._bars.values():
            bar.close()

    def _finish(self, job: str) -> None:
        if job not in self._running:
            return
        rule, _ = self._running.pop(job)
        self._finished[rule] += 1
        if self._finished[rule] == self._planned.get(rule, 1):
            if rule in self._bars:
                self._bars.pop(rule).close()
            self.say(f"{_STEPS[rule]:<23} done")


def _share_done(log: Path) -> float:
    try:
        reports = PROGRESS_LINE.findall(log.read_text(errors="replace"))
    except FileNotFoundError:  # the job is still starting
        return 0
    return int(reports[-1][0]) / int(reports[-1][1]) if reports else 0

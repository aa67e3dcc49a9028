"""What a figure or table is made from: the files that its rule declared, opened on first use."""

from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.collection.truth import GroundTruth
from tagvote.evaluation.estimates import Estimate, Estimates, Key, read_estimates
from tagvote.formats.files import read_json, write_json
from tagvote.formats.stage_files import read_collection, read_truth
from tagvote.papers.tables import save_table

MISSING = Estimate.exact(np.nan)


class Results:
    """`context` holds what the item knows of the run: its features, truths and values of k."""

    def __init__(
        self, files: dict[str, Sequence[str]], context: dict[str, Any], item: dict[str, Any]
    ) -> None:
        self.files, self.context, self._item = files, context, item
        self.features: list[str] = context["features"]
        self.truths: list[str] = context["truths"]
        self.about: dict[str, Any] = read_json(files["about"][0])
        self.remarks: list[str] = []  # what a figure has to say below itself

    @property
    def stamp(self) -> str:
        """Says on every output what data it is from."""
        text = stamp(self.context["collection"], self.about)
        if self._item["section"] == "kennedy" and not self.about["owners"]:
            text += "; the rule that owners differ could not be applied"
        if players := self.context.get("players"):
            text += f"; {players} players"
        return text

    @cached_property
    def collection(self) -> Collection:
        return read_collection(Path(self.files["collection"][0]).parent)

    @cached_property
    def truth(self) -> GroundTruth:
        return read_truth(Path(self.files["truth"][0]).parent)

    @cached_property
    def estimates(self) -> Estimates:
        groups = (paths for name, paths in self.files.items() if name.endswith("_estimates"))
        return read_estimates(dict.fromkeys(path for paths in groups for path in paths))

    def estimate(
        self, task: str, feature: str, method: str, k: int, truth: str, metric: str
    ) -> Estimate:
        return self.estimates.get(Key(task, feature, method, k, truth, metric), MISSING)

    def tuned(
        self, task: str, feature: str, method: str, truth: str, metric: str
    ) -> tuple[int, Estimate]:
        """The k at which the metric is highest, the lower on a tie, and its estimate there."""
        tried = self.at_each_k(task, feature, method, truth, metric)
        return max(tried.items(), key=lambda pair: pair[1].value, default=(0, MISSING))

    def at_each_k(
        self, task: str, feature: str, method: str, truth: str, metric: str
    ) -> dict[int, Estimate]:
        found = {k: self.estimate(task, feature, method, k, truth, metric) for k in self._ks}
        return {k: estimate for k, estimate in found.items() if np.isfinite(estimate.value)}

    @cached_property
    def _ks(self) -> list[int]:
        return sorted({key.k for key in self.estimates})

    def frame(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(self.files[name][0])

    def frames(self, name: str) -> dict[str, pd.DataFrame]:
        """A frame for each feature."""
        return {Path(path).stem: pd.read_parquet(path) for path in self.files[name]}


def make_item(
    name: str,
    item: dict[str, Any],
    context: dict[str, Any],
    inputs: dict[str, Sequence[str]],
    outputs: Sequence[str],
) -> None:
    """Draw a figure or write a table. The last of `outputs` is what the report reads."""
    results = Results(inputs, context, item)
    made = getattr(import_module(item["module"]), name)(results)
    if item["kind"] == "table":
        save_table(made, item["title"], results.stamp, *outputs)
        return
    from tagvote.papers.style import save_figure  # late, as a table needs no Matplotlib

    save_figure(made, results.stamp, outputs[:-1])
    write_json(outputs[-1], {"notes": results.remarks})


def stamp(collection: str, about: dict[str, Any]) -> str:
    return f"{collection} ({about['caveat']})" if about["caveat"] else collection

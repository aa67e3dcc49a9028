"""What a figure or table is made from: the files that its rule declared, opened on first use."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.collection.source import MODEL_LABELLED
from tagvote.collection.truth import JUDGED, GroundTruth
from tagvote.evaluation.estimates import UNMEASURED, Estimate, Estimates, Key, read_estimates
from tagvote.evaluation.names import YARDSTICKS
from tagvote.features.registry import label
from tagvote.formats.files import read_json, write_json
from tagvote.formats.stage_files import read_collection, read_truth
from tagvote.methods.registry import METHODS
from tagvote.papers.catalogue import ITEMS, Item, by_a_model
from tagvote.papers.tables import Row, save_table
from tagvote.progress import listener

Files = Mapping[str, Sequence[str]]


class WorkflowResults:
    """`context` holds what the item knows of the run: its features, truths and values of k."""

    def __init__(self, item: Item, files: Files, context: dict[str, Any]) -> None:
        self._item, self.context = item, context
        self.files = {name: files[name] for name in item.inputs}
        self.features: list[str] = context["features"]
        self.truths: list[str] = context["truths"]
        self.about: dict[str, Any] = read_json(files["about"][0])
        self.remarks: list[str] = []  # what a figure has to say below itself

    @property
    def stamp(self) -> str:
        """Says on every output what data it is from."""
        text = stamp(self.context["collection"], self.about)
        played = self.files.get("study_tags") or self.files.get("study_estimates")
        categories = self.files.get("categories", ())
        if self._item.section == "kennedy" and not self.about["owners"]:
            lack = "the rule that owners differ could not be applied"
            text += f"; {'tag lists stand in for owners' if played or categories else lack}"
        if played:
            text += f"; {self.context['players']} players"
        if by_a_model(categories):
            text += "; model-labelled categories"
        return text

    @property
    def query_truths(self) -> list[str]:
        """For retrieval. Most words that the models judged, such as cameras, are no query."""
        return [name for name in self.truths if name != MODEL_LABELLED]

    @property
    def protocol_truth(self) -> str:
        """For relevance and refinement: Lee judged every tag, and not only the concepts."""
        return next((t for t in (JUDGED, MODEL_LABELLED, *self.truths) if t in self.truths), "")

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
        return self.estimates.get(Key(task, feature, method, k, truth, metric), UNMEASURED)

    def tuned(
        self, task: str, feature: str, method: str, truth: str, metric: str
    ) -> tuple[int, Estimate]:
        """The k at which the metric is highest, the lower on a tie, and its estimate there."""
        tried = self.at_each_k(task, feature, method, truth, metric)
        return max(tried.items(), key=lambda pair: pair[1].value, default=(0, UNMEASURED))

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


def make_item(name: str, inputs: Files, context: dict[str, Any], outputs: Sequence[str]) -> None:
    """Draw a figure or write a table. The last of `outputs` is what the report reads."""
    item = ITEMS[name]
    results = WorkflowResults(item, inputs, context)
    made = getattr(import_module(item.module), name)(results)
    if item.kind == "table":
        save_table(made, item.title, results.stamp, *outputs)
        return
    from tagvote.papers.drawing import save_figure  # late, as a table needs no Matplotlib

    save_figure(made, results.stamp, outputs[:-1])
    write_json(outputs[-1], {"notes": results.remarks})


def item_checksum(shown: str, picture: str | None) -> str:
    """Of what the report's page shows of one item. The page carries it."""
    parts = (Path(path).read_bytes() for path in (shown, picture) if path)
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def remove_stale_report(outputs: Sequence[str]) -> None:
    """After one item was made alone. The page holds a copy of it, and claims that go with that."""
    first = Path(outputs[0])
    page = first.parents[1] / "index.html"
    checksum = item_checksum(outputs[-1], outputs[0] if first.suffix == ".png" else None)
    if page.exists() and checksum.encode() not in page.read_bytes():
        page.unlink(missing_ok=True)
        listener().notice(f"{page} had an older {first.stem}, and was removed. `all` remakes it.")


def stamp(collection: str, about: dict[str, Any]) -> str:
    return f"{collection} ({about['caveat']})" if about["caveat"] else collection


def entry(truth: str, feature: str, method: str) -> Row:
    """The start of a table's row."""
    return {"truth": truth, "feature": label(feature), "method": method_label(method)}


def method_label(name: str) -> str:
    return METHODS[name].label if name in METHODS else YARDSTICKS.get(name, name)

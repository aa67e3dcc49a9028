"""`evaluate`: how good any method's scores are, by the workflow's own metrics."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tagvote.api.arguments import as_cells, as_path
from tagvote.collection.tags import normalize_all
from tagvote.errors import InputError
from tagvote.evaluation.estimates import Bootstrap, Estimate
from tagvote.evaluation.metrics import JudgedTags
from tagvote.evaluation.own_scores import COLUMNS, OwnScores
from tagvote.evaluation.survey_tasks import survey_miap
from tagvote.formats.tabular.reading import header_key, parse_flags, place, read_text_columns

_REPLICATES = 1000
_METRICS = (
    *("caught", "noise_level", "auc", "auc_per_concept", "p_at_5", "p_at_10"),
    *("map", "ndcg", "ndcg_at_20", "mixed_photo_ap", "survey_miap"),
)


def evaluate(scores: Any, truth: Any) -> pd.DataFrame:
    """Measure scores against the truth, with 95% bootstrap intervals.

    Args:
        scores: a frame or a file with `image`, `tag` and `score`, as `score_tags` returns. Or a
            dict of those by name, to compare each with the first.
        truth: a frame or a file with `image`, `tag`, `relevant`, and perhaps `owner`. Only these
            pairs count, and each needs a score. List users' tags for Lee's metrics, or every
            photo with every concept for the survey's.

    Returns:
        `value`, `low` and `high`, indexed by `metric`. For a dict, by `method` and `metric`, and
        with the paired difference from the first as `gain`, `gain_low` and `gain_high`. Intervals
        resample tags, or owners for a mean over photos, and are NaN with fewer than five.

    >>> import pandas as pd, tagvote
    >>> truth = pd.DataFrame({"image": range(10), "tag": "dog", "relevant": [1] * 8 + [0] * 2})
    >>> scores = truth.assign(score=[9, 8, 7, 6, 5, 4, 3, 1, 2, 0])
    >>> float(tagvote.evaluate(scores, truth).loc["auc", "value"])
    0.9375
    """
    pairs = _truth(truth)
    photos, relevant = pairs["row"].to_numpy(), pairs["relevant"].to_numpy()
    owners, bootstrap = _owners(pairs), Bootstrap(_REPLICATES, 0)
    judged = JudgedTags("given", pairs, bootstrap, owners)

    def measure(given: Any, name: str) -> dict[str, Estimate]:
        rows, where = _rows(given, name, COLUMNS, ["task"])
        own = OwnScores(rows, name, where)
        if len(own.tasks) > 1:
            raise InputError(f"{name} holds the rows of several tasks. Give one task's rows alone.")
        found = own.of(pairs["image"].to_numpy(), pairs["tag"].to_numpy(), *own.tasks)
        measured = {metric: value for (_, metric), value in judged.measure(found).items()}
        measured["survey_miap"] = survey_miap(photos, found, relevant, owners, bootstrap)
        return {metric: measured[metric] for metric in _METRICS}

    def table(measured: dict[str, Estimate]) -> pd.DataFrame:
        rows = [(estimate.value, *estimate.interval) for estimate in measured.values()]
        return pd.DataFrame(rows, pd.Index(_METRICS, name="metric"), ["value", "low", "high"])

    if not isinstance(scores, Mapping):
        return table(measure(scores, "scores"))
    if not scores:
        raise InputError("scores is an empty dict. Give at least one table of scores.")
    each = {name: measure(given, f"scores[{name!r}]") for name, given in scores.items()}
    first, tables = next(iter(each.values())), {}
    for name, measured in each.items():
        gains = table({metric: measured[metric] - first[metric] for metric in _METRICS})
        gains = gains.set_axis(["gain", "gain_low", "gain_high"], axis=1)
        tables[name] = table(measured).join(gains)
    return pd.concat(tables, names=["method"])


def _truth(given: Any) -> pd.DataFrame:
    rows, where = _rows(given, "truth", ("image", "tag", "relevant"), ["owner"])
    rows = rows[rows["relevant"] != ""]
    rows = rows.assign(
        tag=normalize_all(rows["tag"]), relevant=parse_flags(where, rows["relevant"])
    )
    rows = rows.drop_duplicates(["image", "tag", "relevant"])
    if (again := rows.duplicated(["image", "tag"])).any():
        raise InputError(
            f"{where(again.idxmax())}: this image and tag were already judged the other way. "
            "Give one answer for each pair."
        )
    if rows.empty:
        raise InputError("truth judges no pair.")
    if rows["relevant"].nunique() == 1:
        raise InputError(
            "truth has one answer for all pairs, so any order would score the same. List the "
            "pairs that are relevant and those that are not."
        )
    return rows.assign(pair=np.arange(len(rows)), row=pd.factorize(rows["image"], sort=True)[0])


def _owners(pairs: pd.DataFrame) -> np.ndarray | None:
    if "owner" not in pairs or (pairs["owner"] == "").all():
        return None
    return pd.factorize(pairs.groupby("row")["owner"].max(), sort=True)[0]


def _rows(
    given: Any, name: str, required: Sequence[str], optional: Sequence[str] = ()
) -> tuple[pd.DataFrame, Callable[[object], str]]:
    """The columns as text, and how a message names a row."""
    if not isinstance(given, pd.DataFrame):
        path = as_path(f"{name}, unless it is a DataFrame,", given)
        return read_text_columns(path, required, optional), partial(place, path)
    table = given.rename(columns=lambda column: header_key(str(column)))
    for column in required:
        if list(table).count(column) != 1:
            raise InputError(f"{name} needs one column {column!r}, but has {list(given)!r:.200}.")
    present = [column for column in (*required, *optional) if column in table]
    rows = pd.DataFrame({column: as_cells(table[column]).str.strip() for column in present})
    return rows, lambda row: f"Row {row} of {name}"

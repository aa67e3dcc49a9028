"""A measured value with its bootstrap replicates, and tables of them.

All methods are measured on the same resamples, so the difference or ratio of two estimates has
a paired interval.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from tagvote.formats.files import StrPath, write_parquet

LEVEL = 0.95
FEWEST_CLUSTERS = 5  # resampling fewer feigns certainty, so they get no interval
_MOST_CLUSTERS = 5000


@dataclass(frozen=True)
class Estimate:
    """`values[0]` is from the data and the rest from resamples. A mean also keeps its `units`."""

    values: np.ndarray
    units: np.ndarray = field(default_factory=lambda: np.empty(0))

    @classmethod
    def exact(cls, value: float) -> Self:
        return cls(np.array([value], float))

    @property
    def value(self) -> float:
        return float(self.values[0])

    @property
    def interval(self) -> tuple[float, float]:
        replicates = self.values[1:][np.isfinite(self.values[1:])]
        if not len(replicates):
            return np.nan, np.nan
        low, high = np.quantile(replicates, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        return float(low), float(high)

    @property
    def error(self) -> float:
        """The standard error."""
        replicates = self.values[1:][np.isfinite(self.values[1:])]
        return float(replicates.std()) if len(replicates) else np.nan

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval is on that side of zero, else 0."""
        low, high = self.interval
        return int(low > 0) - int(high < 0)

    def columns(self, name: str) -> dict[str, float]:
        return dict(
            zip((name, f"{name}_low", f"{name}_high"), (self.value, *self.interval), strict=True)
        )

    def __sub__(self, other: "Estimate") -> "Estimate":
        paired = len(self.units) == len(other.units)
        return Estimate(
            self.values - other.values, self.units - other.units if paired else np.empty(0)
        )

    def __abs__(self) -> "Estimate":
        return Estimate(np.abs(self.values))

    def relative_to(self, scale: "Estimate") -> "Estimate":
        """As a share of `scale`. There is no interval unless that of `scale` excludes zero."""
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.values / np.abs(scale.values)
        values[~np.isfinite(values)] = np.nan
        if len(scale.values) > 1 and not scale.sign:
            values[1:] = np.nan
        return Estimate(values)

    def p_value(self) -> float:
        """The two-sided t-test that the units' mean is zero: on a difference, the paired test."""
        count = len(self.units)
        if count < 2:
            return np.nan
        mean, error = self.units.mean(), self.units.std(ddof=1) / np.sqrt(count)
        if error < 1e-12:
            return float(abs(mean) < 1e-12)
        return float(2 * special.stdtr(count - 1, -abs(mean / error)))


UNMEASURED = Estimate.exact(np.nan)


class Bootstrap:
    """Seeded resampling. Equally many units always get the same resamples."""

    def __init__(self, replicates: int, seed: int) -> None:
        self.seed = seed
        self._replicates = replicates
        self._counts: dict[int, np.ndarray] = {}

    def counts(self, units: int) -> np.ndarray:
        """How often each unit is in each resample, after a first row of ones for the data."""
        if units not in self._counts:
            rng = np.random.default_rng([self.seed, units])
            counts = np.ones((1 + self._replicates, units), np.uint8)
            for resample in counts[1:] if units else ():
                resample[:] = np.bincount(rng.integers(units, size=units), minlength=units)
            self._counts[units] = counts
        return self._counts[units]

    def mean(self, units: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
        units = np.asarray(units, float)
        return Estimate(self.ratio(units, np.ones(len(units)), clusters).values, units)

    def share(self, count: int, total: int) -> Estimate:
        """`count` of `total` units, resampled without holding them."""
        if not total:
            return UNMEASURED
        drawn = np.random.default_rng(self.seed).binomial(total, count / total, self._replicates)
        return Estimate(np.r_[count, drawn] / total)

    def ratio(
        self, above: ArrayLike, below: ArrayLike, clusters: ArrayLike | None = None
    ) -> Estimate:
        """The ratio of two sums over the same units. Those of one cluster are drawn together."""
        codes = cluster_codes(np.arange(np.size(above)) if clusters is None else clusters)
        parts = [np.bincount(codes, np.asarray(part, float)) for part in (above, below)]
        counts = self.counts(len(parts[0]))
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.divide(*(np.einsum("ij,j->i", counts, part, dtype=float) for part in parts))
        if np.count_nonzero(parts[1]) < FEWEST_CLUSTERS:
            values[1:] = np.nan
        return Estimate(values)


def cluster_codes(clusters: ArrayLike) -> np.ndarray:
    """Numbered from 0. Very many are pooled, which bounds memory and keeps them independent."""
    return np.unique(np.asarray(clusters), return_inverse=True)[1] % _MOST_CLUSTERS


class Key(NamedTuple):
    """What was measured. `feature` is "none" and `k` is 0 where they do not apply."""

    task: str
    feature: str
    method: str
    k: int
    truth: str
    metric: str


Estimates = dict[Key, Estimate]


def write_estimates(path: StrPath, estimates: Estimates) -> None:
    rows = [(*key, estimate.values, estimate.units) for key, estimate in estimates.items()]
    write_parquet(path, pd.DataFrame(rows, columns=[*Key._fields, "values", "units"]))


def read_estimates(paths: Iterable[str]) -> Estimates:
    rows = (row for path in paths for row in pd.read_parquet(path).to_numpy())
    return {Key(*key): Estimate(values, units) for *key, values, units in rows}


def metrics_table(estimates: Estimates) -> pd.DataFrame:
    rows = [(*key, estimates[key].value, *estimates[key].interval) for key in sorted(estimates)]
    return pd.DataFrame(rows, columns=[*Key._fields, "value", "low", "high"])

"""A collection at a glance: its noise by class and split, its confusions, leaks and outliers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.tags import usual_spellings
from tagvote.verdicts.deciding import Decision
from tagvote.verdicts.names import BY_PEOPLE, Reason, Verdict
from tagvote.verdicts.outliers import FEWEST_PHOTOS

FORMAT = 1
_MOST_CLASSES = 1000


@dataclass(frozen=True)
class Overview:
    """The `decision` has a row for each of the `tags`."""

    photos: pd.DataFrame
    tags: pd.DataFrame
    decision: Decision

    @property
    def decided(self) -> pd.DataFrame:
        return self.decision.table

    def noise(self, by: str) -> pd.DataFrame:
        """For each `tag`, `split`, or "" for all: its `labels`, their verdicts, and `wrong`, the
        mean chance of those that have one. That is NaN if it would only repeat an assumption.
        """
        if by == "split" and by not in self.photos:
            return self.noise("")[:0]
        groups = pd.Series("", self.tags.index)
        if by == "tag":
            groups = self.tags["tag"].map(self._spellings)
        elif by:
            groups[:] = self.photos[by].to_numpy()[self.tags["row"]]
        verdicts = {name.value: self.decided["verdict"] == name for name in Verdict}
        counts = pd.DataFrame({"labels": 1, **verdicts}).groupby(groups).sum()
        wrong = self.decided["p_wrong"].groupby(groups).mean()
        return counts.assign(wrong=np.nan if self.decision.rate_is_assumed else wrong)

    @cached_property
    def confusions(self) -> pd.DataFrame:
        """`given`, `proposed` and `count` of the doubts that nobody has judged, the most first."""
        doubts = self.decided[
            (self.decided["proposed"] >= 0) & ~self.decided["reason"].isin(BY_PEOPLE)
        ]
        pairs = pd.DataFrame(
            {
                "given": self.tags["tag"][doubts.index].map(self._spellings),
                "proposed": self._spellings.array.take(doubts["proposed"].to_numpy(int)),
            }
        )
        counts = pairs.groupby(["given", "proposed"]).size()
        return counts.sort_values(ascending=False, kind="stable").reset_index(name="count")

    def matrix(self, most: int) -> pd.DataFrame:
        """Given × proposed, of the classes in the commonest confusions."""
        given, proposed = (
            sorted(self.confusions[side].unique()[:most]) for side in ("given", "proposed")
        )
        counts = self.confusions.set_index(["given", "proposed"])["count"].unstack(fill_value=0)
        shown = counts.reindex(index=given, columns=proposed, fill_value=0)
        return shown.loc[shown.any(axis=1), shown.any(axis=0)]

    def summary(self, leaks: pd.DataFrame, has_classes: bool) -> dict[str, Any]:
        """For summary.json. What could not be looked for is None, and not empty."""
        names = self.photos["image"].to_numpy()
        copies = leaks.assign(image=names[leaks["row"].to_numpy(int)]).groupby("group")
        groups = [
            {"kind": own["kind"].iloc[0], "photos": own[["image", "split"]].to_dict("records")}
            for _, own in copies
        ]
        outliers = names[self.tags["row"][self.decided["reason"] == Reason.OUTLIER].unique()]
        enough = (self.decided["reason"] != Reason.TOO_SMALL).sum() >= FEWEST_PHOTOS
        return {
            "format": FORMAT,
            "overall": _plain(self.noise("").reindex([""]))[""],
            "classes": _plain(self.noise("tag").nlargest(_MOST_CLASSES, "labels")),
            "splits": _plain(self.noise("split")),
            "confusions": self.confusions.to_dict("records"),
            "leaks": groups if "split" in self.photos else None,
            "outliers": outliers.tolist() if has_classes and enough else None,
        }

    @cached_property
    def _spellings(self) -> pd.Series:
        return usual_spellings(self.tags).sort_index()


def _plain(table: pd.DataFrame) -> dict[Any, Any]:
    return table.round(4).astype(object).replace(np.nan, None).to_dict("index")

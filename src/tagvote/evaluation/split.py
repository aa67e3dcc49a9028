"""Voters and test photos for the survey's tasks, and the changes that the sweeps make to them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.errors import InputError
from tagvote.evaluation.scores import owners_of

_SPLIT, _THINNING, _NOISE = range(2, 5)  # a stream of random numbers for each


@dataclass(frozen=True)
class Photos:
    """Some `rows` of a collection. `tags` has `row`, a position among those, and `tag`."""

    rows: np.ndarray
    tags: pd.DataFrame
    owners: np.ndarray | None

    @classmethod
    def of(cls, collection: Collection) -> Self:
        return cls(np.arange(len(collection)), collection.tags[["row", "tag"]], collection.owners)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, places: np.ndarray) -> Self:
        """`places` are sorted."""
        kept = self.tags[self.tags["row"].isin(places)]
        tags = kept.assign(row=np.searchsorted(places, kept["row"])).reset_index(drop=True)
        owners = None if self.owners is None else self.owners[places]
        return type(self)(self.rows[places], tags, owners)

    def thinned(self, share: float, seed: int) -> Self:
        """Under one seed, a smaller share is part of a larger one."""
        order = np.random.default_rng([seed, _THINNING]).permutation(len(self))
        return self[np.sort(order[: max(round(share * len(self)), 2)])]

    def with_noise(self, share: float, seed: int) -> Self:
        """That share of the tags changes photos, so each word stays about as frequent."""
        rng = np.random.default_rng([seed, _NOISE])
        order = np.arange(len(self.tags))
        moved = np.flatnonzero(rng.random(len(order)) < share)
        order[moved] = rng.permutation(moved)
        tags = self.tags.assign(tag=self.tags["tag"].array[order])
        return replace(self, tags=tags.drop_duplicates(ignore_index=True))


def split(photos: Photos, test_share: float, most: int, seed: int) -> tuple[Photos, Photos]:
    """Voters and test photos. An owner's photos all go to one side."""
    groups = np.unique(owners_of(np.arange(len(photos)), photos.owners), return_inverse=True)[1]
    sizes = np.bincount(groups)
    room, tested = min(round(test_share * len(photos)), most), np.zeros(len(sizes), bool)
    for group in np.random.default_rng([seed, _SPLIT]).permutation(len(sizes)):
        if sizes[group] <= room:
            tested[group], room = True, room - sizes[group]
    if tested.all() or not tested.any():
        raise InputError(
            f"{len(photos):,} photos by {len(sizes):,} owners cannot be split into voters and test "
            "photos. Change `survey.test_share`, or leave `survey` out of the `studies`."
        )
    return photos[np.flatnonzero(~tested[groups])], photos[np.flatnonzero(tested[groups])]


def without_copies(voters: Photos, vectors: np.ndarray, test_vectors: np.ndarray) -> Photos:
    """Two collections may hold the same photo, which must not vote on itself."""
    tested = {vector.tobytes() for vector in test_vectors}
    kept = np.flatnonzero([vectors[row].tobytes() not in tested for row in voters.rows])
    if len(kept) < 2:
        raise InputError("`survey.voters` holds no photos but the test photos themselves.")
    return voters[kept]

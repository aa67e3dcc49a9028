"""A user's own class probabilities: checked, and brought into the order of photos and classes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex, are_classes, normalize
from tagvote.errors import InputError
from tagvote.progress import listener

_FEWEST_TO_TELL = 30  # labelled photos, for telling another order from a weak model
_MOST_TO_MATCH = 2000  # classes


def aligned(given: pd.DataFrame, tags: TagIndex, listed: Sequence[str], where: str) -> np.ndarray:
    """Photos × words, from a row for each photo and a column headed by each class.

    A row of NaN is a photo without a prediction. A `listed` class need not be on any photo.
    """
    if not are_classes(tags):
        raise InputError(f"{where} can be used only where the photos have one class each.")
    columns = pd.Index([normalize(str(header)) for header in given.columns])
    if len(repeated := given.columns[columns.duplicated()]):
        raise InputError(f"{where} has two columns for the class {repeated[0]!r}. Keep one.")
    advice = "Head each column with its class, as the labels spell it"
    if len(unknown := given.columns[~columns.isin([*tags.words, *map(normalize, listed)])]):
        raise InputError(
            f"{where} has columns that name no class of this set: {_some(unknown)}. {advice}, and "
            "drop the others."
        )
    if len(lacking := tags.words.difference(columns)):
        raise InputError(f"{where} has no column for these classes: {_some(lacking)}. {advice}.")
    numbers = given.apply(pd.to_numeric, errors="coerce").to_numpy(np.float32)
    stated = ~(given.isna() | given.isin([""])).all(axis=1).to_numpy()
    if not np.isfinite(numbers[stated]).all():
        raise InputError(f"{where} has cells that are empty or not numbers. Give probabilities.")
    if not stated.any():
        raise InputError(f"{where} holds no prediction: all its rows are blank.")
    sums = numbers[stated].sum(axis=1)
    if (numbers < 0).any() or (abs(sums - 1) > 0.05).any():
        raise InputError(
            f"{where} does not hold probabilities: its rows add up to {sums.min():.3g} to "
            f"{sums.max():.3g}, and its least value is {np.nanmin(numbers):.3g}. Apply a softmax "
            "to logits, or divide other scores by their row's sum."
        )
    chances = numbers[:, columns.get_indexer(tags.words)]
    _require_same_order(
        chances[tags.rows[stated[tags.rows]]], tags.ids[stated[tags.rows]], tags, where
    )
    return chances


def with_headers(
    array: np.ndarray, photos: int, used: pd.Series, listed: Sequence[str], where: str
) -> pd.DataFrame:
    """An array's columns are the `listed` classes, or else the `used` ones in sorted order, as
    scikit-learn and torchvision have them.
    """
    by_number = all(name.removeprefix("-").isdecimal() for name in used)
    classes = listed or sorted(used, key=int if by_number else str)
    if array.shape != (photos, len(classes)):
        raise InputError(
            f"{where} has the shape {array.shape}, but needs {(photos, len(classes))}: a row for "
            "each photo or box, and a column for each class."
        )
    return pd.DataFrame(array, columns=classes)


def _require_same_order(
    chances: np.ndarray, labels: np.ndarray, tags: TagIndex, where: str
) -> None:
    """Any model of use agrees with the labels, and more so than with two classes swapped."""
    from scipy.optimize import linear_sum_assignment  # late, as it is slow to load

    size, best = len(tags.words), chances.argmax(axis=1)
    if len(labels) < _FEWEST_TO_TELL:
        return
    agreed = int((best == labels).sum())
    expected = float(np.bincount(best, minlength=size) @ np.bincount(labels, minlength=size)) / len(
        labels
    )
    noise = 3 * np.sqrt(expected * (1 - expected / len(labels)))
    if size <= _MOST_TO_MATCH:
        counts = np.bincount(labels * size + best, minlength=size**2).reshape(size, size)
        order = linear_sum_assignment(counts + 0.5 * np.eye(size), maximize=True)[1]
        moved = np.flatnonzero(order != np.arange(size))
        now, then = counts[moved, moved].sum(), counts[moved, order[moved]].sum()
        if then >= max(2 * now + 10, counts[moved].sum() / 2) and then - now > noise:
            label = moved[counts[moved, order[moved]].argmax()]
            raise InputError(
                f"The columns of {where} seem to be in another order: photos labelled "
                f"{tags.words[label]!r} are mostly predicted as {tags.words[order[label]]!r}. Head "
                "each column with its class; those of an array are the classes as the set lists "
                "them, or else sorted."
            )
    # Neighbouring rows often share a class, so a slip by a row still agrees better than chance.
    for shift in (-2, -1, 1, 2):
        if (then := int((np.roll(best, shift) == labels).sum())) > agreed + noise:
            raise InputError(
                f"The rows of {where} seem to have slipped by {abs(shift)}: they agree with "
                f"{agreed:,} of {len(labels):,} labels, and moved back with {then:,}."
            )
    listener().say(f"The predictions agree with {agreed:,} of {len(labels):,} labels.")
    if agreed <= expected + noise:
        raise InputError(
            f"The rows of {where} seem to be in another order: they agree with {agreed:,} of "
            f"{len(labels):,} labels, as chance would. Give each photo its own row."
        )


def _some(names: pd.Index) -> str:
    return ", ".join(map(repr, names[:5])) + ", ..." * (len(names) > 5)

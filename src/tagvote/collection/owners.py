"""Who counts as a photo's owner, where an archive has too few real ones to vote."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from tagvote.collection.tags import normalize_all
from tagvote.errors import InputError

MIN_OWNERS = 20
MAX_SHARE = 0.75  # of the photos, for one owner: beyond it the others are too few to be near
_SETTING = "the `owner` setting (--owner)"
NO_OWNERS = "Owners are not used"


@dataclass(frozen=True)
class Basis:
    """One way to give each photo an owner."""

    name: str  # completes "The owner is ..."
    values: Callable[[], pd.Series]  # "" where unknown; called only if needed, as it may be slow
    automatic: bool = True  # may be chosen without being asked for
    real: bool = False  # people, not a stand-in


@dataclass(frozen=True)
class Owners:
    values: pd.Series | str  # "" for no owners
    basis: str
    note: str


def choose_owners(
    choice: str | None, bases: Mapping[str, Basis], *, refuse_single: bool = False
) -> Owners:
    """Use the basis named by `choice`, or else the first that gives enough voters.

    With `refuse_single`, a single real owner for whom nothing can stand in is an error.
    """
    if choice == "none":
        return Owners("", "", f"{NO_OWNERS}, as asked, so the owner rules are off.")
    if choice is not None:
        return _as_asked(choice, bases)
    reasons: list[str] = []
    single = ""
    for basis in (basis for basis in bases.values() if basis.automatic):
        values = basis.values()
        if not (shortfall := _shortfall(values)):
            why = f", because {' and '.join(reasons)}" if reasons else ""
            return _chosen(basis, values, why)
        reasons.append(f"{basis.name} {shortfall}")
        if basis.real and _count(values) == 1:
            single = f"{basis.name} holds a single owner, {values[values != ''].iloc[0]!r}"
    if single and refuse_single:
        raise InputError(
            f"Nobody is left to vote: {single}, and neither the day taken nor the folder can "
            "stand in. Name another column as the owner, or turn the owner rules off with "
            "`owner: none` (--owner none)."
        )
    why = "; ".join(reasons) or "the source names none"
    return Owners("", "", f"{NO_OWNERS}, so the owner rules are off: {why}.")


def days(timestamps: pd.Series) -> pd.Series:
    """The day of each timestamp, or "". Only equality matters, so no order of parts is assumed."""
    day = timestamps.str.replace(r"[T, ]+\d{1,2}:\d\d.*$", "", regex=True).str.strip()
    day = day.str.replace(r"[:/.]", "-", regex=True)
    return day.where(day.str.contains("[1-9]"), "")  # cameras write zeros for "unknown"


def one_spelling(names: pd.Series) -> pd.Series:
    """Each name as it was first written, so that `Ann Lee` and `ann lee` are not two voters."""
    return names.groupby(normalize_all(names), sort=False).transform("first")


def folder_basis(images: pd.Series, tags: pd.DataFrame | None) -> Basis:
    """The folder, which is not chosen unasked if it is a class label, as in a training set.

    All the photos with that tag would share an owner, and none could vote for another.
    """
    paths = "./" + images.str.replace("\\", "/")
    folders = paths.str.replace(r"/[^/]*$", "", regex=True).str.removeprefix("./")
    if tags is None:
        return Basis("the folder", lambda: folders)
    names = normalize_all(folders.str.replace(r"^.*/", "", regex=True)).set_axis(pd.Index(images))
    named = tags["image"][tags["image"].map(names) == normalize_all(tags["spelling"])]
    return Basis("the folder", lambda: folders, automatic=named.nunique() <= len(images) / 2)


def _as_asked(choice: str, bases: Mapping[str, Basis]) -> Owners:
    others = ", ".join(repr(name) for name in [*bases, "none"] if name != choice)
    if choice not in bases:
        raise InputError(
            f"This source has no {choice!r} to use as owner. Set {_SETTING} to one of {others}."
        )
    basis, values = bases[choice], bases[choice].values()
    if _count(values) < 2:
        cause = "gives a single owner" if _count(values) else "is not known for any photo"
        raise InputError(
            f"Nobody is left to vote: {basis.name} {cause}. Set {_SETTING} to one of {others}."
        )
    return _chosen(basis, values, ", as asked")


def _chosen(basis: Basis, values: pd.Series, why: str) -> Owners:
    verb = "gives" if basis.real else "stands in for"
    subject = basis.name[0].upper() + basis.name[1:]
    note = f"{subject} {verb} the owner ({_count(values):,} distinct){why}."
    if unknown := int((values == "").sum()):
        note += f" Photos for which it is unknown ({unknown:,}) count as one owner's."
    return Owners(values, basis.name, note)


def _count(values: pd.Series) -> int:
    return values[values != ""].nunique()


def _shortfall(values: pd.Series) -> str:
    """Why these owners are not enough to vote, or ""."""
    if (count := _count(values)) == 0:
        return "is not known for any photo"
    if count < MIN_OWNERS:
        return f"gives only {count} of the {MIN_OWNERS} owners needed"
    shares = values.value_counts(normalize=True)
    if shares.iloc[0] > MAX_SHARE:
        return (
            f"is {'the same' if shares.index[0] else 'unknown'} for {shares.iloc[0]:.0%} of photos"
        )
    return ""

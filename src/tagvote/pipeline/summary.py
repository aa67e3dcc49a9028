"""What a run says when it has ended."""

import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.model.fitted import Checked
from tagvote.verdicts.names import BY_PEOPLE, Verdict
from tagvote.verdicts.thresholds import Thresholds, by_precision, judgements_needed

_LOWER_PRECISION = 0.8


def summary(collection: Collection, checked: Checked, merges: int, duplicates: int) -> str:
    about, tags = collection.about, checked.table
    used, skipped, verdicts = about["photos"], about["skipped"], tags["verdict"].value_counts()
    counts = ", ".join(f"{verdicts.get(verdict, 0):,} {verdict}" for verdict in Verdict)
    judged = int(tags["reason"].isin(BY_PEOPLE).sum())
    decided = verdicts.get(Verdict.UNKNOWN, 0) < len(tags)
    proposed = int((tags["proposed"] != "").sum())
    lines = [
        f"Photos: {used + skipped:,} found = {used:,} used + {skipped:,} skipped"
        + (" (skipped.csv says why)." if skipped else "."),
        f"Tags: {len(tags):,} = {counts}." + (f" People judged {judged:,}." if judged else ""),
        *about["notes"],
        about["caveat"] and f"This is a {about['caveat']}.",
        decided and threshold_note(checked.thresholds, bool(judged), int(tags["judgeable"].sum())),
        lower_precision_note(checked),
        unknown_note(tags),
        f"tags.csv proposes another class for {proposed:,} of the photos." * bool(proposed),
        f"Words that could merge with another, in merges.csv: {merges:,}." * bool(merges),
        f"Groups of copies whose tags disagree, in duplicates.csv: {duplicates:,}."
        * bool(duplicates),
    ]
    return "\n".join(filter(None, lines))


def changes_since(earlier: pd.DataFrame, collection: Collection, checked: Checked) -> str:
    """`earlier` has the last run's `image`, `tag` and `verdict`."""
    tags = collection.tags
    now = pd.DataFrame(
        {
            "image": collection.images(tags["row"]),
            "tag": tags["tag"],
            "now": checked.table["verdict"],
        }
    )
    both = earlier.merge(now, on=["image", "tag"])
    text = f"Since the last run, {(both['verdict'] != both['now']).sum():,} verdicts changed"
    if len(both) < max(len(now), len(earlier)):
        text += f", {len(now) - len(both):,} tags are new and {len(earlier) - len(both):,} are gone"
    was, are = earlier["verdict"].value_counts(), now["now"].value_counts()
    moved = [
        f"{verdict} from {was.get(verdict, 0):,} to {are.get(verdict, 0):,}"
        for verdict in Verdict
        if was.get(verdict, 0) != are.get(verdict, 0)
    ]
    return f"{text}: {', '.join(moved)}." if moved else f"{text}."


def threshold_note(thresholds: Thresholds, has_judgements: bool, judgeable: int) -> str:
    good, loss = thresholds.judgements, thresholds.loss
    if loss is None:
        basis = (
            f"corrected by {good:,} judgements" if good else "estimates, which judgements correct"
        )
        return (
            f"`remove` holds only tags of which {100 * (thresholds.precision or 0):g}% are "
            f"expected to be wrong; other doubtful ones are in `review`. The chances are {basis}."
        )
    aim = f"at most {100 * loss:g}% of the good tags that can be judged"
    if thresholds.basis == "calibrated":
        return f"The threshold is calibrated on {good:,} blind judgements, to remove {aim}."
    needed = judgements_needed(loss)
    advice = (
        f"Too few judgements to calibrate it: {good} of the {needed} needed are from the blind "
        "sample, marked right, and of a tag that pixels can judge."
        if has_judgements
        else f"To calibrate it, judge the page's blind sample until {needed} tags are marked right."
    )
    if judgeable < needed:
        advice = f"With {judgeable} such tags, the collection is too small to calibrate it."
    return f"The threshold is an estimate, meant to remove {aim}. {advice}"


def lower_precision_note(checked: Checked) -> str:
    """The chances of plainly wrong tags are much alike, and may all fall just short."""
    tags, precision = checked.table, checked.thresholds.precision
    if precision is None or precision <= _LOWER_PRECISION:
        return ""
    chances = tags.loc[tags["removable"] & ~tags["reason"].isin(BY_PEOPLE), "p_wrong"].dropna()
    lower = by_precision(chances.to_numpy(), _LOWER_PRECISION, 0, 0).remove
    now, then = ((chances >= least).sum() for least in (checked.thresholds.remove, lower))
    return f"With --precision {_LOWER_PRECISION}, `remove` would hold {then - now:,} more." * int(
        then > 2 * now
    )


def unknown_note(tags: pd.DataFrame) -> str:
    unknown = tags.loc[tags["verdict"] == Verdict.UNKNOWN, "reason"]
    if len(unknown) <= len(tags) / 2:
        return ""
    causes = unknown.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    listed = ", ".join(f"{count:,} {reason}" for reason, count in causes.items())
    share = len(unknown) / len(tags)
    return f"{share:.0%} of the tags could not be judged, which does not make them wrong: {listed}."

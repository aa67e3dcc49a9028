"""What a run says when it has ended."""

from typing import Any

import pandas as pd

from tagvote.cli.output_folder import OutputFolder
from tagvote.files import read_json
from tagvote.relevance.verdicts import VERDICTS, judgements_needed


def summary(folder: OutputFolder) -> str:
    about = read_json(folder.results / "collection/about.json")
    thresholds = read_json(folder.results / "verdicts/thresholds.json")
    tags = folder.record().query("tag != ''")
    used, skipped, verdicts = about["photos"], about["skipped"], tags["verdict"].value_counts()
    counts = ", ".join(f"{verdicts.get(verdict, 0):,} {verdict}" for verdict in VERDICTS)
    judged = int(tags["reason"].str.startswith("judge").sum())
    lines = [
        f"Photos: {used + skipped:,} found = {used:,} used + {skipped:,} skipped"
        + (" (skipped.csv says why)." if skipped else "."),
        f"Tags: {len(tags):,} = {counts}." + (f" People judged {judged:,}." if judged else ""),
        *about["notes"],
        about["caveat"] and f"This is a {about['caveat']}.",
        verdicts.get("unknown", 0) < len(tags) and threshold_note(thresholds, bool(judged)),
        unknown_note(tags),
        f"Open {folder.shown / 'index.html'} to review the tags.",
    ]
    return "\n".join(filter(None, lines))


def threshold_note(thresholds: dict[str, Any], has_judgements: bool) -> str:
    good, loss = thresholds["judgements"], thresholds["loss"]
    aim = f"at most {100 * loss:g}% of the good tags that can be judged"
    if thresholds["basis"] == "calibrated":
        return f"The threshold is calibrated on {good:,} blind judgements, to remove {aim}."
    needed = judgements_needed(loss)
    advice = (
        f"Too few judgements to calibrate it: {good} of the {needed} needed are from the blind "
        "sample, marked right, and of a tag that pixels can judge."
        if has_judgements
        else f"To calibrate it, judge the page's blind sample until {needed} tags are marked right."
    )
    return f"The threshold is an estimate, meant to remove {aim}. {advice}"


def unknown_note(tags: pd.DataFrame) -> str:
    unknown = tags.loc[tags["verdict"] == "unknown", "reason"]
    if len(unknown) <= len(tags) / 2:
        return ""
    lacking_photos = unknown.isin(["too rare", "one owner"]).mean() >= 0.5
    cause = (
        "The collection is too small for most of its tags: a word needs some tens of photos, by "
        "several owners."
        if lacking_photos
        else "That is usual: places, names, years and cameras do not show in the pixels."
    )
    return f"{len(unknown) / len(tags):.0%} of the tags could not be judged. {cause}"

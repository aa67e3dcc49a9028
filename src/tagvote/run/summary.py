"""What a run says: how long it will take, and what it has found."""

import time
from contextlib import suppress
from pathlib import Path

import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.collection.source import Outline, Source
from tagvote.features.registry import (
    ENCODERS,
    SECONDS_PER_LOOK,
    encoders_of,
    label,
    part_with_words,
)
from tagvote.formats.images import UnreadablePhoto, decode, read_bytes
from tagvote.formats.photo_files import PHOTO_SUFFIXES, list_files, split_suffix
from tagvote.methods.k_values import default_k
from tagvote.progress import listener
from tagvote.readers.registry import READERS
from tagvote.store.history import RunSettings
from tagvote.store.results import Results
from tagvote.store.tables import Findings
from tagvote.verdicts.deciding import Decision
from tagvote.verdicts.duplicates import leaks
from tagvote.verdicts.names import BY_PEOPLE, Reason, Verdict
from tagvote.verdicts.thresholds import Thresholds, by_precision, judgements_needed

# Seconds on one core of a two-core cloud machine.
_PER_PHOTO_TO_SCORE = 0.002
_PER_PAIR_OF_PHOTOS = 6e-8  # two searches
_TIMED_PHOTOS = 5
_TOO_FEW_TO_MATTER = 60
_TOO_FEW_WORDS_TO_MATTER = 500
_LOWER_PRECISION = 0.8
_LEAKS_NAMED = 3


def forecast(settings: RunSettings, survey: Outline, described: int, cores: int) -> str:
    """`described` photos are taken to be in the cache."""
    source = settings.source
    photos, encoders = survey.photos, encoders_of(settings.feature).values()
    work = photos * _PER_PHOTO_TO_SCORE + photos**2 * _PER_PAIR_OF_PHOTOS
    if survey.has_pixels and photos - described > _TOO_FEW_TO_MATTER:
        decodings = len(encoders) + 2  # with the check and the thumbnail
        each = decodings * _decoding_seconds(source) + sum(e.seconds for e in encoders)
        work += (photos - described) * each
    neighbors = f", with up to {settings.k or default_k(photos):,} neighbours" * (photos > 2)
    cached = ", if few photos have changed" if described else ""
    return (
        f"Found {photos:,} photo{'s' * (photos != 1)} to read in "
        f"{READERS[source.reader].place} {source.path}\n"
        f"Feature: {label(settings.feature)}. Method: {settings.method}{neighbors}.\n"
        f"This will take {duration(work / cores)} on {cores} core{'s' * (cores > 1)}{cached}."
    )


def forecast_words(collection: Collection, feature: str, cores: int) -> None:
    """Only once the tags are read is it known how many words there are."""
    words = len(collection.index.words)
    if (name := part_with_words(feature)) and words > _TOO_FEW_WORDS_TO_MATTER:
        taken = duration(words * ENCODERS[name].seconds_per_word / cores)
        listener().say(f"Its {words:,} different words add {taken}, less those of earlier runs.")


def forecast_boxes(boxes: int, feature: str, cores: int) -> None:
    if boxes > _TOO_FEW_TO_MATTER:
        each = _PER_PHOTO_TO_SCORE + sum(e.seconds for e in encoders_of(feature).values())
        taken = duration(boxes * each / cores)
        listener().say(f"Its {boxes:,} boxes add {taken}, less those of earlier runs.")


def forecast_looks(photos: int, cores: int) -> str:
    taken = duration(photos * SECONDS_PER_LOOK / cores)
    return (
        f"A second look at {photos:,} of the photos takes {taken}, less what earlier runs asked. "
        "--second-look N sets their number."
    )


def duration(seconds: float) -> str:
    if seconds < 30:
        return "less than a minute"
    if seconds < 90:
        return "about a minute"
    if seconds < 5400:
        return f"about {seconds / 60:.0f} minutes"
    return f"about {seconds / 3600:.1f} hours"


def _decoding_seconds(source: Source) -> float:
    """Measured, since a HEIC or TIFF original takes a hundred times as long as a small JPEG."""
    root = Path(source.root)
    names = [n for n in list_files(root, source.ignore) if split_suffix(n)[1] in PHOTO_SUFFIXES]
    times = []
    for name in names[:: len(names) // _TIMED_PHOTOS + 1]:
        started = time.perf_counter()
        with suppress(UnreadablePhoto):
            decode(read_bytes("", str(root / name)), 256)
            times.append(time.perf_counter() - started)
    return sorted(times)[len(times) // 2] if times else 0


def summary(collection: Collection, decision: Decision, findings: Findings, looked: str) -> str:
    about, tags = collection.about, decision.table
    used, skipped, verdicts = about["photos"], about["skipped"], tags["verdict"].value_counts()
    counts = ", ".join(f"{verdicts.get(verdict, 0):,} {verdict}" for verdict in Verdict)
    judged = int(tags["reason"].isin(BY_PEOPLE).sum())
    decided = verdicts.get(Verdict.UNKNOWN, 0) < len(tags)
    proposed = int((tags["proposed"] >= 0).sum())
    merges, duplicates = (
        len(findings.merges),
        findings.duplicates.query("differs")["group"].nunique(),
    )
    noun, table = ("Boxes", "boxes.csv") if about.get("boxes") else ("Tags", "tags.csv")
    outliers = int((tags["reason"] == Reason.OUTLIER).sum())
    lines = [
        f"Photos: {used + skipped:,} found = {used:,} used + {skipped:,} skipped"
        + (" (skipped.csv says why)." if skipped else "."),
        f"{noun}: {len(tags):,} = {counts}." + (f" People judged {judged:,}." if judged else ""),
        *about["notes"],
        about["caveat"] and f"This is a {about['caveat']}.",
        decided and threshold_note(decision.thresholds, bool(judged), int(tags["judgeable"].sum())),
        decision.caveat,
        decision.lesson,
        looked,
        lower_precision_note(decision),
        unknown_note(tags),
        f"{table} proposes another class for {proposed:,} of them." * bool(proposed),
        f"Outliers, which may belong to no class: {outliers:,}." * bool(outliers),
        leak_note(collection, findings.duplicates),
        f"Words that could merge with another, in merges.csv: {merges:,}." * bool(merges),
        f"Groups of copies whose tags disagree, in duplicates.csv: {duplicates:,}."
        * bool(duplicates),
    ]
    return "\n".join(filter(None, lines))


def leak_note(collection: Collection, duplicates: pd.DataFrame) -> str:
    if "split" not in collection.photos:
        return ""
    found = leaks(collection.photos, duplicates)
    groups = [" = ".join(collection.images(own)[:3]) for _, own in found.groupby("group")["row"]]
    if not groups:
        return "Leaks: no picture was found in more than one split."
    more = [f"and {len(groups) - _LEAKS_NAMED:,} more, in summary.json"] * (
        len(groups) > _LEAKS_NAMED
    )
    lead = f"Leaks, or pictures in more than one split: {len(groups):,}."
    return "\n  ".join([lead, *groups[:_LEAKS_NAMED], *more])


def changes_since(last: Results, collection: Collection, decision: Decision) -> str:
    earlier = last.tags.assign(image=last.photos["image"].array.take(last.tags["row"]))
    tags = collection.tags
    now = pd.DataFrame(
        {
            "image": collection.images(tags["row"]),
            "tag": tags["tag"],
            "now": decision.table["verdict"],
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
            f"corrected by {good:,} judgement{'s' * (good > 1)}"
            if good
            else "estimates, which judgements correct"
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


def lower_precision_note(decision: Decision) -> str:
    """The chances of plainly wrong tags are much alike, and may all fall just short."""
    tags, precision = decision.table, decision.thresholds.precision
    if precision is None or precision <= _LOWER_PRECISION:
        return ""
    chances = tags.loc[tags["removable"] & ~tags["reason"].isin(BY_PEOPLE), "p_wrong"].dropna()
    lower = by_precision(chances.to_numpy(), _LOWER_PRECISION, 0).remove
    now, then = ((chances >= least).sum() for least in (decision.thresholds.remove, lower))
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

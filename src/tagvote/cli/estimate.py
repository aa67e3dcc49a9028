"""What a run says before its long work: what it found, and how long it will take."""

import time
from contextlib import suppress
from pathlib import Path

from tagvote.collection.photo_files import PHOTO_SUFFIXES, list_files, split_suffix
from tagvote.collection.pixels import UnreadablePhoto, decode, read_bytes
from tagvote.collection.source import Source
from tagvote.features.registry import FEATURES, label, parts
from tagvote.workflow.plan import Plan

_SOURCES = {
    "folder": "the folder",
    "table": "the table",
    "flickr": "the Flickr export",
    "nuswide": "NUS-WIDE at",
    "mirflickr": "MIRFLICKR at",
}
# Seconds on one core of a two-core cloud machine, apart from decoding.
_PER_PHOTO = {"scd": 0.002, "bovw": 0.03, "autoencoder": 0.1, "dinov2": 0.12}
_PER_PHOTO_TO_SCORE = 0.002
_PER_PAIR_OF_PHOTOS = 6e-8  # two searches
_TO_START_JOBS = 25
_TIMED_PHOTOS = 5


def forecast(plan: Plan, described: int, cores: int) -> str:
    """`described` photos are taken to be in the cache."""
    source, photos = plan.origin.source, plan.survey.photos
    work = photos * _PER_PHOTO_TO_SCORE + photos**2 * _PER_PAIR_OF_PHOTOS
    if plan.survey.has_pixels and photos > described:
        extracted = [part for part in parts(plan.verdict_feature) if part in FEATURES]
        decodings = len(extracted) + 2  # with the check and the thumbnail
        each = decodings * _decoding_seconds(source) + sum(_PER_PHOTO.get(p, 0) for p in extracted)
        work += (photos - described) * each
    cached = ", if few photos have changed" if described else ""
    return (
        f"Found {photos:,} photos to read in {_SOURCES[source.reader]} {source.path}\n"
        f"Feature: {label(plan.verdict_feature)}. Method: {plan.settings.verdicts.method}, with up "
        f"to {plan.auto_k:,} neighbours.\n"
        f"This will take {duration(_TO_START_JOBS + work / cores)} on {cores} "
        f"core{'s' * (cores > 1)}{cached}."
    )


def duration(seconds: float) -> str:
    if seconds < 90:
        return "about a minute"
    if seconds < 5400:
        return f"about {seconds / 60:.0f} minutes"
    return f"about {seconds / 3600:.1f} hours"


def _decoding_seconds(source: Source) -> float:
    """Measured, since a HEIC or TIFF original takes a hundred times as long as a small JPEG."""
    root = Path(source.images or str(source.path))
    names = [n for n in list_files(root, source.ignore) if split_suffix(n)[1] in PHOTO_SUFFIXES]
    times = []
    for name in names[:: len(names) // _TIMED_PHOTOS + 1]:
        started = time.perf_counter()
        with suppress(UnreadablePhoto):
            decode(read_bytes("", str(root / name)), 256)
            times.append(time.perf_counter() - started)
    return sorted(times)[len(times) // 2] if times else 0

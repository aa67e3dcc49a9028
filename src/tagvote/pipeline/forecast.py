"""What a run says before its long work: what it found, and how long it will take."""

import time
from contextlib import suppress
from pathlib import Path

from tagvote.collection.photos import Collection
from tagvote.collection.source import Source, Survey
from tagvote.features.registry import ENCODERS, encoders_of, label, part_with_words
from tagvote.formats.images import UnreadablePhoto, decode, read_bytes
from tagvote.formats.photo_files import PHOTO_SUFFIXES, list_files, split_suffix
from tagvote.methods.k_values import default_k
from tagvote.pipeline.options import Recipe
from tagvote.progress import listener
from tagvote.readers.registry import READERS

# Seconds on one core of a two-core cloud machine.
_PER_PHOTO_TO_SCORE = 0.002
_PER_PAIR_OF_PHOTOS = 6e-8  # two searches
_TIMED_PHOTOS = 5
_TOO_FEW_TO_MATTER = 60
_TOO_FEW_WORDS_TO_MATTER = 500


def forecast(source: Source, recipe: Recipe, survey: Survey, described: int, cores: int) -> str:
    """`described` photos are taken to be in the cache."""
    photos, encoders = survey.photos, encoders_of(recipe.feature).values()
    work = photos * _PER_PHOTO_TO_SCORE + photos**2 * _PER_PAIR_OF_PHOTOS
    if survey.has_pixels and photos - described > _TOO_FEW_TO_MATTER:
        decodings = len(encoders) + 2  # with the check and the thumbnail
        each = decodings * _decoding_seconds(source) + sum(e.seconds for e in encoders)
        work += (photos - described) * each
    neighbors = f", with up to {recipe.k or default_k(photos):,} neighbours" * (photos > 2)
    cached = ", if few photos have changed" if described else ""
    return (
        f"Found {photos:,} photo{'s' * (photos != 1)} to read in "
        f"{READERS[source.reader].place} {source.path}\n"
        f"Feature: {label(recipe.feature)}. Method: {recipe.method}{neighbors}.\n"
        f"This will take {duration(work / cores)} on {cores} core{'s' * (cores > 1)}{cached}."
    )


def forecast_words(collection: Collection, feature: str, cores: int) -> None:
    """Only once the tags are read is it known how many words there are."""
    words = len(collection.index.words)
    if (name := part_with_words(feature)) and words > _TOO_FEW_WORDS_TO_MATTER:
        taken = duration(words * ENCODERS[name].seconds_per_word / cores)
        listener().say(f"Its {words:,} different words add {taken}, less those of earlier runs.")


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
    root = Path(source.images or str(source.path))
    names = [n for n in list_files(root, source.ignore) if split_suffix(n)[1] in PHOTO_SUFFIXES]
    times = []
    for name in names[:: len(names) // _TIMED_PHOTOS + 1]:
        started = time.perf_counter()
        with suppress(UnreadablePhoto):
            decode(read_bytes("", str(root / name)), 256)
            times.append(time.perf_counter() - started)
    return sorted(times)[len(times) // 2] if times else 0

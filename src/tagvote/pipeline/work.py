"""A run's work, from the source to the files of the output folder."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from tagvote.collection.marks import Answers, announced, decide
from tagvote.collection.photos import Collection
from tagvote.collection.source import Survey
from tagvote.formats.photo_files import files_fingerprint
from tagvote.model.fitted import Checked
from tagvote.parallel import one_blas_thread
from tagvote.pipeline.forecast import forecast_words
from tagvote.pipeline.freshness import unwatched
from tagvote.pipeline.stages import SEED, Stages
from tagvote.progress import step
from tagvote.readers.registry import READERS
from tagvote.review.duplicates import find_duplicates
from tagvote.review.layout import THUMBNAILS
from tagvote.review.results import About, Advice, write_results
from tagvote.review.thumbnails import make_thumbnails
from tagvote.verdicts.names import Goal
from tagvote.words.protection import notice_unmatched


@dataclass(frozen=True)
class Done:
    collection: Collection
    checked: Checked
    merges: int
    duplicates: int  # groups whose tags disagree
    elsewhere: list[str]  # as in `Snapshot`
    of_elsewhere: str


@one_blas_thread
def work(stages: Stages, survey: Survey, answers: Answers | None, writes: bool) -> Done:
    """Unless it `writes`, it ends with the verdicts."""
    recipe, source, out = stages.recipe, stages.recipe.source, stages.folder.path
    protected = stages.folder.protected()
    with step("Reading tags"):
        listing = READERS[source.reader].read(source)
    listed = listing.photos
    elsewhere = unwatched(source, listed.loc[listed["archive"] == "", "path"])
    of_elsewhere = files_fingerprint(elsewhere)
    collection = stages.collection(listing, survey.has_pixels)
    # Before the long work, which a fault in them would waste.
    decisions = announced(decide(answers, collection.photos), collection.tags)
    del listing
    notice_unmatched(collection.index.words, protected, collection.about["branches"])
    forecast_words(collection, recipe.feature, stages.threads)
    vectors = stages.vectors(listed["image"], collection.photos)
    voters, nearest = stages.neighbors(collection, vectors)
    model = stages.model(collection, vectors, voters, protected + decisions.protected)
    with step("Scoring tags"):
        checked = model.check(decisions.on(collection.tags), Goal.of(recipe.precision, recipe.loss))
    merges = disputes = 0
    if writes:
        with step("Suggesting tags"):
            advice = Advice.of(model, collection, recipe.feature)
        del model, vectors  # the page and the pairs need the room
        if survey.has_pixels:
            with step("Making thumbnails"):
                make_thumbnails(collection.photos, out / THUMBNAILS, stages.threads)
        name = Path(source.images or str(source.path)).resolve().name
        has_embeddings = bool(source.embeddings)
        about = About(name, recipe.feature, recipe.method, SEED, asdict(source), has_embeddings)
        pairs = stages.pairs(collection, nearest)
        duplicates = find_duplicates(collection, np.arange(len(collection)), nearest)
        write_results(out, collection, checked, advice, pairs, duplicates, answers, about)
        merges, disputes = len(advice.merges), duplicates["group"][duplicates["differs"]].nunique()
    return Done(collection, checked, merges, disputes, elsewhere, of_elsewhere)

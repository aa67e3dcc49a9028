"""The stages from a source to verdicts, each with the cache that spares its work next time."""

import hashlib
import math
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.collection.boxes import with_boxes
from tagvote.collection.listing import Listing, assemble
from tagvote.collection.marks import Answers, PhotoFinder, majority
from tagvote.collection.photos import Collection
from tagvote.errors import InputError, require_extra
from tagvote.features import registry
from tagvote.features.extraction import extract, fit_model, has_model, kept_model
from tagvote.features.grid import fuse, load_own_vectors
from tagvote.features.inspection import inspect_photos
from tagvote.features.meanings import first_column, usual_widths, word_meanings
from tagvote.features.pretrained import network_for
from tagvote.features.registry import ENCODERS, OWN_VECTORS, part_with_words, parts
from tagvote.features.second_look import ask
from tagvote.formats.embeddings import open_embeddings
from tagvote.methods.folksonomy import Meanings
from tagvote.methods.k_values import default_k
from tagvote.methods.reliable_pairs import NEIGHBORS, RARE_SHARE, mine_pairs, rare_limit
from tagvote.model.fitted import FittedModel
from tagvote.neighbors.points import NO_RULES, OwnerRules, Table
from tagvote.neighbors.search import search
from tagvote.neighbors.shards import has_table, keep_table, read_table, shard_points
from tagvote.parallel import available_cores, one_blas_thread
from tagvote.progress import listener, step
from tagvote.readers.registry import READERS
from tagvote.run.options import Effort
from tagvote.run.outputs import Outputs, RunFacts
from tagvote.run.own_predictions import read_predictions
from tagvote.run.own_vectors import tie_vectors
from tagvote.run.summary import (
    changes_since,
    forecast,
    forecast_boxes,
    forecast_looks,
    forecast_words,
    summary,
)
from tagvote.store.folder import OutputFolder
from tagvote.store.history import KeptFiles, RunSettings
from tagvote.store.judgements import read_bound
from tagvote.store.results import Results
from tagvote.store.tables import tags_table
from tagvote.verdicts.duplicates import find_duplicates
from tagvote.verdicts.idle_words import idle_words
from tagvote.verdicts.names import Goal
from tagvote.verdicts.vocabulary import Vocabulary
from tagvote.words.protection import matching, notice_unmatched

SEED = 0
_QUERIES_PER_SHARD = 50_000  # a stopped search loses at most this many


class Stages:
    def __init__(self, folder: OutputFolder, settings: RunSettings, effort: Effort) -> None:
        self.folder, self.settings, self.effort = folder, settings, effort
        self.threads, self.reader = (
            effort.cores or available_cores(),
            READERS[settings.source.reader],
        )
        self.is_whole = True  # or something was lacking, which the next run looks for again
        registry.require_installed(settings.feature)
        self.survey = self.reader.survey(settings.source)
        if not self.survey.has_pixels and (names := list(registry.encoders_of(settings.feature))):
            raise InputError(
                f"The feature {names[0]} needs photos, and the source has only embeddings."
            )

    def listing(self, described: int) -> Listing:
        """`described` photos are taken to be in the cache."""
        listener().say(forecast(self.settings, self.survey, described, self.threads))
        for models in self.folder.cache.glob("models-*") if self.effort.refit else ():
            shutil.rmtree(models)
        with step("Reading tags"):
            listing = self.reader.read(self.settings.source)
        if self.settings.source.embeddings or not self.survey.has_pixels:  # a box has no vector
            return listing
        forecast_boxes(len(listing.boxes), self.settings.feature, self.threads)
        return with_boxes(listing)

    @one_blas_thread
    def finish(
        self, listing: Listing, files: KeptFiles, last_files: KeptFiles
    ) -> tuple[str, str, pd.DataFrame | None]:
        """The summary, what has changed since the last run, and the table if it is wanted."""
        folder, settings, last = self.folder, self.settings, self.folder.last_results()
        listed, goal = folder.protected(), Goal.of(settings.precision, settings.loss)
        collection = self.collection(listing)
        finder = PhotoFinder(collection.photos, last.copies if last else ())
        # Before the long work, which a fault in them would waste.
        if last:
            self.judgements(last_files, last.finder)
        majority(judgements := self.judgements(files, finder), finder)
        collection = self.with_own_vectors(collection, listing, finder, last)
        name = Path(settings.source.root).resolve().name
        facts = RunFacts(name, settings.source, settings.feature, settings.method, SEED, goal)
        outputs = Outputs(folder, facts, collection, judgements, finder, self.threads)
        marks = outputs.marks.announced()
        words, branches = collection.index.words, collection.about["branches"]
        notice_unmatched(words, listed, branches)
        predictions = None
        if settings.predictions:
            predictions = read_predictions(Path(settings.predictions), listing, collection)
        forecast_words(collection, settings.feature, self.threads)

        vectors = self.vectors(listing.photos["image"], collection.photos)
        voters, nearest = self.neighbors(collection, vectors)
        model = self.model(collection, vectors, voters)
        model.predictions = predictions
        looked = self.look_again(model, collection)
        spared = words.isin(matching(words, [*listed, *marks.protected], branches))
        decision = outputs.decide(model, spared)
        table = tags_table(collection, decision.table) if self.effort.gives_table else None
        if not self.effort.writes:
            return "", "", table
        advice = outputs.advice(model)
        del model, vectors  # the page and the pairs need the room
        with step("Finding copies"):
            duplicates = find_duplicates(
                collection, np.arange(len(collection)), nearest, self.threads
            )
        findings = outputs.write(decision, advice, self.pairs(collection, nearest), duplicates)
        changes = changes_since(last, collection, decision) if last else ""
        return summary(collection, decision, findings, looked), changes, table

    def collection(self, listing: Listing) -> Collection:
        inspected = None
        if self.survey.has_pixels:
            with step("Checking photos"):
                inspected = inspect_photos(listing.photos, self.folder.cache, self.threads)
        needs_votes = not part_with_words(self.settings.feature)
        return assemble(listing, inspected, self.reader.caveat, needs_votes)

    def judgements(self, files: KeptFiles, finder: PhotoFinder) -> Answers | None:
        copies = {name: self.folder.work / copy for name, copy in files.items()}
        return read_bound(self.folder.path, copies, finder)

    def with_own_vectors(
        self, collection: Collection, listing: Listing, finder: PhotoFinder, last: Results | None
    ) -> Collection:
        if OWN_VECTORS not in parts(self.settings.feature):
            return collection
        path, earlier = str(self.settings.source.embeddings), None if self.effort.refit else last
        vectors = open_embeddings(path, listing.photos["image"].array)
        ties = tie_vectors(path, vectors, collection.photos, finder, earlier and earlier.photos)
        return replace(collection, photos=collection.photos.join(ties))

    def vectors(self, listed: pd.Series, photos: pd.DataFrame) -> np.ndarray:
        features = [self._feature(name, listed, photos) for name in parts(self.settings.feature)]
        return np.vstack(list(fuse(features))) if len(features) > 1 else features[0]

    def meanings(self, collection: Collection, columns: int) -> Meanings | None:
        feature, cache = self.settings.feature, self.folder.cache
        if not (name := part_with_words(feature)):
            return None
        network, spellings = (
            network_for(name, self.settings.model, self.folder.downloads),
            collection.spellings,
        )
        idle = idle_words(
            collection.index, Vocabulary(spellings, collection.about.get("branches", ()))
        )
        with step("Describing words"):
            vectors = word_meanings(
                name,
                spellings.tolist(),
                ENCODERS[name].settings,
                network,
                cache,
                self.threads,
                idle,
            )
        return Meanings(vectors, first_column(feature, usual_widths(feature, columns)))

    def neighbors(self, collection: Collection, vectors: np.ndarray) -> tuple[Table, Table]:
        """Each photo's voters, and its nearest photos by anyone. Without owners they are one."""
        k, owners = self.settings.k or default_k(len(vectors)), collection.owners
        searches = [(max(k, NEIGHBORS), NO_RULES)]
        if owners is not None:
            searches = [(k, OwnerRules(owners)), (NEIGHBORS, NO_RULES)]
        with step("Finding similar photos"):
            found = [self._search(vectors, *wanted) for wanted in searches]
        for folder in set(self.folder.neighbors.glob("*")) - {f[0].parent for f in found}:
            shutil.rmtree(folder)
        return read_table(found[0]), read_table(found[-1])

    def model(self, collection: Collection, vectors: np.ndarray, voters: Table) -> FittedModel:
        method, k = self.settings.method, self.settings.k
        meanings = self.meanings(collection, vectors.shape[1])
        model = FittedModel.of_collection(
            collection, vectors, voters, method, k, SEED, self.threads, None, meanings
        )
        model.folksonomy.notice_lowered_k()
        return model

    def look_again(self, model: FittedModel, collection: Collection) -> str:
        """Give the model a second look's answers. Returns a line for the summary."""
        photos, feature = self.settings.second_look, self.settings.feature
        if photos is None:
            photos = registry.usual_looks(feature, len(collection), len(collection.spellings))
        with step("Finding doubtful tags"):
            questions = model.questions(photos)
        if questions.empty:
            return ""
        try:
            if not self.survey.has_pixels:
                raise InputError("The source has no photos to look at.")
            require_extra("deep", "It")
            given = self.settings.model
            if given and any(each.pretrained for each in registry.encoders_of(feature).values()):
                given = str(Path(given, registry.LOOKER))  # that one's files have the same names
            network = network_for(registry.LOOKER, given, self.folder.downloads)
        except InputError as lack:
            listener().caution(note := f"No tag got a second look. {lack}")
            self.is_whole = False
            return note
        listener().say(forecast_looks(photos := questions["row"].nunique(), self.threads))
        with step("Looking again"):
            answers = ask(collection.photos, questions, network, self.folder.cache, self.threads)
        model.hear(questions.assign(answer=answers))
        tags = questions["pair"].nunique()
        return f"Tags that got a second look: {tags:,}, on {photos:,} of the photos."

    def pairs(self, collection: Collection, nearest: Table) -> pd.DataFrame:
        rows, rare = np.arange(len(collection)), rare_limit(len(collection), RARE_SHARE, None)
        with step("Finding reliable tags"):
            return mine_pairs(collection, rows, nearest, NEIGHBORS, None, rare, self.threads)

    def _feature(self, name: str, listed: pd.Series, photos: pd.DataFrame) -> np.ndarray:
        if name == OWN_VECTORS:
            path, rows = str(self.settings.source.embeddings), photos["vector_row"].to_numpy()
            return np.vstack(list(load_own_vectors(path, listed.array, rows)))
        encoder, cache, model = ENCODERS[name], self.folder.cache, None
        if encoder.pretrained:
            model = network_for(name, self.settings.model, self.folder.downloads)
        if encoder.learns:
            model = kept_model(cache, "photos", name, encoder.settings, SEED)
            if not has_model(model):
                with step(f"Learning {encoder.label}"):
                    fit_model(name, photos, encoder.settings, SEED, self.threads, model)
        with step("Describing photos"):
            return extract(name, photos, encoder.settings, model, cache, self.threads)

    def _search(self, vectors: np.ndarray, k: int, rules: OwnerRules) -> list[Path]:
        """The shards of a table, named by all that it depends on. Tags are not among that."""
        k, shards = max(min(k, len(vectors) - 1), 1), math.ceil(len(vectors) / _QUERIES_PER_SHARD)
        digest = hashlib.sha256(f"{k} {shards} {vectors.shape}".encode())
        for array in (vectors, rules.thinned_by):
            digest.update(np.ascontiguousarray(array).data)
        folder = self.folder.neighbors / digest.hexdigest()[:16]
        paths = [folder / f"{shard}.npy" for shard in range(shards)]
        for shard, path in enumerate(paths):
            if not has_table(path):
                queries, database = shard_points(vectors, None, SEED, (shard, shards))
                keep_table(path, search(queries, database, k, rules, self.threads), self.threads)
        return paths

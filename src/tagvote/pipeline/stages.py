"""The stages from a source to verdicts, each with the cache that spares its work next time."""

import hashlib
import math
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.collection.listing import Listing, assemble
from tagvote.collection.photos import Collection
from tagvote.features.extraction import extract, fit_model, has_model, kept_model
from tagvote.features.grid import fuse, load_own_vectors
from tagvote.features.inspection import inspect_photos
from tagvote.features.meanings import first_column, usual_widths, word_meanings
from tagvote.features.registry import ENCODERS, OWN_VECTORS, part_with_words, parts
from tagvote.methods.folksonomy import Meanings
from tagvote.methods.reliable_pairs import NEIGHBORS, RARE_SHARE, mine_pairs, rare_limit
from tagvote.methods.sizing import default_k
from tagvote.model.fitted import FittedModel
from tagvote.neighbors.points import NO_RULES, OwnerRules, Table
from tagvote.neighbors.search import search
from tagvote.neighbors.shards import has_table, keep_table, read_table, shard_points
from tagvote.pipeline.networks import network_for
from tagvote.pipeline.options import Recipe
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.progress import step
from tagvote.readers.registry import READERS
from tagvote.verdicts.idle_words import idle_words
from tagvote.verdicts.vocabulary import Vocabulary

SEED = 0
_QUERIES_PER_SHARD = 50_000  # a stopped search loses at most this many


@dataclass
class Stages:
    folder: OutputFolder
    recipe: Recipe
    threads: int

    def collection(self, listing: Listing, has_pixels: bool) -> Collection:
        inspected = None
        if has_pixels:
            with step("Checking photos"):
                inspected = inspect_photos(listing.photos, self.folder.cache, self.threads)
        caveat = READERS[self.recipe.source.reader].caveat
        return assemble(listing, inspected, caveat, not part_with_words(self.recipe.feature))

    def vectors(self, listed: pd.Series, photos: pd.DataFrame) -> np.ndarray:
        features = [self._feature(name, listed, photos) for name in parts(self.recipe.feature)]
        return np.vstack(list(fuse(features))) if len(features) > 1 else features[0]

    def meanings(
        self, collection: Collection, columns: int, protected: list[str]
    ) -> Meanings | None:
        feature, cache = self.recipe.feature, self.folder.cache
        if not (name := part_with_words(feature)):
            return None
        network, spellings = network_for(name, self.recipe.model, self.folder), collection.spellings
        branches, settings = collection.about.get("branches", ()), ENCODERS[name].settings
        idle = idle_words(collection.index, Vocabulary(spellings, branches, protected))
        with step("Describing words"):
            vectors = word_meanings(
                name, spellings.tolist(), settings, network, cache, self.threads, idle
            )
        return Meanings(vectors, first_column(feature, usual_widths(feature, columns)))

    def neighbors(self, collection: Collection, vectors: np.ndarray) -> tuple[Table, Table]:
        """Each photo's voters, and its nearest photos by anyone. Without owners they are one."""
        k, owners = self.recipe.k or default_k(len(vectors)), collection.owners
        searches = [(max(k, NEIGHBORS), NO_RULES)]
        if owners is not None:
            searches = [(k, OwnerRules(owners)), (NEIGHBORS, NO_RULES)]
        with step("Finding similar photos"):
            found = [self._search(vectors, *wanted) for wanted in searches]
        for folder in set(self.folder.work.glob("neighbors/*")) - {f[0].parent for f in found}:
            shutil.rmtree(folder)
        return read_table(found[0]), read_table(found[-1])

    def model(
        self, collection: Collection, vectors: np.ndarray, voters: Table, protected: list[str]
    ) -> FittedModel:
        method, k = self.recipe.method, self.recipe.k
        meanings = self.meanings(collection, vectors.shape[1], protected)
        model = FittedModel.of_collection(
            collection, vectors, voters, method, k, SEED, self.threads, None, meanings, protected
        )
        model.folksonomy.notice_lowered_k()
        return model

    def pairs(self, collection: Collection, nearest: Table) -> pd.DataFrame:
        rows, rare = np.arange(len(collection)), rare_limit(len(collection), RARE_SHARE, None)
        with step("Finding reliable tags"):
            return mine_pairs(collection, rows, nearest, NEIGHBORS, None, rare, self.threads)

    def _feature(self, name: str, listed: pd.Series, photos: pd.DataFrame) -> np.ndarray:
        if name == OWN_VECTORS:
            path, rows = str(self.recipe.source.embeddings), photos["source_row"].to_numpy()
            return np.vstack(list(load_own_vectors(path, listed.array, rows)))
        encoder, cache, model = ENCODERS[name], self.folder.cache, None
        if encoder.pretrained:
            model = network_for(name, self.recipe.model, self.folder)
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
        folder = self.folder.work / "neighbors" / digest.hexdigest()[:16]
        paths = [folder / f"{shard}.npy" for shard in range(shards)]
        for shard, path in enumerate(paths):
            if not has_table(path):
                queries, database = shard_points(vectors, None, SEED, (shard, shards))
                keep_table(path, search(queries, database, k, rules, self.threads), self.threads)
        return paths

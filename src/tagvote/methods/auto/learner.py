"""What both uses of the auto method share: the words it can learn, a probe, and a sample."""

from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd
from scipy import sparse

from tagvote.methods.auto.probe import FOLDS, Probe
from tagvote.methods.folksonomy import Folksonomy
from tagvote.neighbors.points import first_copies
from tagvote.parallel import one_blas_thread, thread_map
from tagvote.progress import with_progress

FEWEST_PHOTOS = 10
FEWEST_OWNERS = 3
_MOST_WORDS = 10_000
_SAMPLE = 2000


class Learner:
    """Sees pixels, user tags and owners, and nothing else. Without owners, a photo is one.

    columns: for each word its column in `labels`, or -1 if it is too rare to learn.
    labels: photos × learnable words, most widely used first.
    weights: of the photos, in a probe. folds: each photo's.
    rates: each of those words' share of the tagged photos.
    sample: sorted rows of tagged photos, on which settings are chosen.
    """

    def __init__(self, folksonomy: Folksonomy) -> None:
        points, tags, owners = folksonomy.points, folksonomy.tags, folksonomy.rules.owners
        self.folksonomy = folksonomy
        groups = np.arange(tags.photos) if owners is None else owners[: tags.photos]
        uses = pd.DataFrame({"word": tags.ids, "owner": groups[tags.rows]})
        self.owner_counts = np.bincount(uses.drop_duplicates()["word"], minlength=len(tags.words))
        # A photo that nobody tagged is no evidence against any tag.
        usable = (np.diff(tags.starts) > 0) & (points.norms > 0)
        learnable = (tags.counts >= FEWEST_PHOTOS) & (self.owner_counts >= FEWEST_OWNERS)
        learnable &= usable.any()
        if folksonomy.meanings:  # better than learning from the few photos without a word
            learnable &= np.count_nonzero(np.diff(tags.starts)) - tags.counts >= FEWEST_PHOTOS
        by_use = np.argsort(-self.owner_counts, kind="stable")
        self.words = by_use[learnable[by_use]][:_MOST_WORDS]
        self.columns = np.full(len(tags.words), -1)
        self.columns[self.words] = np.arange(len(self.words))
        carried = sparse.csr_array(
            (np.ones(len(tags.ids), np.float32), tags.ids, tags.starts),
            shape=(tags.photos, len(tags.words)),
        )
        self.labels = carried[:, self.words]
        tagged = max(np.count_nonzero(np.diff(tags.starts)), 1)
        self.rates = (tags.counts[self.words] / tagged).astype(np.float32)

        # An owner's weight grows with the root of their photos: more than one, far less than all.
        self.weights = usable / np.sqrt(np.maximum(np.bincount(groups, usable), 1))[groups]
        rng = np.random.default_rng(folksonomy.seed)
        self.folds = rng.permutation(groups.max() + 1)[groups] % FOLDS
        if owners is None:  # or a photo's copies would vouch for it, each in another measure
            self.folds = self.folds[first_copies(points)]
        self.sample = np.sort(rng.permutation(np.flatnonzero(usable))[:_SAMPLE])
        self._sample_predictions: np.ndarray | None = None

    @cached_property
    @one_blas_thread
    def probe(self) -> Probe:
        points, threads = self.folksonomy.points, self.folksonomy.threads
        return Probe(points, self.labels, self.weights, self.folds, threads)

    @property
    def sample_predictions(self) -> np.ndarray:
        """Sample × words, each photo without its own fold."""
        if self._sample_predictions is None:
            self.held_out(np.empty(0, int), np.empty(0, int))
        return cast(np.ndarray, self._sample_predictions)

    @one_blas_thread
    def held_out(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The probe on pairs of a fitted photo and a word, each without the photo's fold.

        The folds' fits are dear and too large to keep, so they serve the sample in the same pass.
        """
        points, probe = self.folksonomy.points, self.probe
        of_pairs = np.zeros(len(rows), np.float32)
        of_sample = np.zeros((len(self.sample), len(self.words)), np.float32)

        def predict(fold: int) -> None:
            fit, mine = probe.fit(without_fold=fold), np.flatnonzero(self.folds[rows] == fold)
            of_pairs[mine] = fit.of_pairs(points, rows[mine], columns[mine])
            sampled = self.folds[self.sample] == fold
            of_sample[sampled] = fit(points[self.sample[sampled]])

        list(with_progress(thread_map(predict, range(FOLDS), self.folksonomy.threads), FOLDS))
        self._sample_predictions = of_sample
        return of_pairs

    def vote_shares(self, neighbors: np.ndarray, words: int | None = None) -> np.ndarray:
        """For rows of neighbours, the share that carries each of the first `words` words."""
        real = neighbors >= 0
        voters = real.sum(axis=1)
        ballots = sparse.csr_array(
            (np.ones(voters.sum(), np.float32), neighbors[real], np.r_[0, voters.cumsum()]),
            shape=(len(neighbors), self.labels.shape[0]),
        )
        labels = self.labels if words is None else self.labels[:, :words]
        return (ballots @ labels).toarray() / np.maximum(voters, 1)[:, None].astype(np.float32)


def candidate_ks(most: int) -> list[int]:
    return sorted({max(most // divisor, min(most, 5)) for divisor in (32, 16, 8, 4, 2, 1)})

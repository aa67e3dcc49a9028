"""What both uses of the auto method share: the words it can learn, a probe, and a sample."""

import numpy as np
import pandas as pd
from scipy import sparse

from tagvote.neighbors.points import OwnerRules
from tagvote.parallel import blocks, thread_map
from tagvote.relevance.probe import FOLDS, Probe
from tagvote.relevance.voting import Folksonomy

FEWEST_PHOTOS = 10
FEWEST_OWNERS = 3
_MOST_WORDS = 10_000
_SAMPLE = 2000


class Learner:
    """Sees pixels, user tags and owners, and nothing else. Without owners, a photo is one.

    columns: for each word its column in `labels`, or -1 if it is too rare to learn.
    labels: photos × learnable words, most widely used first.
    sample: sorted rows of tagged photos, on which settings are chosen.
    """

    def __init__(
        self, folksonomy: Folksonomy, owners: np.ndarray | None, seed: int, threads: int
    ) -> None:
        points, tags = folksonomy.points, folksonomy.tags
        self.folksonomy, self.threads = folksonomy, threads
        self.rules = OwnerRules(owners)
        groups = np.arange(tags.photos) if owners is None else owners[: tags.photos]
        uses = pd.DataFrame({"word": tags.ids, "owner": groups[tags.rows]})
        self.owner_counts = np.bincount(uses.drop_duplicates()["word"], minlength=len(tags.words))
        learnable = (tags.counts >= FEWEST_PHOTOS) & (self.owner_counts >= FEWEST_OWNERS)
        by_use = np.argsort(-self.owner_counts, kind="stable")
        self.words = by_use[learnable[by_use]][:_MOST_WORDS]
        self.columns = np.full(len(tags.words), -1)
        self.columns[self.words] = np.arange(len(self.words))
        carried = sparse.csr_array(
            (np.ones(len(tags.ids), np.float32), tags.ids, tags.starts),
            shape=(tags.photos, len(tags.words)),
        )
        self.labels = carried[:, self.words]

        # A photo that nobody tagged is no evidence against any tag.
        usable = (np.diff(tags.starts) > 0) & (points.norms > 0)
        # An owner's weight grows with the root of their photos: more than one, far less than all.
        weights = usable / np.sqrt(np.maximum(np.bincount(groups, usable), 1))[groups]
        rng = np.random.default_rng(seed)
        self.folds = rng.permutation(groups.max() + 1)[groups] % FOLDS
        self.sample = np.sort(rng.permutation(np.flatnonzero(usable))[:_SAMPLE])
        self.probe = Probe(points, self.labels, weights, self.folds, threads)

    def held_out_predictions(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probe on some learnable pairs, and on sample × words, each without its own fold."""
        points, tags = self.folksonomy.points, self.folksonomy.tags
        rows, columns = tags.rows[pairs], self.columns[tags.ids[pairs]]
        of_pairs = np.zeros(len(pairs), np.float32)
        of_sample = np.zeros((len(self.sample), len(self.words)), np.float32)

        def predict(fold: int) -> None:
            fit = self.probe.fit(without_fold=fold)
            mine = np.flatnonzero(self.folds[rows] == fold)
            for block in blocks(len(mine), 1024):
                part = mine[block.start : block.stop]
                of_pairs[part] = fit.of_pairs(points[rows[part]], columns[part])
            sampled = self.folds[self.sample] == fold
            of_sample[sampled] = fit(points[self.sample[sampled]])

        list(thread_map(predict, range(FOLDS), self.threads))
        return of_pairs, of_sample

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

"""RelExample (Li and Snoek): classifiers from the best positives and the hardest negatives."""

import numpy as np
import pandas as pd

from tagvote.methods.survey.classifiers import BAG, Classifiers, Trainer, calibrated_mean, draw
from tagvote.methods.survey.semanticfield import SemanticField
from tagvote.methods.survey.svm import fit_svm, margins
from tagvote.methods.survey.vocabulary import only
from tagvote.methods.voting import Baseline

_ROUNDS = 10
_POOL, _HARDEST = 5000, 1000
_SKIPPED_SHARE = 0.01  # the very hardest mostly show the word, and only lack the tag


class RelExample(Classifiers):
    def trainer(self, words: np.ndarray) -> Trainer:
        inputs, best = self.inputs(self.folksonomy.points), self._best_examples(words)

        def train(
            word: int, carriers: np.ndarray, others: np.ndarray, rng: np.random.Generator
        ) -> np.ndarray:
            positives, bags = best.get(word, carriers), [draw(others, BAG, rng)]
            planes = [fit_svm(inputs, positives, bags[0])]
            for _ in range(_ROUNDS - 1):
                pool = draw(others, _POOL, rng)
                hardest = np.argsort(-margins(inputs, pool, np.mean(planes, axis=0)), kind="stable")
                bags.append(np.sort(pool[hardest[int(_SKIPPED_SHARE * len(pool)) :][:_HARDEST]]))
                same = np.array_equal(bags[-1], bags[-2])
                planes.append(planes[-1] if same else fit_svm(inputs, positives, bags[-1]))
            return calibrated_mean(inputs, planes, positives, np.unique(np.concatenate(bags)))

        return train

    def _best_examples(self, words: np.ndarray) -> dict[int, np.ndarray]:
        """For those with more photos than a bag holds, the rows of the best mean rank."""
        voters, tags = self.folksonomy, self.folksonomy.tags
        crowded = np.isin(tags.ids, words[tags.counts[words] > BAG])
        if not crowded.any():
            return {}
        asked = only(tags, crowded & (voters.points.norms > 0)[tags.rows])
        queries = voters.own.asking(asked)
        scores = pd.DataFrame({m: m(voters).score(queries) for m in (SemanticField, Baseline)})
        ranks = scores.groupby(asked.ids).rank(ascending=False).sum(axis=1).to_numpy()
        order = np.argsort(ranks, kind="stable")
        rows, ids = asked.rows[order], asked.ids[order]
        return {word: np.sort(rows[ids == word][:BAG]) for word in np.unique(ids).tolist()}

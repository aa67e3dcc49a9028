"""The words whose meaning no verdict and no merge depends on, and that so need no vector."""

import numpy as np

from tagvote.collection.tags import TagIndex, are_classes
from tagvote.methods.auto.learner import FEWEST_PHOTOS
from tagvote.verdicts.evidence import never_shown
from tagvote.verdicts.merges import variants_by_use
from tagvote.verdicts.vocabulary import Vocabulary


def idle_words(tags: TagIndex, vocabulary: Vocabulary) -> np.ndarray:
    """For each word, whether it is rare and of a kind that pixels neither refute nor confirm.

    A frequent one helps to set the level from which words count as visual. Any class may be
    proposed for another, and meaning tells a misspelling from another word.
    """
    if vocabulary.spellings is None or are_classes(tags):
        return np.zeros(len(tags.words), bool)
    words = vocabulary.describe(tags.words, classes=False).assign(tag=tags.words)
    idle = never_shown(words).to_numpy(bool) & (tags.counts < FEWEST_PHOTOS)
    variants, _ = variants_by_use(tags, vocabulary.spellings.reindex(tags.words))
    idle[variants[["word", "into"]].to_numpy(int)] = False
    return idle

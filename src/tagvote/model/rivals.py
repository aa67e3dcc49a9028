"""Where each photo has one label: the other class that suits it best."""

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex
from tagvote.methods.auto.scorer import Auto
from tagvote.methods.folksonomy import Queries
from tagvote.methods.scorer import best_lacking
from tagvote.parallel import blocks
from tagvote.verdicts.standing import standings

_CANDIDATES = 3  # by the labels, and as many by meaning


def find_rivals(judge: Auto, queries: Queries) -> pd.DataFrame:
    """For each of the queries' pairs a fitted `word`, or -1, and its `standing`."""
    photos, meanings = len(queries.points), judge.folksonomy.meanings
    found = [judge.suggest(queries, _CANDIDATES)[0]] if len(judge.learner.words) else []
    if meanings is not None:
        known = np.arange(len(meanings.vectors))
        parts = (queries[block] for block in blocks(photos, 1024))
        fits = ((meanings.sides_of(part.points) @ meanings.vectors.T, part) for part in parts)
        found.append(
            np.vstack([best_lacking(fit, known, part, _CANDIDATES)[0] for fit, part in fits])
        )
    words = np.hstack([np.empty((photos, 0), int), *found])
    words[np.diff(queries.carried.starts) != 1] = -1
    pairs = pd.DataFrame(
        {"row": np.nonzero(words >= 0)[0], "word": words[words >= 0]}
    ).drop_duplicates()
    starts = np.searchsorted(pairs["row"], np.arange(photos + 1))
    asked = TagIndex(starts, pairs["word"].to_numpy(np.int32), queries.carried.words)
    scores = judge.score(queries.asking(asked)) if len(pairs) else np.empty(0)
    pairs = pairs.assign(
        score=scores, standing=standings(scores, asked.ids, judge.assessment.words["null"])
    )
    best = pairs.sort_values(["score", "word"], ascending=[False, True]).drop_duplicates("row")
    rivals = best.set_index("row").reindex(queries.carried.rows).reset_index(drop=True)
    return rivals.assign(word=rivals["word"].fillna(-1).astype(int))

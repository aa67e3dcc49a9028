"""Suggestions by any method, as a table."""

import numpy as np
import pandas as pd

from tagvote.neighbors.points import Points, Table
from tagvote.relevance.auto_suggestions import Suggester
from tagvote.relevance.learner import Learner
from tagvote.relevance.methods import AUTO
from tagvote.relevance.voting import Folksonomy, suggest_words


def suggest(
    folksonomy: Folksonomy,
    queries: Points,
    table: Table,
    owners: np.ndarray | None,
    method: str,
    k: int,
    top: int,
    seed: int,
    threads: int,
) -> pd.DataFrame:
    """`query` (a position in `queries`), `tag` and `score`, best first for each query."""
    top = max(min(top, len(folksonomy.tags.words)), 1)
    if method == AUTO:
        suggester = Suggester(Learner(folksonomy, owners, seed, threads), k)
        words, scores = suggester.suggest(queries, table, top)
    else:
        words, scores = suggest_words(folksonomy, queries, table, method, k, top, threads)
    found = words >= 0
    tags = folksonomy.tags.words[words[found]]
    return pd.DataFrame({"query": np.nonzero(found)[0], "tag": tags, "score": scores[found]})

"""Which of the auto method's suggestions are worth a person's time, and how sure each one is."""

import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from tagvote.collection.tags import TagIndex, normalize_all
from tagvote.features.grid import unit_length
from tagvote.methods.folksonomy import Folksonomy
from tagvote.verdicts.evidence import reasons_unknown
from tagvote.verdicts.looks import Looks, comparable

CANDIDATES = 30  # for each photo
MOST_PER_PHOTO = 5
LEAST_CHANCE = 0.75
_RELATED_MEANING = 0.35  # the cosine of `tiger` to `animal` is above it, and `boat` to `water` not
_ENOUGH_EXAMPLES, _MOSTLY = 50, 0.6


def can_be_suggested(words: pd.DataFrame, knows_meanings: bool) -> np.ndarray:
    """Pixels cannot tell a place or a name. A rare word has a chance only by its meaning."""
    learned = reasons_unknown(words) == ""
    if knows_meanings:
        known = (words["english"] != "") & ((words["owners"] > 1) | words["auc"].isna())
        learned = (learned | known) & (words["concrete"] >= 0.5)
    return (learned & (words["kind"] == "") & ~words["parent"]).to_numpy(bool)


def without_variants(found: pd.DataFrame, tags: TagIndex, merges: pd.DataFrame) -> pd.DataFrame:
    """Of words that could merge, the most used stands for all, on photos that have none of them."""
    links = np.array([tags.words.get_indexer(normalize_all(merges[n])) for n in ("tag", "into")])
    links, size = links[:, (links >= 0).all(axis=0)], len(tags.words)
    graph = sparse.coo_array((np.ones(links.shape[1]), tuple(links)), (size, size))
    groups = connected_components(graph, directed=False)[1]
    heads = pd.Series(tags.counts).groupby(groups).idxmax().to_numpy()[groups]
    words, rows = found["word"].to_numpy(), found["row"].to_numpy()
    has_one = np.isin(rows * size + words, tags.rows * size + heads[tags.ids])
    return found[(heads[words] == words) & ~has_one]


def chances_of(found: pd.DataFrame, folksonomy: Folksonomy) -> np.ndarray:
    """That each `row` shows its `word`. It is 0 where a tag of the photo already says so."""
    tags, meanings = folksonomy.tags, folksonomy.meanings
    looks = Looks(comparable(folksonomy), int(np.count_nonzero(np.diff(tags.starts))))
    carriers = np.split(folksonomy.carriers, np.cumsum(tags.counts)[:-1])
    directions = unit_length(meanings.vectors).astype(np.float32) if meanings else None
    chances, rows = np.zeros(len(found)), found["row"].to_numpy()
    for places in found.groupby("word").indices.values():
        word = found["word"].iloc[places[0]]
        look = looks.learn(meanings.vectors[word] if meanings else None, carriers[word])
        chances[places] = special.expit(look.odds(looks.points[rows[places]]))
        if directions is None or chances[places].max() < LEAST_CHANCE:
            continue
        # A related word whose photos mostly show this one is a kind of it, or another name for it.
        for other in np.flatnonzero(directions @ directions[word] >= _RELATED_MEANING):
            odds = look.odds(looks.points[carriers[other][:_ENOUGH_EXAMPLES]])
            if (odds > 0).mean() >= _MOSTLY:
                chances[places[np.isin(rows[places], carriers[other])]] = 0
    return chances


def as_moves(found: pd.DataFrame, tags: TagIndex, first_look: pd.DataFrame) -> pd.DataFrame:
    """Where classes compete, a photo gets one at most: with a label, only the proposed one."""
    rivals = first_look.assign(row=tags.rows, word=first_look["rival"])
    moves = found.merge(rivals[["row", "word", "rival_chance"]])
    unlabelled = found[np.diff(tags.starts)[found["row"]] == 0]
    best = unlabelled.sort_values("p_right", ascending=False, kind="stable").drop_duplicates("row")
    return pd.concat([best, moves.assign(p_right=moves["rival_chance"])[found.columns]])


def surest(found: pd.DataFrame) -> pd.DataFrame:
    """`row`, `tag`, `score` and `p_right`, by photo, the likeliest first."""
    shown = found[found["p_right"] >= LEAST_CHANCE]
    shown = shown.sort_values(["row", "p_right", "tag"], ascending=[True, False, True])
    shown = shown.groupby("row").head(MOST_PER_PHOTO).reset_index(drop=True)
    return shown.assign(score=shown["score"].clip(0, 1))[["row", "tag", "score", "p_right"]]

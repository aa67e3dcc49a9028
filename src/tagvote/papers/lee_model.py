"""Lee's analytical model (Eq. 2-7, 9-14, A-1 to A-4), and the curves that it describes."""

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex
from tagvote.neighbors.points import Points
from tagvote.neighbors.search import search

_SAMPLE = 200  # judged tags of each kind
_STEPS = 101


def share_found(k: np.ndarray, turn: float, photos: int, relevant: bool) -> np.ndarray:
    """V(k) / |R_w| by Eq. A-1 for a relevant tag and Eq. A-3 for another. `turn` is k′."""
    if relevant:
        return np.minimum(k / max(turn, 1), 1)
    return np.maximum(k - turn, 0) / max(photos - turn, 1)


def predicted_relevance(
    k: np.ndarray, turn: float, photos: int, relevant: bool, mass: float, tagging_gap: float
) -> np.ndarray:
    """Eq. 2 less Eq. 3: k · ε · (P(w|R_w) − P(w|R_wᶜ)), the last factor being `tagging_gap`.

    With |R_w| as the `mass`, ε is that of Eq. 4 and 6; with Q of Eq. 9, that of Eq. 11 and 13.
    """
    return mass * (share_found(k, turn, photos, relevant) - k / photos) * tagging_gap


def fit_turn(k: np.ndarray, measured: np.ndarray, photos: int, relevant: bool) -> int:
    """The k′ whose curve is closest to the measured one in least squares."""
    turns = np.unique(np.linspace(0, photos, 2001).round())
    errors = [np.square(share_found(k, t, photos, relevant) - measured).sum() for t in turns]
    return int(turns[np.argmin(errors)])


def search_curves(
    points: Points, tags: TagIndex, judged: pd.DataFrame, concepts: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """Measured and modelled curves over all k, as means over a sample of judged tags.

    Columns: `relevant`, `k`, `turn`; the shares of R_w found (`measured`, `ideal`, `real`,
    `random`); and the scores `baseline`, `visual`, `baseline_model`, `visual_model`.
    """
    photos = len(points) - 1
    k = np.linspace(0, photos, _STEPS).round().astype(int)
    shown = (
        pd.crosstab(concepts["row"], concepts["tag"]).reindex(range(len(points)), fill_value=0) > 0
    )
    rng = np.random.default_rng(seed)
    curves = []
    for relevant, pairs in judged.groupby("relevant"):
        sample = pairs.iloc[np.sort(rng.permutation(len(pairs))[:_SAMPLE])]
        found = search(points[sample["row"].to_numpy()], points, photos, memory_mb=512)
        loaded = (block.load() for block in found)
        ranked = (one for n in loaded for one in zip(n.rows, n.similarities, strict=True))
        each = [
            _curves_of_pair(rows, similarities, seed_row, tag, tags, shown, k, bool(relevant))
            for (rows, similarities), seed_row, tag in zip(
                ranked, sample["row"], sample["tag"], strict=True
            )
        ]
        mean = pd.DataFrame(np.mean([c.to_numpy() for c in each], axis=0), columns=each[0].columns)
        turn = fit_turn(k, mean["measured"].to_numpy(), photos, bool(relevant))
        for method in ("baseline", "visual"):
            # The model is linear in mass times gap, so the mean of that product stands for both.
            gain = mean.pop(f"{method}_gain").iloc[0]
            mean[f"{method}_model"] = predicted_relevance(k, turn, photos, bool(relevant), gain, 1)
        real = share_found(k, turn, photos, bool(relevant))
        curves.append(mean.assign(relevant=relevant, k=k, turn=turn, real=real, random=k / photos))
    return pd.concat(curves, ignore_index=True)


def _curves_of_pair(
    rows: np.ndarray,
    similarities: np.ndarray,
    seed_row: int,
    tag: str,
    tags: TagIndex,
    shown: pd.DataFrame,
    k: np.ndarray,
    relevant: bool,
) -> pd.DataFrame:
    photos, real = len(rows), rows >= 0
    carries = np.zeros(tags.photos, bool)
    carries[tags.rows[tags.ids == tags.words.get_loc(tag)]] = True
    votes, shows = carries[rows] & real, shown[tag].to_numpy()[rows] & real
    weighted = votes * similarities.astype(float)
    size = max(shows.sum(), 1)
    gap = (votes & shows).sum() / size - (votes & ~shows).sum() / max(photos - size, 1)
    concepts = shown.to_numpy()
    akin = concepts[:, concepts[seed_row]].any(axis=1)[rows] & ~shows  # the paper's R_I

    def running(values: np.ndarray) -> np.ndarray:
        return np.r_[0, np.cumsum(values)][k]

    return pd.DataFrame(
        {
            "measured": running(shows) / size,
            "ideal": share_found(k, size if relevant else akin.sum(), photos, relevant),
            "baseline": running(votes) - k * votes.sum() / photos,
            "visual": running(weighted) - k * weighted.sum() / photos,
            "baseline_gain": size * gap,
            "visual_gain": weighted.sum() * gap,
        }
    )

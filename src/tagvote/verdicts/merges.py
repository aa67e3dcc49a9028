"""Proposals to merge two words into one, each with its evidence."""

import numpy as np
import pandas as pd
from scipy import sparse

from tagvote.collection.tags import TagIndex, as_text, usual_spellings
from tagvote.features.grid import unit_length
from tagvote.methods.folksonomy import Folksonomy
from tagvote.parallel import blocks
from tagvote.words.variants import written_variants

_MOST_COMPARED = 3000  # words, for synonyms
_SAME_MEANING, _RELATED_MEANING, _LIKE_PHOTOS = 0.82, 0.55, 0.5
_COLUMNS = [
    "tag",
    "into",
    "kind",
    "photos",
    "into_photos",
    "both",
    "photo_similarity",
    "meaning_similarity",
]


def propose_merges(
    folksonomy: Folksonomy, table: pd.DataFrame, words: pd.DataFrame
) -> pd.DataFrame:
    """The rows of merges.csv. `table` is as `tag_table` gives it, and `words` as in `Evidence`."""
    tags, spellings = folksonomy.tags, usual_spellings(table).reindex(folksonomy.tags.words)
    found, by_use = variants_by_use(tags, spellings)
    if folksonomy.meanings is not None:
        # Names of one kind, such as two cities, are near in meaning too.
        eligible = (words["kind"] == "") & (tags.counts > 1) & ~tags.words.str.contains(r"\d")
        compared = by_use[eligible.to_numpy()[by_use]][:_MOST_COMPARED]
        synonyms = _synonyms(folksonomy.meanings.vectors, compared)
        # Two words that no dictionary has are often near by their letters alone.
        common = words["common"].to_numpy()
        found = pd.concat([found, synonyms[common[synonyms["word"]] | common[synonyms["into"]]]])
    found = found.drop_duplicates("word").reset_index(drop=True)
    merged, into = found["word"].to_numpy(int), found["into"].to_numpy(int)
    merges = found.assign(
        tag=as_text(spellings.iloc[merged]),
        into=as_text(spellings.iloc[into]),
        photos=tags.counts[merged],
        into_photos=tags.counts[into],
        **_evidence(folksonomy, merged, into),
    )
    by_letters = merges["kind"].isin(["misspelling", "accents"])
    unrelated = by_letters & (merges["meaning_similarity"] < _RELATED_MEANING)
    doubted = unrelated | (merges["kind"] == "synonym")
    merges = merges[~doubted | (merges["photo_similarity"] >= _LIKE_PHOTOS)]
    merges = pd.concat([merges[_COLUMNS], _other_spacings(table, spellings)])
    return merges.sort_values(
        ["photos", "into_photos", "tag"], ascending=[False, False, True], ignore_index=True
    )


def variants_by_use(tags: TagIndex, spellings: pd.Series) -> tuple[pd.DataFrame, np.ndarray]:
    """`written_variants` in the words' ids, and those ids in order of use."""
    by_use = np.lexsort((spellings.str.len(), -tags.counts))  # then the shorter, then the earlier
    found = written_variants(spellings.iloc[by_use].tolist())
    return found.assign(word=by_use[found["word"]], into=by_use[found["into"]]), by_use


def _synonyms(meanings: np.ndarray, words: np.ndarray) -> pd.DataFrame:
    """Each word's nearest in meaning among those before it, if that is near enough."""
    directions = unit_length(meanings[words]).astype(np.float32)
    similarities = np.tril(directions @ directions.T, -1)
    near = similarities.max(axis=1, initial=0) >= _SAME_MEANING
    nearest = similarities[near].argmax(axis=1) if near.any() else np.empty(0, int)
    return pd.DataFrame({"word": words[near], "into": words[nearest], "kind": "synonym"})


def _evidence(folksonomy: Folksonomy, words: np.ndarray, into: np.ndarray) -> dict[str, np.ndarray]:
    """`photo_similarity` is the cosine of the two words' mean photos, less the mean of all."""
    tags, points, meanings = folksonomy.tags, folksonomy.points, folksonomy.meanings
    uses = sparse.csc_array(
        (np.ones(len(tags.ids), np.float32), (tags.rows, tags.ids)), (tags.photos, len(tags.words))
    )
    chosen, places = np.unique([words, into], return_inverse=True)
    carriers, places = uses[:, chosen].tocsr(), places.reshape(2, -1)
    sums, total = np.zeros((len(chosen), points.vectors.shape[1]), np.float32), np.float32(0)
    for block in blocks(len(points) if len(chosen) else 0, 8192):
        unit = points[block].unit(np.float32)
        sums += carriers[block.start : block.stop].T @ unit
        total += unit.sum(axis=0)
    centres = sums / tags.counts[chosen, None] - total / len(points)
    return {
        "both": (uses[:, words] * uses[:, into]).sum(axis=0).astype(int),
        "photo_similarity": _cosines(*centres[places]),
        "meaning_similarity": np.full(len(words), np.nan)
        if meanings is None
        else _cosines(meanings.vectors[words], meanings.vectors[into]),
    }


def _cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (unit_length(first) * unit_length(second)).sum(axis=1).round(2)


def _other_spacings(table: pd.DataFrame, usual: pd.Series) -> pd.DataFrame:
    """These are one word here already, but two in the owner's program."""
    sizes = table.groupby(["tag", "spelling"]).size().reset_index(name="photos")
    sizes["into"] = usual.reindex(sizes["tag"]).array
    others = sizes[sizes["spelling"] != sizes["into"]]
    into_photos = sizes.set_index("spelling")["photos"].reindex(others["into"]).array
    same_but_case = others["spelling"].str.casefold() == others["into"].str.casefold()
    kind = np.where(same_but_case, "case", "spacing")
    merges = others.assign(tag=others["spelling"], kind=kind, into_photos=into_photos, both=0)
    return merges.assign(photo_similarity=np.nan, meaning_similarity=np.nan)[_COLUMNS]

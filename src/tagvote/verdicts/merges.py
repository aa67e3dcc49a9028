"""Proposals to merge two words into one, each with its evidence."""

import numpy as np
import pandas as pd
from scipy import sparse

from tagvote.collection.tags import TagIndex, as_text, normalize_all, usual_spellings
from tagvote.features.grid import unit_length
from tagvote.methods.auto.learner import FEWEST_PHOTOS
from tagvote.methods.folksonomy import Folksonomy
from tagvote.parallel import blocks
from tagvote.words.foreign import are_foreign
from tagvote.words.kind import Kind
from tagvote.words.variants import respellings, written_variants

_MOST_COMPARED = 3000  # words, for synonyms
_SAME_MEANING, _RELATED_MEANING, _LIKE_PHOTOS = 0.82, 0.55, 0.5
# A translation's meaning may be further off, so its photos count too, and a more used word wins.
_NEAR_MEANING, _PER_PHOTO_SIMILARITY, _TRANSLATED, _PER_USE = 0.35, 0.5, 0.75, 0.05
_NEARER_MEANING = 0.66  # to a rare word, whose photos tell little, or to one that is not English
# How well a word for the same thing fits the other's photos, beside that word itself.
_AS_WELL = (0.82, 1.4)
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
        found = pd.concat([found, _by_meaning(folksonomy, compared, words, spellings)])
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
    slips = merges[merges["kind"] == "misspelling"]
    merges.loc[slips.index[are_foreign(slips["tag"].tolist())], "kind"] = "translation"
    is_open = (words["kind"] != Kind.NAME).to_numpy() & ~spellings.isin(merges["tag"]).to_numpy()
    corrections = _by_dictionary(tags, spellings[is_open])
    # A misspelling that is more used than the right word must not draw that into it.
    merges = merges[~merges["into"].isin(corrections["tag"])]
    merges = pd.concat([merges[_COLUMNS], corrections, _other_spacings(table, spellings)])
    return merges.sort_values(
        ["photos", "into_photos", "tag"], ascending=[False, False, True], ignore_index=True
    )


def variants_by_use(tags: TagIndex, spellings: pd.Series) -> tuple[pd.DataFrame, np.ndarray]:
    """`written_variants` in the words' ids, and those ids in order of use."""
    by_use = np.lexsort((spellings.str.len(), -tags.counts))  # then the shorter, then the earlier
    found = written_variants(spellings.iloc[by_use].tolist())
    return found.assign(word=by_use[found["word"]], into=by_use[found["into"]]), by_use


def _by_meaning(
    folksonomy: Folksonomy, ids: np.ndarray, words: pd.DataFrame, spellings: pd.Series
) -> pd.DataFrame:
    """For each of these words, a synonym or else a translation among those before it."""
    meanings, order = folksonomy.meanings, np.arange(len(ids))
    assert meanings
    means, centre = _mean_photos(folksonomy, ids)
    sides = meanings.vectors[ids], means - centre
    senses, photos = (np.tril(unit @ unit.T, -1) for unit in map(_directions, sides))
    # `puppy` fits the photos of dogs far worse than `dog` does, and `gato` those of cats as well.
    fits = meanings.vectors[ids] @ means[:, meanings.columns].T
    as_well = (fits >= _AS_WELL[0] * fits.diagonal()) & (fits <= _AS_WELL[1] * fits.diagonal())
    # Two words that no dictionary has are often near by their letters alone.
    common, english = words["common"].to_numpy()[ids], words["english"].to_numpy()[ids] != ""
    synonyms = senses * (as_well & (senses >= _SAME_MEANING) & (common | common[:, None]))
    closeness = senses + _PER_PHOTO_SIMILARITY * photos
    is_known = english & (folksonomy.tags.counts[ids] >= FEWEST_PHOTOS)
    least = np.where(is_known, _NEAR_MEANING, _NEARER_MEANING).astype(np.float32)
    near = as_well & (senses >= least) & (closeness >= _TRANSLATED)
    near &= english != english[:, None]
    foreign = ~english & (near.any(axis=0) | near.any(axis=1))
    foreign[foreign] = are_foreign(spellings.iloc[ids[foreign]].tolist())
    # Of a word in another language there is one translation, though many things look like it.
    ranks = near * (closeness + _PER_USE * np.log(folksonomy.tags.counts[ids]))
    ranks = np.maximum(ranks, ranks.T) * foreign[:, None]
    found, names = [], folksonomy.tags.words
    for kind, scores in (("translation", ranks), ("synonym", synonyms)):
        for word in order[scores.any(axis=1)]:
            into, merged = ids[sorted([word, scores[word].argmax()])]
            # `siberian husky` is a kind of `husky`, though an `airplane` is a `plane`.
            if words["common"][merged] or not names[merged].endswith(names[into]):
                found.append((merged, into, kind))
    return pd.DataFrame(found, columns=["word", "into", "kind"])


def _by_dictionary(tags: TagIndex, spellings: pd.Series) -> pd.DataFrame:
    """The collection need not have the right spelling."""
    found = pd.DataFrame({"tag": as_text(spellings), "into": as_text(respellings(list(spellings)))})
    found, counts = found[found["tag"] != found["into"]], pd.Series(tags.counts, tags.words)
    photos, into_photos = (
        counts.reindex(normalize_all(found[name]), fill_value=0).to_numpy() for name in found
    )
    found = found.assign(kind="misspelling", photos=photos, into_photos=into_photos, both=0)
    return found.reindex(columns=_COLUMNS)


def _uses(tags: TagIndex) -> sparse.csc_array:
    ones = np.ones(len(tags.ids), np.float32)
    return sparse.csc_array((ones, (tags.rows, tags.ids)), (tags.photos, len(tags.words)))


def _mean_photos(folksonomy: Folksonomy, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each word, and of the collection."""
    tags, points = folksonomy.tags, folksonomy.points
    carriers, sums = _uses(tags)[:, words].tocsr(), np.zeros((len(words), points.vectors.shape[1]))
    total = np.zeros(sums.shape[1])
    for block in blocks(len(points) if len(words) else 0, 8192):
        unit = points[block].unit(np.float32)
        sums += carriers[block.start : block.stop].T @ unit
        total += unit.sum(axis=0)
    return (sums / tags.counts[words, None]).astype(np.float32), total / len(points)


def _evidence(folksonomy: Folksonomy, words: np.ndarray, into: np.ndarray) -> dict[str, np.ndarray]:
    """`photo_similarity` is the cosine of the two words' mean photos, less the mean of all."""
    uses, meanings = _uses(folksonomy.tags), folksonomy.meanings
    chosen, places = np.unique([words, into], return_inverse=True)
    means, centre = _mean_photos(folksonomy, chosen)
    return {
        "both": (uses[:, words] * uses[:, into]).sum(axis=0).astype(int),
        "photo_similarity": _cosines(*(means - centre)[places.reshape(2, -1)]),
        "meaning_similarity": np.full(len(words), np.nan)
        if meanings is None
        else _cosines(meanings.vectors[words], meanings.vectors[into]),
    }


def _directions(vectors: np.ndarray) -> np.ndarray:
    return unit_length(vectors).astype(np.float32)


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

"""Ranking an output folder's photos for some tags, or for a text."""

import difflib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.collection.tags import normalize, usual_spellings
from tagvote.errors import InputError
from tagvote.features.registry import BEST, ENCODERS, require_installed
from tagvote.parallel import blocks
from tagvote.run.options import network_for
from tagvote.store.folder import OutputFolder
from tagvote.verdicts.names import Reason


def by_tags(folder: OutputFolder, spellings: Sequence[str]) -> pd.DataFrame:
    """`image`, `score` and `tags`: by how many of the tags a photo has, their sum, then name.

    A parent keyword stands for all beneath it, of which a photo's best counts.
    """
    results = folder.results()
    decided = results.decide(folder.marks(results), folder.protected()).table[["score", "reason"]]
    tags = results.tags.join(decided).assign(
        image=results.photos["image"].array.take(results.tags["row"])
    )
    parts = []
    for spelling in {normalize(spelling): spelling for spelling in spellings}.values():
        found = tags[tags["tag"].isin(_with_children(spelling, results.branches))]
        if found.empty:
            raise InputError(f"No photo has the tag {spelling!r}. {_hint(tags, spelling)}")
        found = found[found["reason"] != Reason.JUDGED_WRONG]
        best = found.sort_values("score", ascending=False, kind="stable")
        parts.append(best.drop_duplicates("image"))
    found = pd.concat(parts).sort_index()
    photos = found.groupby("image", as_index=False).agg(
        matches=("tag", "size"),
        score=("score", "sum"),
        tags=("spelling", lambda own: "|".join(dict.fromkeys(own))),
    )
    ordered = photos.sort_values(["matches", "score", "image"], ascending=[False, False, True])
    return ordered.drop(columns="matches").reset_index(drop=True)


def by_text(folder: OutputFolder, text: str, model: Path | None) -> pd.DataFrame:
    """`image`, `score` (the cosine) and `tags` of every photo, the best described first."""
    from tagvote.features.extraction import extract_texts  # late, as it is slow to load
    from tagvote.features.grid import unit_length

    results, last = folder.results(), folder.history().last_settings
    if not text.strip():
        raise InputError("--text is empty. Describe the photos that you are looking for.")
    if not (photos := folder.vectors()):
        raise InputError(
            f"--text needs a feature that knows words. Run again with --feature {BEST}, which "
            "needs the extra `deep`."
        )
    require_installed(encoder := photos.encoder)
    network = network_for(encoder, model or (last.model if last else None), folder)
    wanted = unit_length(extract_texts(encoder, [text], ENCODERS[encoder].settings, network))[0]
    parts = (photos.vectors[part.start : part.stop] for part in blocks(len(photos.vectors), 8192))
    scores = np.concatenate([unit_length(part) @ wanted for part in parts])
    tags = (
        results.tags.groupby("row")["spelling"]
        .agg("|".join)
        .reindex(photos.images.index, fill_value="")
    )
    ranked = pd.DataFrame({"image": photos.images, "score": scores, "tags": tags})
    return ranked.sort_values(["score", "image"], ascending=[False, True], ignore_index=True)


def _with_children(spelling: str, branches: Sequence[Sequence[str]]) -> set[str]:
    tag = normalize(spelling)
    paths = ([normalize(level) for level in branch] for branch in branches)
    return {tag, *(level for path in paths if tag in path for level in path[path.index(tag) :])}


def _hint(tags: pd.DataFrame, spelling: str) -> str:
    usual = usual_spellings(tags)
    close = difflib.get_close_matches(normalize(spelling), usual.index.tolist(), 3)
    if close:
        return f"Did you mean {' or '.join(map(repr, usual[close]))}?"
    frequent = tags.groupby("tag").size().nlargest(5).index
    return f"The most used are {', '.join(map(repr, usual[frequent]))}."

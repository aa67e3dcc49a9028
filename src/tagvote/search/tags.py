"""Ranking an output folder's photos by their tags, under the names that marks have given those."""

import difflib
from collections.abc import Sequence

import pandas as pd

from tagvote.collection.marks import Marks
from tagvote.collection.tags import normalize, usual_spellings
from tagvote.edits.wanted import Wishes
from tagvote.errors import InputError
from tagvote.store.folder import OutputFolder
from tagvote.store.results import Results
from tagvote.verdicts.names import Reason


def by_tags(folder: OutputFolder, spellings: Sequence[str]) -> pd.DataFrame:
    """`image`, `score` and `tags`: by how many of the tags a photo has, their sum, then name.

    A parent keyword stands for all beneath it, of which a photo's best counts.
    """
    results = folder.results()
    marks = folder.marks(results)
    decided = results.decide(marks, folder.protected()).table[["score", "reason"]]
    tags = results.tags.join(decided).assign(
        image=results.photos["image"].array.take(results.tags["row"])
    )
    parts = []
    for spelling in {normalize(spelling): spelling for spelling in spellings}.values():
        found = tags[tags["tag"].isin(standing_for(spelling, results, marks))]
        if found.empty:
            raise InputError(f"No photo has the tag {spelling!r}. {_hint(tags, spelling)}")
        found = found[~found["reason"].isin([Reason.JUDGED_WRONG, Reason.MOVED])]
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


def standing_for(spelling: str, results: Results, marks: Marks) -> set[str]:
    """The word, those that are to become it or to share its new name, and all beneath them."""
    renames = Wishes(marks.on_words(), (), (), results.source.tags_are_in_photos).renames.names()
    tag = normalize(renames.get(normalize(spelling), spelling))
    same = {tag, *(old for old, new in renames.items() if normalize(new) == tag)}
    paths = ([normalize(level) for level in branch] for branch in branches_of(results, marks))
    below = (path[at:] for path in paths for at, level in enumerate(path) if level in same)
    return same.union(*below)


def branches_of(results: Results, marks: Marks) -> list[list[str]]:
    """The run's hierarchy, and the paths under which marks have given keywords since."""
    given = marks.table.query("topic == 'suggestion' and relevant and to != ''")["to"].unique()
    return [*results.branches, *(path.split("|") for path in given)]


def _hint(tags: pd.DataFrame, spelling: str) -> str:
    usual = usual_spellings(tags)
    close = difflib.get_close_matches(normalize(spelling), usual.index.tolist(), 3)
    if close:
        return f"Did you mean {' or '.join(map(repr, usual[close]))}?"
    frequent = tags.groupby("tag").size().nlargest(5).index
    return f"The most used are {', '.join(map(repr, usual[frequent]))}."

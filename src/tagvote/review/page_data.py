"""What the review page shows, as tables of records. The page's scripts name their fields.

An item is a tag of a photo, or a suggestion. The tags come first, and both are sorted by photo.
The score of a suggestion is its `p_right`.
"""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePath
from typing import Any, Self

import numpy as np
import pandas as pd

from tagvote.collection.marks import NO_PHOTO, Answers, PhotoFinder, identities, latest_answers
from tagvote.collection.photos import Collection
from tagvote.methods.auto.votes import SUPPORTERS
from tagvote.methods.reliable_pairs import rarest_first
from tagvote.model.fitted import GROUNDS
from tagvote.parallel import blocks
from tagvote.store.tables import Findings
from tagvote.verdicts.deciding import Decision
from tagvote.verdicts.duplicates import leaks
from tagvote.verdicts.names import VERDICT_FOR

Records = Iterable[Any]

REASONS = [str(reason) for reason in VERDICT_FOR]
SCALE = 10_000  # scores and chances are whole numbers of this part
_LONGEST_SAMPLE = 5000
_MOST_PAIRS = 50_000


@dataclass(frozen=True)
class PageContent:
    collection: Collection
    decision: Decision
    findings: Findings
    answers: pd.DataFrame  # each judge's last, as the page shows them
    copies: list[list[str]]

    @classmethod
    def of(
        cls,
        collection: Collection,
        decision: Decision,
        findings: Findings,
        answers: Answers | None,
        finder: PhotoFinder,
    ) -> Self:
        return cls(collection, decision, findings, _answers(answers, finder), finder.copies())

    def only(self, shown: np.ndarray) -> Self:
        """With no trace of the other photos, or of the words that only they have."""
        old, found, rows = self.collection, self.findings, np.where(shown, np.cumsum(shown) - 1, -1)
        kept, rows = shown[old.index.rows], np.append(rows, NO_PHOTO)

        def renumbered(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
            table = table.assign(**{name: rows[table[name].to_numpy(int)] for name in columns})
            return table[(table[list(columns)] >= 0).all(axis=1)].reset_index(drop=True)

        tags = renumbered(old.tags, "row")
        counts = {"photos": int(shown.sum()), "tags": len(tags), "words": tags["tag"].nunique()}
        note = "Private photos are left out of this page."
        about = old.about | counts | {"notes": [note], "branches": []}
        new = Collection(old.photos[shown].reset_index(drop=True), tags, old.skipped, about)
        table, spellings = self.decision.table[kept].reset_index(drop=True), set(tags["spelling"])
        table = table.assign(
            proposed=np.append(new.index.words.get_indexer(old.index.words), -1)[table["proposed"]],
            **{name: rows[table[name]] for name in SUPPORTERS},
        )
        pairs = renumbered(found.pairs, "row", "neighbor")
        groups = renumbered(found.duplicates, "row")
        merges, is_in_use = found.merges, found.merges["into_photos"] > 0
        findings = Findings(
            renumbered(found.suggestions[found.suggestions["tag"].isin(new.index.words)], "row"),
            merges[merges["tag"].isin(spellings) & (merges["into"].isin(spellings) | ~is_in_use)],
            pairs.assign(pair=(np.cumsum(kept) - 1)[pairs["pair"]]),
            groups[groups["group"].duplicated(keep=False)],
        )
        on_words = self.answers[self.answers["row"] == NO_PHOTO].query("spelling in @spellings")
        answers = pd.concat([renumbered(self.answers, "row"), on_words])
        return type(self)(new, replace(self.decision, table=table), findings, answers, [])


def page_data(content: PageContent, seed: int) -> dict[str, Records]:
    collection, verdicts, findings = content.collection, content.decision.table, content.findings
    index, spellings = collection.index, collection.spellings
    suggested = findings.suggestions.sort_values(
        ["row", "p_right", "tag"], ascending=[True, False, True]
    )
    none = np.full(len(suggested), -1)
    scores = np.concatenate([verdicts["score"], suggested["p_right"]]) * SCALE
    columns = {
        "row": np.concatenate([index.rows, suggested["row"].to_numpy(int)]),
        "word": np.concatenate([index.ids, index.words.get_indexer(suggested["tag"])]),
        "score": np.nan_to_num(scores).clip(-(2**31), 2**31 - 1).round().astype(int),
    } | {name: np.append(own, none) for name, own in changing_columns(verdicts).items()}
    different = spellings.mask(spellings == spellings.index, "")
    return {name: _values(column) for name, column in columns.items()} | {
        "photos": _records(identities(collection.photos)),
        "words": zip(index.words, different, strict=True),
        "details": _details(collection, verdicts),
        "pairs": _pairs(findings.pairs),
        "merges": _records(findings.merges),
        "duplicates": _duplicates(findings.duplicates),
        "leaks": _duplicates(leaks(collection.photos, findings.duplicates), splits=("split", list)),
        "classes": collection.about.get("classes", ()),
        "sample": _blind_sample(collection, verdicts, seed),
        "answers": _records(content.answers),
        "copies": content.copies,
        "branches": collection.about.get("branches", ()),
    }


def changing_columns(verdicts: pd.DataFrame) -> dict[str, np.ndarray]:
    """What marks can change, in the order and the types in which the server sends it."""
    return {
        "proposed": verdicts["proposed"].to_numpy("<i4"),
        "chance": (verdicts["p_wrong"] * SCALE).round().fillna(-1).to_numpy("<i2"),
        "reason": pd.Index(REASONS).get_indexer(pd.Index(verdicts["reason"])).astype("u1"),
    }


def _values(column: np.ndarray) -> Iterator[int]:
    for block in blocks(len(column), 100_000):
        yield from column[block.start : block.stop].tolist()


def _records(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """In blocks, as a million tags take a gigabyte as Python objects."""
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("floating"), float)).round(2)
    for block in blocks(len(frame), 20_000):
        part = frame.iloc[block.start : block.stop]
        cells = (part[name].astype(object).where(part[name].notna(), None) for name in part)
        yield from zip(*(column.tolist() for column in cells), strict=True)


def _details(collection: Collection, verdicts: pd.DataFrame) -> Records:
    spelled, usual = collection.tags["spelling"], collection.spellings.array[collection.index.ids]
    evidence = verdicts[["votes", "expected_votes", "voters", *SUPPORTERS, *GROUNDS]].assign(
        usual_votes=verdicts["votes"].groupby(collection.index.ids).transform("median")
    )
    tags = _records(spelled.mask(spelled == usual, "").to_frame().join(evidence))
    facts = _records(collection.photos[["owner", "credit"]])
    for photo, count in zip(facts, np.diff(collection.index.starts), strict=True):
        yield *photo, list(islice(tags, count))


def _pairs(pairs: pd.DataFrame) -> Records:
    with_copies = pairs.assign(reliable=pairs["near"] & pairs["different_owners"])
    shown = rarest_first(with_copies).head(_MOST_PAIRS)
    return _records(shown[["pair", "neighbor", "tag_photos", "copy"]])


def _duplicates(found: pd.DataFrame, **more: Any) -> Records:
    return _records(found.groupby("group").agg(kind=("kind", "first"), rows=("row", list), **more))


def _blind_sample(collection: Collection, verdicts: pd.DataFrame, seed: int) -> Records:
    """A tag's turn depends on no name, score or other photo, so every judge gets the same order."""
    photos = collection.photos
    identities = photos["digest"].where(photos["digest"] != "", photos["image"])
    tags = collection.tags[["tag"]].assign(identity=identities.array.take(collection.index.rows))
    eligible = tags[verdicts["judgeable"]].drop_duplicates()
    turns = b"".join(
        hashlib.sha256(f"{seed}\n{identity}\n{tag}".encode()).digest()[:8]
        for tag, identity in _records(eligible)
    )
    order = np.argsort(np.frombuffer(turns, ">u8"), kind="stable")[:_LONGEST_SAMPLE]
    return eligible.index[order].tolist()


def _answers(answers: Answers | None, finder: PhotoFinder) -> pd.DataFrame:
    columns = ["row", "topic", "spelling", "relevant", "to", "sample", "time", "judge", "judge_id"]
    if answers is None:
        return pd.DataFrame(columns=columns)
    votes = latest_answers(answers, finder)[0]
    # A judge without a name is known by a file, whose folder is nobody else's business.
    names = votes["judge"].map(lambda name: PurePath(name).name).astype("str")
    shown = votes.assign(
        relevant=np.select([votes["withdrawn"], votes["relevant"]], ["", "1"], "0"),
        sample=np.where(votes["blind"], "blind", "browsed"),
        judge=names.mask(names == "", np.where(votes["final"], "the owner", "a judge")),
    )
    return shown[columns]

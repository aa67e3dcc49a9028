"""People's answers, matched to a collection's photos and combined into the marks that stand."""

import glob
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.source import name_key
from tagvote.collection.tags import as_text
from tagvote.errors import InputError
from tagvote.progress import listener

_COMBINED = {"row": "int64", "tag": "str", "relevant": bool, "blind": bool, "contested": bool}
NO_MARKS = pd.DataFrame(columns=["pair", *_COMBINED]).astype({"pair": "int64", **_COMBINED})
IDENTITY = ["image", "digest", "picture"]
UNNAMED = "(no name)"  # the judge of a file that a page saved without a name or an id
NO_PHOTO = -1  # the row of a mark on a word
# Tags that the owner put back after an apply: the row, the tag, and up to when its marks are void.
PutBack = Sequence[tuple[int, str, str]]
Copies = Sequence[Sequence[str]]  # the names of files that have shown one picture at one time


class Topic(StrEnum):
    """What a mark says yes or no to."""

    TAG = "tag"  # that the photo has. With a no, `to` may name its right class
    SUGGESTION = "suggestion"  # a tag that it lacks. With a yes, `to` may be its path: Pets|Rex
    PHOTO = "photo"  # whether it stays in its set. Its tag is *
    RENAME = "rename"  # of the word, `to` a new name or to another word
    PROTECTION = "protection"  # of the word, from verdicts


ON_WORDS = (Topic.RENAME, Topic.PROTECTION)


class UnusableJudgements(InputError):
    """They judge nothing, or nothing in this collection."""


@dataclass(frozen=True)
class Answers:
    """What each judge said, as `formats.judgements.parse_answers` gives it.

    Rows that are not `from_file` come from `tagvote review`, and their judge has the last word.
    """

    rows: pd.DataFrame
    origin: str  # names them in messages

    def __post_init__(self) -> None:
        if self.rows.empty:
            raise UnusableJudgements(
                f"{self.origin}: nothing is judged. Fill in the column 'relevant' with 1 or 0."
            )


@dataclass(frozen=True)
class Marks:
    """`table` has `row`, `tag`, `spelling`, `topic`, `to`, `relevant`, `blind`, `contested` and
    `time` for each thing that was marked, the most recent last. Those that are not `lasting` were
    given to one command alone.
    """

    table: pd.DataFrame
    notices: tuple[str, ...] = ()

    def on(self, tags: pd.DataFrame) -> pd.DataFrame:
        """Those about tags that the photos carry, sorted, each with its `pair` in `tags`."""
        table = self.table  # to reject a suggestion says nothing against the owner's adding it
        accepted = (table["topic"] == Topic.SUGGESTION) & table["relevant"]
        given = table.loc[(table["topic"] == Topic.TAG) | accepted, [*_COMBINED, "to"]]
        near = tags.loc[tags["row"].isin(given["row"]), ["row", "tag"]]
        return near.reset_index(names="pair").merge(given, on=["row", "tag"])

    def overruled_by(self, later: "Marks") -> "Marks":
        table = pd.concat([self.table, later.table.assign(lasting=False)], ignore_index=True)
        return Marks(table[~_subjects(table).duplicated(keep="last")], self.notices + later.notices)

    def on_words(self) -> "Marks":
        return Marks(self.table[self.table["row"] == NO_PHOTO])

    def without(self, put_back: PutBack) -> "Marks":
        subjects = self.table[["row", "tag", "time"]].to_numpy() if put_back else ()
        void = are_void(subjects, put_back)
        return Marks(self.table[~np.array(void)], self.notices) if any(void) else self

    def announced(self) -> "Marks":
        for notice in self.notices:
            listener().notice(notice)
        return self

    @property
    def left_out(self) -> set[int]:
        """The rows of the photos that are to leave their set."""
        table = self.table[self.table["topic"] == Topic.PHOTO]
        return set(table["row"][~(table["relevant"] | table["contested"])].tolist())

    @property
    def protected(self) -> list[str]:
        """As lines of the owner's list."""
        table = self.table[(self.table["topic"] == Topic.PROTECTION) & self.table["relevant"]]
        return [glob.escape(tag) for tag in table["tag"]]


_NONE = NO_MARKS.drop(columns="pair").assign(spelling="", topic="", to="", time="", lasting=True)


def are_void(marks: Iterable[Sequence[Any]], put_back: PutBack) -> list[bool]:
    """For each mark's row, tag and time."""
    times = {(row, tag): time for row, tag, time in put_back}
    return [(row, tag) in times and time <= times[row, tag] for row, tag, time in marks]


def identities(photos: pd.DataFrame) -> pd.DataFrame:
    """`image`, `digest`, and `picture`, which stays when only a file's metadata changes."""
    if "picture" in photos or "sketch" not in photos:
        return photos.reindex(columns=IDENTITY, fill_value="")
    looks = photos.reindex(columns=["width", "height", "sketch", "crop"], fill_value="")
    pictures = [
        hashlib.sha256(b"%d %d %b%b" % (width, height, sketch, crop.encode())).hexdigest()[:16]
        if sketch
        else ""
        for width, height, sketch, crop in looks.to_numpy()
    ]
    return photos[["image", "digest"]].assign(picture=as_text(pictures).array)


class PhotoFinder:
    """Finds the photo that a mark is about. The page, when it has no server, does the same."""

    def __init__(self, photos: pd.DataFrame, copies: Copies = ()) -> None:
        self.photos = identities(photos).reset_index(drop=True)
        self._names, self._digests, self._pictures = (self.photos[n].tolist() for n in IDENTITY)
        self._indexes: dict[str, dict[str, list[int]]] = {}
        self._copies = copies
        self._others: dict[str, list[Sequence[str]]] = defaultdict(list)
        for names in copies:
            for name in names:
                self._others[name].append(names)

    def row(self, image: str, digest: str, picture: str) -> int | None:
        """By content, and by name only where no picture tells against it."""
        named = sorted(self._rows("image", name_key(image)), key=lambda n: self._names[n] != image)
        for row in named:
            if digest == self._digests[row] or (picture and picture == self._pictures[row]):
                return row
        identical = self._rows("digest", digest)
        picture = picture or next((self._pictures[row] for row in identical), "")
        alike = self._rows("picture", picture)
        for rows in (identical, alike):
            # A file that lay beside this one is another photo, and not this one under a new name.
            others = {name for names in self._others.get(image, ()) for name in names} - {image}
            if rows := [row for row in rows if self._names[row] not in others]:
                return next((row for row in named if row in alike), self._likest(image, rows))
        is_unsure = not identical and (not picture or not any(self._pictures[n] for n in named))
        return named[0] if named and is_unsure else None

    def rows(self, marks: pd.DataFrame) -> pd.Series:
        """NaN where there is none."""
        found = [self.row(*identity) for identity in marks[IDENTITY].to_numpy().tolist()]
        return pd.Series(found, marks.index, float)

    def copies(self) -> list[list[str]]:
        """Those among these photos, and the earlier ones."""
        same = self.photos[self.photos["picture"].duplicated(keep=False)].query("picture != ''")
        groups: Iterable[Sequence[str]] = [
            *self._copies,
            *same.groupby("picture")["image"].agg(list),
        ]
        return list(map(list, dict.fromkeys(map(tuple, groups))))

    def _likest(self, image: str, rows: list[int]) -> int | None:
        """Whose name ends most like it, as after a folder was renamed. None on a tie."""
        ends = (zip(image[::-1], self._names[row][::-1], strict=False) for row in rows)
        lengths = [len(list(takewhile(lambda pair: pair[0] == pair[1], end))) for end in ends]
        return rows[lengths.index(max(lengths))] if lengths.count(max(lengths)) == 1 else None

    def _rows(self, column: str, value: str) -> list[int]:
        if value and column not in self._indexes:
            index, values = defaultdict(list), self.photos[column].tolist()
            for row, own in enumerate(map(name_key, values) if column == "image" else values):
                index[own].append(row)
            self._indexes[column] = index
        return self._indexes[column].get(value, []) if value else []


def marks_on(tags: pd.DataFrame, photos: pd.DataFrame, answers: Answers | None) -> pd.DataFrame:
    """`Marks.on`, after telling the listener what was left out."""
    if not answers:
        return NO_MARKS
    return majority(answers, PhotoFinder(photos)).announced().on(tags)[NO_MARKS.columns]


def majority(answers: Answers | None, finder: PhotoFinder) -> Marks:
    """A yes needs a strict majority of the judges' last answers. A tie is `contested`."""
    if answers is None:
        return Marks(_NONE)
    votes, notices = latest_answers(answers, finder)
    if (votes := votes[~votes["withdrawn"]]).empty:
        return Marks(_NONE, tuple(notices))
    votes = votes[votes["final"] | ~votes["subject"].isin(votes["subject"][votes["final"]])]
    share = votes.groupby("subject")["relevant"].transform("mean")
    agrees = (votes["relevant"] == (share > 0.5)) | (share == 0.5)
    # Of those who agree, one who names a class says more than one who only says no.
    table = votes.assign(contested=share == 0.5, lasting=True)[agrees]
    table = table.sort_values("to", key=lambda to: to != "", kind="stable")
    table = table.drop_duplicates("subject", keep="last").sort_index()
    table = table.assign(
        relevant=table["relevant"] & ~table["contested"],
        to=table["to"].mask(table["contested"], ""),
    )
    if ties := int(table["contested"].sum()):
        notices.append(f"The judges are tied on {ties:,} of {len(table):,} tags.")
    return Marks(table[_NONE.columns].reset_index(drop=True), tuple(notices))


def latest_answers(answers: Answers, finder: PhotoFinder) -> tuple[pd.DataFrame, list[str]]:
    """Each judge's last answer on each `subject`, with its `row`, by time. And notices."""
    votes, notices = _matched(answers, finder)
    # An answer without a time is later than all above it.
    votes["turn"] = pd.Series(pd.factorize(votes["time"], sort=True)[0], votes.index)
    votes["turn"] = votes["turn"].mask(votes["time"] == "", votes["turn"].cummax())
    votes = votes.sort_values("turn", kind="stable", ignore_index=True)
    owner = votes["judge_id"].isin(votes["judge_id"][~votes["from_file"]])
    votes = votes.assign(person=_persons(votes), final=owner, subject=_subjects(votes))
    votes["blind"] = votes.groupby("subject")["blind"].transform("any")
    # An answer under the photo's own name outweighs one that may have been about a copy.
    is_own = votes["image"] == finder.photos["image"].reindex(votes["row"], fill_value="").array
    latest = votes.loc[is_own.sort_values(kind="stable").index]
    return latest.drop_duplicates(["subject", "person"], keep="last").sort_index(), notices


def _subjects(table: pd.DataFrame) -> pd.Series:
    """A number for each thing that can be marked. Each spelling has a merge of its own."""
    what = table["tag"].mask(table["topic"] == Topic.RENAME, table["spelling"])
    of_word = table["topic"].mask(table["topic"].isin([Topic.TAG, Topic.SUGGESTION]), "")
    return table.groupby([table["row"], of_word, what]).ngroup()


def _persons(votes: pd.DataFrame) -> pd.Series:
    """A page knows its judge by an id, whatever the name. A name alone means the one with it."""
    ids, names = votes["judge_id"], votes["judge"]
    on_pages = votes[(ids != "") & votes["from_file"]]
    last_names = on_pages["judge"].mask(on_pages["judge"] == "").groupby(ids).last().fillna(UNNAMED)
    last_names = last_names.drop_duplicates(keep=False)
    by_name = names.map(pd.Series(last_names.index, last_names)).fillna(names)
    return ids.where(ids != "", by_name)


def _matched(answers: Answers, finder: PhotoFinder) -> tuple[pd.DataFrame, list[str]]:
    votes, notices = answers.rows.reset_index(drop=True), []
    on_photos = votes[~votes["topic"].isin(ON_WORDS)]
    rows = finder.rows(on_photos)
    lost = on_photos[rows.isna()]
    if answers.origin and 0 < lost["from_file"].sum() == on_photos["from_file"].sum():
        raise UnusableJudgements(
            f"{answers.origin}: no judgement matches a photo. The first is of "
            f"{lost['image'][lost['from_file']].iloc[0]!r}, and the photos here are others, with "
            f"names like {finder.photos['image'].iloc[0]!r}. Check that it is for this collection."
        )
    if len(lost):
        notices.append(
            f"{len(lost):,} of {len(on_photos):,} judgements matched no photo and were left out; "
            f"the first names {lost['image'].iloc[0]!r}."
        )
    votes = votes.assign(row=rows.reindex(votes.index, fill_value=NO_PHOTO))
    # Whoever marked only other photos was speaking of another collection's words too.
    strangers = set(lost["judge_id"]) - set(on_photos["judge_id"][rows.notna()]) - {""}
    votes = votes[votes["row"].notna() & ~(votes["judge_id"].isin(strangers) & votes["from_file"])]
    return votes.astype({"row": "int64"}), notices

"""People's marks, matched to a collection's photos and combined by majority."""

import glob
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from itertools import product

import pandas as pd

from tagvote.collection.source import name_key
from tagvote.collection.tags import as_text
from tagvote.errors import InputError
from tagvote.progress import listener

_COMBINED = {"row": "int64", "tag": "str", "relevant": bool, "blind": bool, "contested": bool}
NO_MARKS = pd.DataFrame(columns=["pair", *_COMBINED]).astype({"pair": "int64", **_COMBINED})
UNNAMED = "(no name)"  # the judge of a file that release 0.1 saved without one
NO_PHOTO = -1  # the row of a mark on a word


def identities(photos: pd.DataFrame) -> pd.DataFrame:
    """`image`, `digest`, and `picture`, which stays when only a file's metadata changes."""
    if "picture" in photos or "sketch" not in photos:
        return photos.reindex(columns=["image", "digest", "picture"], fill_value="")
    pictures = [
        hashlib.sha256(b"%d %d " % (width, height) + sketch).hexdigest()[:16] if sketch else ""
        for width, height, sketch in photos[["width", "height", "sketch"]].to_numpy()
    ]
    return photos[["image", "digest"]].assign(picture=as_text(pictures).array)


def photo_rows(marks: pd.DataFrame, photos: pd.DataFrame) -> tuple[pd.Series, int]:
    """By content, else by picture, else by name if no picture tells against it. NaN if not found.

    Also how many were found by name although the file's content differs.
    """
    rows, photos = pd.Series(float("nan"), marks.index), identities(photos).reset_index(drop=True)

    def find(asked: pd.Series, content: str | None, spell: Callable[[str], str] | None) -> int:
        def keys(table: pd.DataFrame) -> pd.Series:
            if not spell:
                return table[content]
            return table["image"].map(spell) + ("\n" + table[content] if content else "")

        if (wanted := marks[asked & rows.isna()]).empty:
            return 0
        known = pd.Series(photos.index, pd.Index(keys(photos)))
        # Identical files are one photo, but two files with one picture need not be.
        known = known[~known.index.duplicated(False if content == "picture" else "first")]
        rows[wanted.index] = keys(wanted).map(known)
        return int(rows[wanted.index].notna().sum())

    # A file whose keywords were edited keeps its marks, though a copy still has its old bytes.
    of_copies = marks["digest"].map(photos.drop_duplicates("digest").set_index("digest")["picture"])
    marks = marks.assign(
        picture=marks["picture"].mask(marks["picture"] == "", of_copies.fillna(""))
    )
    for spells in ((str, name_key), (None,)):
        for content, spell in product(("digest", "picture"), spells):
            find(marks[content] != "", content, spell)
    unsure = (marks["picture"] == "") | (photos["picture"] == "").all()
    differs = unsure & (marks["digest"] != "") & (photos["digest"] != "").any()
    changed = sum(find(differs, None, spell) for spell in (str, name_key))
    for spell in (str, name_key):
        find(unsure, None, spell)
    return rows, changed


class Topic(StrEnum):
    """What a mark says yes or no to."""

    TAG = "tag"  # that the photo has. With a no, `to` may name its right class
    SUGGESTION = "suggestion"  # a tag that it lacks
    RENAME = "rename"  # of the word, `to` a new name or to another word
    PROTECTION = "protection"  # of the word, from verdicts


ON_WORDS = (Topic.RENAME, Topic.PROTECTION)


class UnusableJudgements(InputError):
    """They judge nothing, or nothing in this collection."""


@dataclass(frozen=True)
class Answers:
    """What each judge said, as `io.judgements.parse_answers` gives it.

    Rows that are not `from_file` come from `tagvote review`, and their judge has the last word.
    """

    rows: pd.DataFrame
    origin: str  # names them in messages

    def __post_init__(self) -> None:
        if self.rows.empty:
            raise UnusableJudgements(
                f"{self.origin}: nothing is judged. Fill in the column 'relevant' with 1 or 0."
            )

    def from_files(self) -> "Answers | None":
        rows = self.rows[self.rows["from_file"]]
        return Answers(rows.reset_index(drop=True), self.origin) if len(rows) else None


@dataclass(frozen=True)
class Decisions:
    """`table` has `row`, `tag`, `spelling`, `topic`, `to`, `relevant`, `blind` and `contested` for
    each thing that was marked, the most recent last.
    """

    table: pd.DataFrame
    notices: tuple[str, ...] = ()

    def on(self, tags: pd.DataFrame) -> pd.DataFrame:
        """Those about tags that the photos carry, sorted, each with its `pair` in `tags`."""
        given = self.table.loc[self.table["row"] != NO_PHOTO, list(_COMBINED)]
        near = tags.loc[tags["row"].isin(given["row"]), ["row", "tag"]]
        return near.reset_index(names="pair").merge(given, on=["row", "tag"])

    def overruled_by(self, later: "Decisions") -> "Decisions":
        table = pd.concat([self.table, later.table], ignore_index=True)
        return Decisions(
            table[~_subjects(table).duplicated(keep="last")], self.notices + later.notices
        )

    def accepted(self, topic: Topic) -> pd.DataFrame:
        return self.table[(self.table["topic"] == topic) & self.table["relevant"]]

    @property
    def protected(self) -> list[str]:
        """As lines of the owner's list."""
        return [glob.escape(tag) for tag in self.accepted(Topic.PROTECTION)["tag"]]


NO_DECISIONS = Decisions(NO_MARKS.drop(columns="pair").assign(spelling="", topic="", to=""))


def marks_on(tags: pd.DataFrame, photos: pd.DataFrame, answers: Answers | None) -> pd.DataFrame:
    """`Decisions.on`, after telling the listener what was left out."""
    return announced(decide(answers, photos), tags).on(tags) if answers else NO_MARKS


def announced(decisions: Decisions, tags: pd.DataFrame) -> Decisions:
    for notice in decisions.notices:
        listener().notice(notice)
    given = decisions.table[decisions.table["topic"] == Topic.TAG]
    if absent := len(given) - len(Decisions(given).on(tags)):
        listener().notice(f"{absent:,} judged tags are not on their photos, or no longer.")
    return decisions


def decide(answers: Answers | None, photos: pd.DataFrame) -> Decisions:
    """A yes needs a strict majority of the judges' last answers. A tie is `contested`."""
    if answers is None:
        return NO_DECISIONS
    votes, notices = latest_answers(answers, photos)
    votes = votes[~votes["withdrawn"]]
    if votes.empty:
        return Decisions(NO_DECISIONS.table, tuple(notices))
    votes = votes[votes["final"] | ~votes["subject"].isin(votes["subject"][votes["final"]])]
    share = votes.groupby("subject")["relevant"].transform("mean")
    votes = votes.assign(contested=share == 0.5)[
        (votes["relevant"] == (share > 0.5)) | (share == 0.5)
    ]
    # Of those who agree, one who names a class says more than one who only says no.
    table = votes.sort_values("to", key=lambda to: to != "", kind="stable")
    table = table.drop_duplicates("subject", keep="last").sort_index()
    table = table.assign(
        relevant=table["relevant"] & ~table["contested"],
        to=table["to"].mask(table["contested"], ""),
    )
    if ties := int(table["contested"].sum()):
        notices.append(f"The judges are tied on {ties:,} of {len(table):,} tags.")
    return Decisions(table[NO_DECISIONS.table.columns].reset_index(drop=True), tuple(notices))


def latest_answers(answers: Answers, photos: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Each judge's last answer on each `subject`, with its `row`, by time. And notices."""
    votes, notices = _matched(answers, photos)
    # An answer without a time is later than all above it.
    votes["turn"] = pd.Series(pd.factorize(votes["time"], sort=True)[0], votes.index)
    votes["turn"] = votes["turn"].mask(votes["time"] == "", votes["turn"].cummax())
    votes = votes.sort_values("turn", kind="stable", ignore_index=True)
    person = _persons(votes)
    owner = votes["judge_id"].isin(votes["judge_id"][~votes["from_file"]])
    votes = votes.assign(person=person, final=owner, subject=_subjects(votes))
    votes["blind"] = votes.groupby("subject")["blind"].transform("any")
    return votes.drop_duplicates(["subject", "person"], keep="last"), notices


def _subjects(table: pd.DataFrame) -> pd.Series:
    """A number for each thing that can be marked. Each spelling has a merge of its own."""
    what = table["tag"].mask(table["topic"] == Topic.RENAME, table["spelling"])
    of_word = table["topic"].where(table["row"] == NO_PHOTO, "")
    return table.groupby([table["row"], of_word, what]).ngroup()


def _persons(votes: pd.DataFrame) -> pd.Series:
    """A page knows its judge by an id, whatever the name. A name alone means the one with it."""
    ids, names = votes["judge_id"], votes["judge"]
    on_pages = votes[(ids != "") & votes["from_file"]]
    last_names = on_pages["judge"].mask(on_pages["judge"] == "").groupby(ids).last().fillna(UNNAMED)
    last_names = last_names.drop_duplicates(keep=False)
    by_name = names.map(pd.Series(last_names.index, last_names)).fillna(names)
    return ids.where(ids != "", by_name)


def _matched(answers: Answers, photos: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    votes, notices = answers.rows.reset_index(drop=True), []
    on_photos = votes[~votes["topic"].isin(ON_WORDS)]
    rows, by_name_alone = photo_rows(on_photos, photos)
    lost = on_photos[rows.isna()]
    if 0 < lost["from_file"].sum() == on_photos["from_file"].sum():
        raise UnusableJudgements(
            f"{answers.origin}: no judgement matches a photo. The first is of "
            f"{lost['image'][lost['from_file']].iloc[0]!r}, and the photos here are others, with "
            f"names like {photos['image'].iloc[0]!r}. Check that it is for this collection."
        )
    if len(lost):
        notices.append(
            f"{len(lost):,} of {len(on_photos):,} judgements matched no photo and were left out; "
            f"the first names {lost['image'].iloc[0]!r}."
        )
    if by_name_alone:
        notices.append(
            f"{by_name_alone:,} judgements were matched by name alone, as the files have changed. "
            "Check that they are for this collection."
        )
    votes = votes.assign(row=rows.reindex(votes.index, fill_value=NO_PHOTO))
    # Whoever marked only other photos was speaking of another collection's words too.
    strangers = set(lost["judge_id"]) - set(on_photos["judge_id"][rows.notna()]) - {""}
    votes = votes[votes["row"].notna() & ~(votes["judge_id"].isin(strangers) & votes["from_file"])]
    return votes.astype({"row": "int64"}), notices

"""An output folder while it is being reviewed. Runs, `apply` and `undo` may change it meanwhile."""

import shlex
import threading
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, model_validator

from tagvote.collection.marks import NO_PHOTO, ON_WORDS, Topic, are_void
from tagvote.collection.tags import normalize
from tagvote.edits.exporting import usual_place
from tagvote.edits.photo_files import KeywordReader
from tagvote.edits.plan import Request, make_plan
from tagvote.edits.preview import by_word
from tagvote.edits.programs import PROGRAMS
from tagvote.errors import InputError
from tagvote.formats.judgements import TIME
from tagvote.progress import Silent, listening
from tagvote.review.page import render_outcome, render_page
from tagvote.review.page_data import changing_columns
from tagvote.search.looks import LookSearch
from tagvote.store.folder import OutputFolder
from tagvote.store.marks import Mark
from tagvote.store.results import Results
from tagvote.verdicts.overview import Overview

Value = TypeVar("Value")
Text = Annotated[str, Field(max_length=4096)]
_WORDS_SHOWN = 200


class Session:
    """Thread-safe."""

    def __init__(self, folder: OutputFolder) -> None:
        self._folder, self._keywords = folder, KeywordReader()
        self._locks = {
            name: threading.Lock() for name in ("results", "verdicts", "edits", "search")
        }
        self._kept: dict[str, tuple[object, Any]] = {}
        if not self.results().page:
            raise InputError(
                f"{folder.shown} is from an earlier tagvote. First run `tagvote update`."
            )
        self._owner = folder.mark_file.owner()

    def results(self) -> Results:
        return self._once("results", self._folder.stamps()[0], self._folder.results)

    def page(self) -> str:
        results = self.results()  # whose page may be an earlier release's
        now = {"moves": results.has_classes, "inPhotos": results.source.tags_are_in_photos}
        return render_page(results.about, results.page | now, "", served=True)

    def news(self, seen: int) -> dict[str, Any]:
        """The marks after that number, each with its photo's `row`, and what else has happened."""
        results, new = self.results(), self._folder.mark_file.since(seen)
        rows = [
            NO_PHOTO if m.topic in ON_WORDS else results.finder.row(*m[1:4]) for m in new.values()
        ]
        subjects = (
            (row, normalize(m.tag), m.time) for row, m in zip(rows, new.values(), strict=True)
        )
        marks = [
            mark._asdict()
            | {"number": number, "row": row}
            | ({"relevant": "", "to": ""} if void else {})
            for (number, mark), row, void in zip(
                new.items(), rows, are_void(subjects, results.put_back), strict=True
            )
        ]
        state = str(hash(self._state()))
        return {"judge": self._owner, "marks": marks, "run": results.about["id"], "state": state}

    def verdicts(self) -> tuple[bytes, str]:
        """The page's changing columns, and its summary of them."""

        def decide() -> tuple[bytes, str]:
            results = self.results()
            decision = results.decide(self._folder.marks(results), self._folder.protected())
            columns = (column.tobytes() for column in changing_columns(decision.table).values())
            overview = Overview(results.photos, results.tags, decision)
            shown = render_outcome(
                results.about, decision, overview if results.has_classes else None
            )
            return b"".join(columns), shown

        return self._once("verdicts", (self._state(), len(self._folder.mark_file)), decide)

    def find(self, asked: Mapping[str, str]) -> bytes:
        """How many photos fit well, the rows in order, and their scores."""
        results = self.results()
        search = self._once(
            "search", self._folder.stamps()[0], lambda: LookSearch(self._folder, results)
        )
        with listening(Silent()):
            if "like" in asked:
                if not asked["like"].isdecimal() or int(asked["like"]) >= len(results.photos):
                    raise InputError("There is no such photo.")
                found = search.like(int(asked["like"]))
            elif "lacking" in asked:
                found = search.lacking(asked["lacking"], self._folder.marks(results))
            else:
                found = search.by_text(asked.get("describe", ""))
        rows = np.r_[found.fitting, found.rows].astype("<i4")
        return rows.tobytes() + found.scores.astype("<f4").tobytes()

    def edits(self) -> dict[str, Any]:
        """The plan that `export` and `apply` have, and the commands that carry it out."""
        results, place = self.results(), shlex.quote(str(self._folder.path))
        with self._locks["edits"], listening(Silent()):
            plan = make_plan(self._folder, results, Request(), self._keywords)
        found: dict[str, Any] = {"left": len(plan.left)}
        for part in ("pending", "written"):
            words = by_word(table := plan.table(part))
            shown = words.head(_WORDS_SHOWN).assign(images=words["images"].map(len))
            found[part] = {
                "edits": len(table),
                "photos": table["image"].nunique(),
                "words": shown.to_numpy().tolist(),
                "more": len(words) - len(shown),
                "subjects": table[["row", "action", "old", "new"]].to_numpy().tolist(),
            }
        if results.source.tags_are_in_photos:
            programs = {name: program.title for name, program in PROGRAMS.items()}
            return found | {"command": f"tagvote apply {place}", "programs": programs}
        out = shlex.quote(str(usual_place(results.source)))
        return found | {"command": f"tagvote export {place} --out {out}", "programs": None}

    def _state(self) -> tuple[object, ...]:
        """It changes with each run, apply and undo, and with the list of protected words."""
        return *self._folder.stamps(), *self._folder.protected()

    def _once(self, name: str, version: object, make: Callable[[], Value]) -> Value:
        with self._locks[name]:
            if name not in self._kept or self._kept[name][0] != version:
                self._kept[name] = version, make()
            return self._kept[name][1]


class _SentMark(BaseModel):
    """Checked, so that the file of marks never holds one that cannot be read."""

    model_config = ConfigDict(extra="forbid", use_enum_values=True)

    topic: Topic
    image: Text
    digest: Text
    picture: Text
    tag: Text
    relevant: Literal["1", "0", ""]
    to: Text
    sample: Literal["blind", "browsed"]
    time: Annotated[str, Field(pattern=f"^{TIME}$")]
    judge: Text = ""
    judge_id: Text = ""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not normalize(self.tag) or (self.topic in ON_WORDS) == bool(self.image or self.digest):
            raise ValueError("a mark needs a tag, and a photo unless it is about a word")
        if self.topic == Topic.RENAME and self.relevant and not normalize(self.to).strip("|"):
            raise ValueError("a new name cannot be empty")
        return self


_SENT = TypeAdapter(list[_SentMark])


def parse_marks(body: bytes) -> list[Mark]:
    """Raises pydantic's ValidationError."""
    return [Mark(**vars(sent)) for sent in _SENT.validate_json(body)]

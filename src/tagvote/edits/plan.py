"""The one plan: the edits that are still to make, for the page, `export` and `apply` alike."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from tagvote.collection.edits import PARENT, Action, Asker, Edit, SetEdits, Tags, Written, edited
from tagvote.collection.tags import normalize, normalize_all
from tagvote.edits.photo_files import KeywordReader
from tagvote.edits.protection import Removals, choose_removals
from tagvote.edits.wanted import Wishes
from tagvote.errors import InputError
from tagvote.formats.images import UnreadablePhoto
from tagvote.readers.registry import READERS
from tagvote.store.folder import OutputFolder
from tagvote.store.journal import open_journal
from tagvote.store.results import Results


@dataclass(frozen=True)
class Request:
    """The options that `export` and `apply` share."""

    judgements: Sequence[Path] = ()
    apply_verdicts: bool = False
    protect: Sequence[str] = ()
    into_photos: bool = False  # also where the tags came from elsewhere


@dataclass(frozen=True)
class PhotoPlan:
    row: int  # -1 for one that the run never saw
    now: Tags
    wanted: Written
    steps: list[Edit]  # that bring any of its files there, whatever was last written into it
    pending: list[Edit]  # those that change the tags that it has now

    @property
    def written(self) -> list[Edit]:
        waiting = {normalize(name) for edit in self.pending for name in (edit.old, edit.new)} - {""}
        waiting |= {origin for word, origin in self.wanted.former if normalize(word) in waiting}
        return [e for e in self.wanted.edits if waiting.isdisjoint(map(normalize, (e.old, e.new)))]


@dataclass(frozen=True)
class Plan:
    results: Results
    renames: dict[str, str]
    removals: Removals
    photos: dict[str, PhotoPlan] = field(default_factory=dict)
    left: dict[str, str] = field(default_factory=dict)  # photos whose marks do not hold, and why
    dropped: dict[str, int] = field(default_factory=dict)  # the rows of those that leave the set

    @property
    def for_set(self) -> SetEdits:
        pending = {image: own.pending for image, own in self.photos.items() if own.pending}
        return SetEdits(pending, self.renames, frozenset(self.dropped))

    def table(self, part: str) -> pd.DataFrame:
        """The `pending` or `written` edits: `image`, `row`, `action`, `old`, `new` and `by`."""
        rows = [
            (image, photo.row, edit.action, edit.old, _with_place(edit), edit.by)
            for image, photo in self.photos.items()
            for edit in getattr(photo, part)
        ]
        for image, row in self.dropped.items() if part == "pending" else ():
            rows.append((image, row, Action.LEAVE_OUT, "whole photo", "", Asker.MARK))
        return pd.DataFrame(
            rows, columns=["image", "row", "action", "old", "new", "by"], dtype=object
        )


def make_plan(
    folder: OutputFolder, results: Results, request: Request, reader: KeywordReader | None = None
) -> Plan:
    """A `reader` that is kept spares reading unchanged photos again."""
    marks = folder.marks(results, request.judgements).announced()
    decision = results.decide(marks, folder.protected())
    removals = choose_removals(results, decision, request.apply_verdicts, request.protect)
    in_photos = request.into_photos or results.source.tags_are_in_photos
    if in_photos and results.about.get("boxes"):
        raise InputError("The classes of boxes cannot become keywords. Export the set, or a table.")
    moves = results.has_classes and not in_photos
    wishes = Wishes(marks, removals.by_verdict, removals.spared, in_photos, moves)
    plan = Plan(results, wishes.renames.names(), removals)
    if in_photos:
        found = _in_photos(plan, wishes, _written(folder, results), reader or KeywordReader())
    else:
        found = _in_source(plan, wishes)
    for image, row, now, before in found:
        if row in wishes.left_out and not in_photos and image not in plan.left:
            plan.dropped[image] = row
        wanted = wishes.wanted(row if image not in plan.left else -1, before)
        if (steps := steps_to(wanted, before.edits, now)) or wanted.edits:
            pending = [edit for edit in steps if _changes(edit, now, before.edits)]
            plan.photos[image] = PhotoPlan(row, now, wanted, steps, pending)
    return plan


def reconciled(last: Written, now: Tags) -> Written:
    """With what the owner has changed since in another program, which overrules the older marks."""
    present = {normalize(word): word for word in now}
    gained = present.keys() - map(normalize, edited(last.had, last.edits))
    edits, overruled = [], dict(last.overruled)
    for edit in last.edits:
        old, new = normalize(edit.old), normalize(edit.new)
        is_put_back = old in gained or (old == new and present.get(new, edit.new) != edit.new)
        if is_put_back or (not old and new not in present):
            overruled |= dict.fromkeys(filter(None, [old.rstrip(PARENT), edit.cause]), last.time)
        elif not new or new in present:
            edits.append(edit)
    origins = {normalize(edit.old) for edit in edits}
    untouched = set(map(normalize, last.had)) - {normalize(edit.old) for edit in last.edits}
    products = {normalize(edit.new) for edit in edits} - untouched
    had = {word: above for word, above in last.had.items() if normalize(word) in origins}
    had |= {word: above for word, above in now.items() if normalize(word) not in products}
    return replace(last, had=had, edits=edits, overruled=overruled)


def steps_to(wanted: Written, earlier: Sequence[Edit], now: Tags) -> list[Edit]:
    """None acts on a word that is wanted, so making them twice does no harm."""
    goal = {normalize(word): word for word in edited(wanted.had, wanted.edits)}
    fates = {normalize(edit.old): edit for edit in wanted.edits if edit.old}
    own = {normalize(word): (word, above) for word, above in wanted.had.items()}
    steps = {old: e for old, e in fates.items() if old not in goal or old == normalize(e.new)}
    for last in (edit for edit in earlier if edit.new and edit not in wanted.edits):
        old, product = normalize(last.old), normalize(last.new)
        name, above = own.get(old, ("", None))
        fate = fates.get(old) or Edit(
            last.action if name else Action.REMOVE, "", name, parents=above
        )
        if product not in goal or product == old == normalize(fate.new):
            steps.setdefault(product, replace(fate, old=last.new))
    for word, _ in wanted.former:
        if normalize(word) not in goal:
            steps.setdefault(normalize(word), Edit(Action.REMOVE, word, ""))
    made = [e for e in wanted.edits if e.new and normalize(e.old) not in steps]
    found = [*steps.values(), *(replace(edit, action=Action.ADD, old="") for edit in made)]
    lacking = goal.keys() - map(normalize, edited(now, found))
    places = {tag: above for tag, (_, above) in own.items()}
    places |= {normalize(edit.new): edit.parents for edit in wanted.edits}  # type: ignore[misc]
    lacks = (tag for tag in goal if tag in lacking and not tag.endswith(PARENT))
    return found + [Edit(Action.ADD, "", goal[tag], parents=places[tag]) for tag in lacks]


def _changes(step: Edit, now: Tags, earlier: Sequence[Edit]) -> bool:
    if not step.old:
        return normalize(step.new) not in map(normalize, now)
    is_placed = (
        step.parents is None or step in earlier
    )  # where the owner has put it since, it stays
    return any(
        word != step.new or not (is_placed or step.parents == above)
        for word, above in now.items()
        if normalize(word) == normalize(step.old)
    )


def _with_place(edit: Edit) -> str:
    return "|".join([*(edit.parents or ()), edit.new])


def _written(folder: OutputFolder, results: Results) -> dict[int, list[tuple[Written, bool]]]:
    """By row, the latest first, and whether it is sure. A photo that was undone has none."""
    found: dict[int, list[tuple[Written, bool]]] = {}
    with open_journal(folder.path) as journal:
        for identity, written, is_sure in journal.written():
            if (row := results.finder.row(*identity)) is not None:
                own = found.setdefault(row, [])
                own += [(written, is_sure)] if written and not (own and own[-1][1]) else []
    return found


def _as_run_saw(results: Results, rows: Sequence[int]) -> dict[int, Tags]:
    tags: dict[int, Tags] = defaultdict(dict)
    for row, word in results.tags.loc[
        results.tags["row"].isin(rows), ["row", "spelling"]
    ].to_numpy():
        tags[row][word] = ()
    return tags


def _in_photos(
    plan: Plan,
    wishes: Wishes,
    written: Mapping[int, list[tuple[Written, bool]]],
    reader: KeywordReader,
) -> Iterator[tuple[str, int, Tags, Written]]:
    """Tags that came from elsewhere than the photos join the photos' own."""
    results, are_own = plan.results, plan.results.source.tags_are_in_photos
    paths = [list(map(normalize, branch)) for branch in results.branches]
    below = {path[-1] for path in paths if not plan.renames.keys().isdisjoint(path)}
    touched = results.tags["tag"].isin([*plan.renames, *below]) | (not are_own)
    rows = sorted({*wishes.rows, *written, *results.tags["row"][touched].tolist()})
    seen = _as_run_saw(results, rows)
    photos = results.photos.loc[rows, ["image", "path"]].to_numpy()
    reader.look_again()
    for row, (image, path) in zip(
        tqdm(rows, "Reading", leave=False, disable=None), photos, strict=True
    ):
        history = written.get(row, [])
        try:
            now = reader.tags(Path(path))
        except FileNotFoundError:
            now = (
                dict.fromkeys(edited(history[0][0].had, history[0][0].edits), ())
                if history
                else seen[row]
            )
        except (UnreadablePhoto, OSError) as reason:
            plan.left[image] = str(reason)
            continue
        before = Written(now)
        for last, is_sure in history:
            if len((state := reconciled(last, now)).edits) == len(last.edits) or is_sure:
                before = state
                break
        yield image, row, now, before if are_own else replace(before, had=before.had | seen[row])


def _in_source(plan: Plan, wishes: Wishes) -> Iterator[tuple[str, int, Tags, Written]]:
    """A table or a set as it is now. A photo that is not the judged one gets only the renames."""
    results, listed = plan.results, None
    with suppress(InputError):  # whoever writes the source again says what is wrong with it
        listed = READERS[results.source.reader].current_tags(results.source)
    images = results.photos["image"]
    if listed is None:
        listed = results.tags[["spelling"]].assign(image=images.array.take(results.tags["row"]))
        listed = pd.concat([listed, images.to_frame().assign(spelling="")])
    if "crop" in results.photos and "crop" in listed:  # a box's line may now be another's
        crops = listed["image"].map(results.photos.set_index("image")["crop"])
        listed = listed[crops.isna() | (crops == listed["crop"])]
    marked = images[sorted(wishes.rows)]
    renamed = listed["image"][normalize_all(listed["spelling"]).isin(list(plan.renames))]
    now: dict[str, Tags] = defaultdict(dict)
    chosen = listed[listed["image"].isin([*marked, *renamed])]
    for image, word in chosen[["image", "spelling"]].to_numpy():
        now[image] |= {word: ()} if word else {}
    seen = _as_run_saw(results, marked.index.tolist())
    for row, (image, path, digest) in results.photos.loc[
        marked.index, ["image", "path", "digest"]
    ].iterrows():
        # Without pixels, its tags are all that tells a photo from another.
        is_same = digest and Path(path).is_file()
        if image not in now or not (
            is_same or {*map(normalize, now[image])} == {*map(normalize, seen[row])}
        ):
            plan.left[image] = "it has changed or gone since the run"
    for row, (image, tags) in zip(
        pd.Index(images).get_indexer(list(now)), now.items(), strict=True
    ):
        yield image, int(row), tags, Written(tags)

"""The `table` reader: a row per photo or per tag, with an image folder or embeddings."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd

from tagvote.collection.boxes import WHOLE_PHOTOS, Box, box_table, new_class
from tagvote.collection.edits import SetEdits
from tagvote.collection.listing import Listing, Truth
from tagvote.collection.owners import Basis, Owners, choose_owners, days, folder_basis, one_spelling
from tagvote.collection.source import Outline, Source, Watched
from tagvote.collection.tags import normalize_all
from tagvote.errors import InputError
from tagvote.formats.embeddings import check_row_count, embedding_shape
from tagvote.formats.photo_files import locate
from tagvote.formats.tabular import reading
from tagvote.formats.tabular.boxes import table_boxes
from tagvote.formats.tabular.cells import split_tags
from tagvote.formats.tabular.columns import TagTable, read_tag_table, roles_of
from tagvote.formats.tabular.editing import changes_to_columns, changes_to_lists
from tagvote.formats.tabular.reading import MissingColumn, place
from tagvote.formats.tabular.writing import SUFFIXES, write_changed
from tagvote.readers.training_sets import as_pairs, days_in_photos, unmade_edits, with_splits

TRUTH_NAME = "labelled"


def watched(source: Source) -> Watched:
    paths = [Path(path) for path in (source.path, source.images, source.embeddings) if path]
    return Watched(tuple(paths), truth=tuple(paths[:1]))


def survey(source: Source) -> Outline:
    required, _ = roles_of(source)
    if source.embeddings and (headers := _parquet_headers(source)):
        photos = embedding_shape(source.embeddings)[0]
        has_owners = bool(source.images or source.owner or {"owner", "day"} & headers.keys())
    else:
        table = _per_photo(tagged := read_tag_table(source))
        photos = len(table)
        # With pixels, the days taken are not known until every photo has been opened.
        has_owners = bool(
            source.images or _owners(source, table, tagged.header("owner"), None).basis
        )
    return Outline(
        photos,
        has_pixels=bool(source.images),
        has_owners=has_owners and source.owner != "none",
        truths=(TRUTH_NAME,) if "concepts" in required else (),
        has_queries="query" in required,
    )


def read(source: Source) -> Listing:
    return listing_of_tables(source, {"": read_tag_table(source)})


def listing_of_tables(source: Source, parts: Mapping[str, TagTable]) -> Listing:
    """Of tables that make up one source. A table's key goes before the names of its images."""
    tables, pairs = [], []
    for prefix, part in parts.items():
        table, folder = _per_photo(part), part.source.images
        table["path"] = locate(table["image"].tolist(), folder, source.ignore) if folder else ""
        tags = _beside_images(part.rows, part.spellings, "spelling")
        tables.append(table.assign(image=prefix + table["image"]))
        pairs.append(tags.assign(image=prefix + tags["image"]))
    table, tags = (pd.concat(frames, ignore_index=True).fillna("") for frames in (tables, pairs))
    if tags.empty:
        raise InputError(f"{Path(str(source.path)).name} has no tags: its tag column is empty.")
    if (repeated := table["image"][table["image"].duplicated()]).size:
        raise InputError(f"Two of the tables list {repeated.iloc[0]!r}. Keep it in one.")
    header = next(filter(None, (part.header("owner") for part in parts.values())), "")
    owners = _owners(source, table, header, tags)
    photos = table[["image"]].assign(
        archive="", path=table["path"], owner=owners.values, credit=table.get("credit", "")
    )
    said = (note for part in parts.values() for note in (part.note, WHOLE_PHOTOS * part.has_boxes))
    notes = tuple(dict.fromkeys(filter(None, [owners.note, *said])))
    branches = [branch for part in parts.values() for branch in part.branches]
    return Listing(
        with_splits(photos, table["split"].str.lower() if "split" in table else None),
        tags,
        owner_basis=owners.basis,
        notes=notes,
        branches=branches,
        boxes=box_table(_boxes(parts)),
    )


def forms(source: Source) -> tuple[str, ...]:
    return Path(str(source.path)).suffix.lower(), *SUFFIXES


def current_tags(source: Source) -> pd.DataFrame:
    return pairs_of({"": read_tag_table(source)})


def write(source: Source, out: Path, edits: SetEdits) -> str:
    rewrite(out, table := read_tag_table(source), edits, is_a_set=False)
    return f"Wrote {out}. Your originals are unchanged.{unmade_in({'': table}, edits)}"


def pairs_of(tables: Mapping[str, TagTable]) -> pd.DataFrame:
    parts = []
    for prefix, table in tables.items():
        own = [
            table.rows[["image"]].assign(spelling=""),
            _beside_images(table.rows, table.spellings, "spelling"),
        ]
        parts += [part.assign(image=prefix + part["image"]) for part in own]
    return pd.concat([*parts, as_pairs((), (), _boxes(tables))], ignore_index=True).fillna("")


def unmade_in(tables: Mapping[str, TagTable], edits: SetEdits) -> str:
    boxed = pairs_of({prefix: table for prefix, table in tables.items() if table.has_boxes})
    whole = boxed.loc[boxed["crop"] == "", ["image", "spelling"]]
    return unmade_edits(edits, whole.itertuples(index=False))


def _boxes(tables: Mapping[str, TagTable]) -> list[Box]:
    return [
        (prefix + box.image, box.name, box.label, box.crop)
        for prefix, table in tables.items()
        for box in table_boxes(table)
    ]


def rewrite(out: Path, table: TagTable, edits: SetEdits, is_a_set: bool) -> None:
    if table.classes:
        changes = changes_to_columns(table, edits.by_image, edits.renames)
    else:
        keep_order = bool(table.source.embeddings)  # whose rows follow the photos
        typed = is_a_set or reading.form_of(out) in (".jsonl", ".parquet")
        given = {(b.line, b.place): new_class(edits, b.image, b.name) for b in table_boxes(table)}
        boxes = {place: name for place, name in given.items() if name is not None}
        changes = changes_to_lists(table, edits, boxes, keep_order, typed, is_a_set)
    gone = set(table.rows.index[table.rows["image"].isin(edits.dropped)])
    changes.rows = [row for row in changes.rows if row[0] not in gone]
    write_changed(out, table, changes)


def read_truth(source: Source) -> Truth:
    path, rows, parts = str(source.path), read_tag_table(source).rows, {}
    if "concepts" in rows:
        concepts = split_tags(path, rows["concepts"], source.tag_separator)
        shown = _beside_images(rows, normalize_all(concepts), "tag").assign(truth=TRUTH_NAME)
        parts["concepts"] = shown[["truth", "image", "tag"]].drop_duplicates(ignore_index=True)
    if "query" in rows:
        judged = rows[["image", "query"]].assign(
            relevant=reading.parse_flags(partial(place, path), rows["relevant"])
        )
        judged = judged[judged["query"] != ""].sort_values(
            "relevant", ascending=False, kind="stable"
        )
        judged = judged.drop_duplicates(["image", "query"]).sort_index()
        parts["queries"] = judged.reset_index(drop=True)
    return Truth(**parts)


def _parquet_headers(source: Source) -> dict[str, str]:
    """From the footer, if the table is Parquet and has a column of tags."""
    if Path(str(source.path)).suffix.lower() in reading.PARQUET_SUFFIXES:
        with suppress(MissingColumn):
            return reading.parquet_outline(str(source.path), *roles_of(source))[0]
    return {}


def _per_photo(tagged: TagTable) -> pd.DataFrame:
    """`image`, and what the table says of each photo as a whole, in order of first appearance."""
    source, rows = tagged.source, tagged.rows
    path, images = str(source.path), rows["image"]
    table = rows.filter(["image", "owner", "day", "credit", "split"])
    if "owner" in table:
        table["owner"] = one_spelling(table["owner"])
    if "day" in table:
        table["day"] = days(table["day"])
    if (repeated := images.duplicated()).any():
        if not tagged.has_row_per_tag:
            line = repeated.idxmax()
            raise InputError(
                f"{place(path, line)}: the image {images[line]!r} is a duplicate of "
                f"{place(path, (images == images[line]).idxmax())}. Merge the two, or head the "
                "column 'tag' if the table has a row per tag."
            )
        if "owner" in table:
            _refuse_two_owners(path, table)
        table = (
            table.where(table != "").groupby("image", sort=False).first().fillna("").reset_index()
        )
    if source.embeddings:
        check_row_count(source.embeddings, len(table))
    return table.reset_index(drop=True)


def _refuse_two_owners(path: str, rows: pd.DataFrame) -> None:
    claims = rows[rows["owner"] != ""].drop_duplicates(["image", "owner"])
    if (second := claims["image"].duplicated()).any():
        image = claims["image"][second.idxmax()]
        owners = claims["owner"][claims["image"] == image]
        raise InputError(
            f"{place(path, owners.index[1])} gives {image!r} the owner {owners.iloc[1]!r}, but "
            f"{place(path, owners.index[0])} gives it {owners.iloc[0]!r}. Keep one."
        )


def _beside_images(rows: pd.DataFrame, values: pd.Series, name: str) -> pd.DataFrame:
    return pd.DataFrame({"image": rows["image"].loc[values.index].array, name: values.array})


def _owners(source: Source, table: pd.DataFrame, header: str, tags: pd.DataFrame | None) -> Owners:
    bases = {}
    if "owner" in table:
        header = source.owner or source.columns.get("owner") or header
        key = "owner" if source.owner in ("day", "folder") else header
        bases[key] = Basis(f"the column {header!r}", lambda: table["owner"], real=True)
    if "day" in table:
        bases["day"] = Basis("the day taken", lambda: table["day"])
    elif source.images:
        bases["day"] = Basis("the day taken", lambda: days_in_photos(table["path"]))
    if source.images or source.owner == "folder":
        bases["folder"] = folder_basis(table["image"], tags)
    return choose_owners(source.owner, bases, refuse_single=True)

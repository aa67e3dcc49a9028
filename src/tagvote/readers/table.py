"""The `table` reader: a row per photo or per tag, with an image folder or embeddings."""

from functools import partial
from pathlib import Path

import pandas as pd

from tagvote.collection.listing import Listing, Truth
from tagvote.collection.owners import Basis, Owners, choose_owners, days, folder_basis, one_spelling
from tagvote.collection.source import Source, Survey, Watched
from tagvote.collection.tags import normalize_all
from tagvote.errors import InputError
from tagvote.io import tables
from tagvote.io.embeddings import check_row_count, embedding_shape
from tagvote.io.photo_files import locate
from tagvote.io.tables import ITEM, Roles, place
from tagvote.io.tag_lists import one_or_several, split_tags

ONE_TAG_HEADERS = ("tag", "keyword", "label")
USUAL_HEADERS = {
    "image": (
        *("image", "path", "filepath", "imagepath", "sourcefile", "file", "filename", "imagefile"),
        *("imagename", "photo", "imageid", "photoid", "id"),
    ),
    "tags": ("tags", "tag", "keywords", "keyword", "labels", "label", "subject"),
    "owner": ("owner", "ownerid", "user", "userid", "photographer", "creator", "author", "artist"),
    "day": ("datetaken", "datetimeoriginal", "taken", "day", "date"),
    "credit": ("credit",),
}
ROLES = (*USUAL_HEADERS, "tag", "query", "relevant", "concepts")
TRUTH_NAME = "labelled"


def watched(source: Source) -> Watched:
    paths = [Path(path) for path in (source.path, source.images, source.embeddings) if path]
    return Watched(tuple(paths), truth=tuple(paths[:1]))


def survey(source: Source) -> Survey:
    required, optional = _roles(source)
    path = str(source.path)
    if source.embeddings and Path(path).suffix.lower() in tables.PARQUET_SUFFIXES:
        headers, _ = tables.parquet_outline(path, required, optional)
        photos = embedding_shape(source.embeddings)[0]
        has_owners = bool(source.images or source.owner or {"owner", "day"} & headers.keys())
    else:
        rows = _rows(source)
        table = _per_photo(source, rows)
        photos = len(table)
        # With pixels, the days taken are not known until every photo has been opened.
        has_owners = bool(source.images or _owners(source, table, None).basis)
    return Survey(
        photos,
        has_pixels=bool(source.images),
        has_owners=has_owners and source.owner != "none",
        truths=(TRUTH_NAME,) if "concepts" in required else (),
        has_queries="query" in required,
    )


def read(source: Source) -> Listing:
    rows = _rows(source)
    table = _per_photo(source, rows)
    images = table["image"]
    table["path"] = locate(images.tolist(), source.images, source.ignore) if source.images else ""
    spellings = _spellings(source, rows)
    if spellings.empty:
        raise InputError(f"{Path(str(source.path)).name} has no tags: its tag column is empty.")
    tags = _beside_images(rows, spellings, "spelling")
    owners = _owners(source, table, tags)
    photos = table[["image"]].assign(
        archive="", path=table["path"], owner=owners.values, credit=table.get("credit", "")
    )
    return Listing(photos, tags, owner_basis=owners.basis, notes=(owners.note,))


def read_truth(source: Source) -> Truth:
    path, rows, parts = str(source.path), _rows(source), {}
    if "concepts" in rows:
        concepts = split_tags(path, rows["concepts"], source.tag_separator)
        shown = _beside_images(rows, normalize_all(concepts), "tag").assign(truth=TRUTH_NAME)
        parts["concepts"] = shown[["truth", "image", "tag"]].drop_duplicates(ignore_index=True)
    if "query" in rows:
        judged = rows[["image", "query"]].assign(
            relevant=tables.parse_flags(partial(place, path), rows["relevant"])
        )
        judged = judged[judged["query"] != ""].sort_values(
            "relevant", ascending=False, kind="stable"
        )
        judged = judged.drop_duplicates(["image", "query"]).sort_index()
        parts["queries"] = judged.reset_index(drop=True)
    return Truth(**parts)


def read_lines(source: Source) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """For rewriting the table, by line number: all its columns, those with a role, each tag."""
    rows = _rows(source)
    whole = tables.read_all_columns(str(source.path), *_roles(source))
    return whole.loc[rows.index], rows, _spellings(source, rows)


def _spellings(source: Source, rows: pd.DataFrame) -> pd.Series:
    separator = source.tag_separator
    if not separator and _has_row_per_tag(source, rows):
        separator = _separator_in_tag_rows(source, rows["tags"], not rows["image"].is_unique)
    return split_tags(str(source.path), rows["tags"], separator)


def _roles(source: Source) -> tuple[Roles, Roles]:
    """The required and the optional columns."""
    named = dict(source.columns)
    if not source.path:
        raise InputError("The table reader needs the path of a table as its source.")
    if not source.images and not source.embeddings:
        raise InputError("A table needs its photos' folder (`images`) or their `embeddings`.")
    if unknown := sorted(named.keys() - ROLES):
        raise InputError(f"`columns` has no role {unknown[0]!r}. Use {', '.join(ROLES)}.")
    if ("query" in named) != ("relevant" in named):
        raise InputError("`columns` needs both `query` and `relevant`, or neither.")
    if "tag" in named and "tags" in named:
        raise InputError("`columns` takes `tags` (a row per photo) or `tag` (a row per tag).")
    if "tag" in named:
        named["tags"] = named.pop("tag")
    if source.owner not in (None, "none", "day", "folder"):
        named["owner"] = source.owner
    taken = set(map(tables.header_key, named.values()))
    usual = {
        role: [header for header in headers if header not in taken] or headers
        for role, headers in USUAL_HEADERS.items()
        if role not in named and (role not in ("owner", "day") or source.owner in (None, role))
    }
    required = {role: usual.pop(role) for role in ("image", "tags") if role in usual}
    return required | {role: [header] for role, header in named.items()}, usual


def _rows(source: Source) -> pd.DataFrame:
    path = str(source.path)
    rows = tables.read_table(path, *_roles(source))
    if rows.empty:
        raise InputError(f"{Path(path).name} has no rows below its header.")
    if (nameless := rows["image"] == "").any():
        raise InputError(
            f"{place(path, nameless.idxmax())} names no image. Fill it in on every row."
        )
    return rows


def _has_row_per_tag(source: Source, rows: pd.DataFrame) -> bool:
    if "tags" in source.columns:
        return False
    return "tag" in source.columns or rows.attrs["headers"]["tags"] in ONE_TAG_HEADERS


def _separator_in_tag_rows(source: Source, cells: pd.Series, images_repeat: bool) -> str:
    """Such a row holds one tag, commas and all, unless the header looks like a slip for `tags`."""
    if "tag" in source.columns:
        return ITEM
    if cells.str.contains("|", regex=False).mean() > (0.5 if images_repeat else 0):
        return "|"
    if not images_repeat and (marked := cells.str.contains(f"^[^{ITEM}[].*[,;]")).any():
        raise one_or_several(str(source.path), cells[marked], "',' or ';'")
    return ITEM


def _per_photo(source: Source, rows: pd.DataFrame) -> pd.DataFrame:
    """`image`, and what the table says of each photo as a whole, in order of first appearance."""
    path, images = str(source.path), rows["image"]
    table = rows.filter(["image", "owner", "day", "credit"])
    if "owner" in table:
        table["owner"] = one_spelling(table["owner"])
    if "day" in table:
        table["day"] = days(table["day"])
    if (repeated := images.duplicated()).any():
        if not _has_row_per_tag(source, rows):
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
    table.attrs = rows.attrs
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


def _owners(source: Source, table: pd.DataFrame, tags: pd.DataFrame | None) -> Owners:
    bases = {}
    if "owner" in table:
        header = source.owner or source.columns.get("owner") or table.attrs["headers"]["owner"]
        key = "owner" if source.owner in ("day", "folder") else header
        bases[key] = Basis(f"the column {header!r}", lambda: table["owner"], real=True)
    if "day" in table:
        bases["day"] = Basis("the day taken", lambda: table["day"])
    elif source.images:
        bases["day"] = Basis("the day taken", lambda: _days_in_photos(table["path"]))
    if source.images or source.owner == "folder":
        bases["folder"] = folder_basis(table["image"], tags)
    return choose_owners(source.owner, bases, refuse_single=True)


def _days_in_photos(paths: pd.Series) -> pd.Series:
    from tagvote.io.keywords import time_taken  # here, as only this needs Pillow

    return days(pd.Series([time_taken(Path(path)) for path in paths], dtype="str"))

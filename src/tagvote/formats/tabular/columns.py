"""Which of a table's columns holds what, and how its cells list their tags."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from tagvote.collection.source import Source
from tagvote.errors import InputError
from tagvote.formats.tabular import one_hot, reading
from tagvote.formats.tabular.cells import find_separator, one_or_several, split_tags, unprinted
from tagvote.formats.tabular.reading import ITEM, Columns, MissingColumn, Roles, header_key, place

ONE_TAG_HEADERS = ("tag", "keyword", "label", "labelname", "class", "classname", "category")
USUAL_HEADERS = {
    "image": (
        *("image", "path", "filepath", "imagepath", "sourcefile", "file", "filename", "imagefile"),
        *("imagename", "photo", "imageid", "photoid", "id"),
    ),
    "tags": (
        *("tags", "tag", "keywords", "keyword", "labels", "label", "subject", "labelname"),
        *("classes", "class", "classname", "categories", "category", "objects", "choice"),
        *("xmpsubject", "xmpdcsubject", "iptckeywords"),
    ),
    "owner": ("owner", "ownerid", "user", "userid", "photographer", "creator", "author", "artist"),
    "day": ("datetaken", "datetimeoriginal", "taken", "day", "date"),
    "credit": ("credit",),
    "split": ("split", "subset"),
    "present": ("confidence", "present", "ispresent"),
}
ROLES = (*USUAL_HEADERS, "tag", "query", "relevant", "concepts")
_EXIFTOOL = "sourcefile"  # heads the first column of `exiftool -csv`
_KEYWORD_FIELDS = ("subject", "keywords", "xmpsubject", "xmpdcsubject", "iptckeywords")
_COLOUR_LABELS = (
    *("", "red", "orange", "yellow", "green", "blue", "purple", "magenta", "pink", "gray", "grey"),
    *("select", "second", "approved", "review", "to do"),
)
_BOX_COLUMNS = (
    *({"xmin", "ymin", "xmax", "ymax"}, {"x1", "y1", "x2", "y2"}, {"xcenter", "ycenter"}),
    *({"x", "y", "w", "h"}, {"x", "y", "width", "height"}, {"bbox"}, {"bboxes"}, {"boxes"}),
)


@dataclass(frozen=True)
class TagTable(Columns):
    source: Source
    classes: tuple[str, ...] = ()  # the headers of a one-hot table
    note: str = ""

    @property
    def path(self) -> Path:
        return Path(str(self.source.path))

    @cached_property
    def whole(self) -> pd.DataFrame:
        """All the columns of its rows, under their own headers."""
        required, optional = roles_of(self.source)
        required = _without_tags(required) if self.classes else required
        return reading.read_all_columns(self.path, required, optional).loc[self.rows.index]

    def header(self, role: str) -> str:
        """As its `header_key`, or "" if no column has the role."""
        return self.headers.get(role, "")

    @property
    def has_row_per_tag(self) -> bool:
        columns = self.source.columns
        return "tags" not in columns and (
            "tag" in columns or self.header("tags") in ONE_TAG_HEADERS
        )

    @property
    def has_boxes(self) -> bool:
        """Whether the labels belong to parts of the photos."""
        if self.classes or self.header("tags") in ("tags", *_KEYWORD_FIELDS):
            return False
        return self.header("tags") == "objects" or any(box <= self.keys for box in _BOX_COLUMNS)

    @cached_property
    def separator(self) -> str:
        """ITEM if a cell holds one tag by design, and "" if no cell happens to hold more."""
        if self.source.tag_separator:
            return self.source.tag_separator.replace(r"\t", "\t")
        if self.has_row_per_tag:
            return self._separator_in_tag_rows()
        return find_separator(str(self.source.path), self._cells, self._may_have_paths)

    @cached_property
    def items(self) -> pd.Series:
        """What the cells list, by line: tags or keyword paths, with those that are `absent`."""
        return split_tags(str(self.source.path), self._cells, self.separator or "|")

    @cached_property
    def absent(self) -> pd.Series:
        """The rows which say that their tag is not on the photo, as in Open Images."""
        if "present" not in self.rows or not self.has_row_per_tag:
            return pd.Series(False, self.rows.index)
        cells = self.rows["present"]
        stated = ~cells.str.lower().isin(one_hot.NOTHING)
        return stated & one_hot.as_numbers(cells).isin([0, -1])

    @cached_property
    def spellings(self) -> pd.Series:
        """The photos' tags, by line."""
        items = self.items[~self.absent[self.items.index].to_numpy()]
        if not self._may_have_paths:
            return items
        leaves = items.str.replace(r"^.*\|\s*", "", regex=True)
        return leaves[leaves != ""]

    @property
    def branches(self) -> list[tuple[str, ...]]:
        if not self._may_have_paths:
            return []
        paths = self.items[self.items.str.contains("|", regex=False)]
        return sorted({tuple(map(str.strip, path.split("|"))) for path in paths.unique()})

    def parents_and_leaf(self, item: str) -> tuple[str, str]:
        parents, bar, leaf = item.rpartition("|") if self._may_have_paths else ("", "", item)
        return parents + bar, leaf.strip()

    @property
    def _may_have_paths(self) -> bool:
        return self.header("image") == _EXIFTOOL or "hierarchical" in self.header("tags")

    @cached_property
    def _cells(self) -> pd.Series:
        return unprinted(str(self.source.path), self.rows["tags"])

    def _separator_in_tag_rows(self) -> str:
        """Such a row holds one tag, commas and all, unless the header is a slip for `tags`."""
        cells, images_repeat = self._cells, not self.rows["image"].is_unique
        if "tag" in self.source.columns:
            return ITEM
        if cells.str.contains("|", regex=False).mean() > (0.5 if images_repeat else 0):
            return "|"
        if not images_repeat and (marked := cells.str.contains(f"^[^{ITEM}[].*[,;]")).any():
            raise one_or_several(str(self.source.path), cells[marked], "',' or ';'")
        return ITEM


def read_tag_table(source: Source) -> TagTable:
    path, (required, optional) = str(source.path), roles_of(source)
    try:
        table = _without_colour_label(
            TagTable(**vars(reading.read_table(path, required, optional)), source=source)
        )
    except MissingColumn as missing:
        if missing.role != "tags" or {"tag", "tags"} & source.columns.keys():
            advice = f"{missing} Or name it with --column {missing.role}=HEADER."
            raise MissingColumn(advice, missing.role) from None
        table = _one_hot(source, missing)
    if table.rows.empty:
        raise InputError(f"{Path(path).name} has no rows below its header.")
    if (nameless := table.rows["image"] == "").any():
        raise InputError(
            f"{place(path, nameless.idxmax())} names no image. Fill it in on every row."
        )
    if absent := int(table.absent.sum()):
        note = f"Rows whose {table.header('present')} is 0 ({absent:,}) say that a tag is absent."
        return replace(table, note=note)
    return table


def roles_of(source: Source) -> tuple[Roles, Roles]:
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
    taken = set(map(header_key, named.values()))
    usual = {
        role: [header for header in headers if header not in taken] or headers
        for role, headers in USUAL_HEADERS.items()
        if role not in named and (role not in ("owner", "day") or source.owner in (None, role))
    }
    required = {role: usual.pop(role) for role in ("image", "tags") if role in usual}
    return required | {role: [header] for role, header in named.items()}, usual


def _without_tags(roles: Roles) -> Roles:
    return {role: headers for role, headers in roles.items() if role != "tags"}


def _without_colour_label(table: TagTable) -> TagTable:
    """To photo programs, Label is a colour, and Subject and Keywords are copies of one list."""
    source, chosen = table.source, table.header("tags")
    fields = [key for key in _KEYWORD_FIELDS if key in table.keys]
    if {"tag", "tags"} & source.columns.keys() or fields in ([], [chosen]):
        return table
    is_colour = chosen == "label" and table.rows["tags"].str.lower().isin(_COLOUR_LABELS).all()
    if not is_colour and table.header("image") != _EXIFTOOL:
        return table
    if chosen not in ("label", *fields):
        return table
    required, optional = roles_of(source)
    read = [
        reading.read_table(str(source.path), {**required, "tags": [field]}, optional)
        for field in sorted(fields, key=lambda field: field != chosen)
    ]
    tagged = [set(each.rows.index[each.rows["tags"] != ""]) for each in read]
    if (anywhere := set().union(*tagged)) not in tagged:
        raise InputError(
            f"{Path(str(source.path)).name} has some photos' keywords only in {fields[0]!r} and "
            f"others' only in {fields[1]!r}. Merge them, or name one with --column tags=NAME."
        )
    return TagTable(**vars(read[tagged.index(anywhere)]), source=source)


def _one_hot(source: Source, missing: MissingColumn) -> TagTable:
    path, (required, optional) = str(source.path), roles_of(source)
    required = _without_tags(required)
    table = reading.read_table(path, required, optional)
    rows, headers, last = table.rows, table.headers, table.rows["image"][-1:]
    rows = rows.drop(last.index[last.str.fullmatch(reading.SUM_NAMES, case=False)])
    whole = reading.read_all_columns(path, required, optional).loc[rows.index]
    flags = one_hot.class_flags(path, whole, {headers[role] for role in required})
    if flags.shape[1] < 2 or not flags.any(axis=None):
        raise MissingColumn(
            f"{missing} Or use --column tags=HEADER, or give each class a column of 0 and 1.",
            "tags",
        )
    classes = set(map(header_key, flags))  # `day` beside `night` is not a date
    rows = rows[[role for role in rows if headers[role] not in classes]]
    rows = rows.assign(tags=one_hot.as_lists(flags))
    note = f"The tags are the {flags.shape[1]:,} columns of 0 and 1"
    used = classes | set(headers.values()) | {""}
    if unused := [repr(header) for header in whole if header_key(header) not in used]:
        note += f", and not {', '.join(unused[:10])}{' and others' * (len(unused) > 10)}"
    return TagTable(rows, headers, table.names, table.layout, source, tuple(flags), f"{note}.")

"""Writing the cleaned tags as a table: the source's own as it is now, if it was one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from tagvote.collection.tags import normalize
from tagvote.edits import boxes
from tagvote.edits.class_columns import changes_to_columns
from tagvote.edits.edit_list import Edit, Edits, edited
from tagvote.edits.identity import Origins, check_edited_photos, never_applied
from tagvote.edits.listed_tags import changes_to_lists
from tagvote.edits.same_csv import write_same_csv
from tagvote.edits.still_valid import still_valid
from tagvote.edits.table_changes import write_changed
from tagvote.edits.table_files import WRITERS
from tagvote.formats.tabular.columns import TagTable, csv_layout, read_tag_table, read_whole
from tagvote.progress import listener
from tagvote.readers.registry import READERS

ByImage = Mapping[str, Sequence[Edit]]


def write(out: Path, edits: Edits, origins: Origins = never_applied) -> None:
    check_edited_photos(edits, origins)
    if not READERS[edits.source.reader].is_table:
        WRITERS[out.suffix.lower()](out, _pairs(edits))
        return
    table = read_tag_table(edits.source)
    by_image, review = plan(edits, {"": table})
    listed = boxes.list_beside(out, review)
    rewrite(out, table, by_image, edits)
    if said := boxes.write_list(listed, review):
        listener().notice(said)


def plan(edits: Edits, tables: Mapping[str, TagTable]) -> tuple[ByImage, pd.DataFrame]:
    """The edits that still hold, and those of boxes. A table's key goes before its images."""
    images, pairs, boxed, found = [], [], set(), defaultdict(list)
    for prefix, table in tables.items():
        names, tags = prefix + table.rows["image"], table.spellings
        own = list(zip(names[tags.index].tolist(), tags.tolist(), strict=True))
        images += names.tolist()
        pairs += own
        if table.has_boxes:
            boxed.update(names.tolist())
            for line, (image, spelling) in zip(tags.index, own, strict=True):
                found[image, normalize(spelling)].append(line)
    by_image = still_valid(edits, images, pairs)
    of_boxes = {image: own for image, own in by_image.items() if image in boxed}
    return by_image, boxes.to_review(of_boxes, found)


def rewrite(out: Path, table: TagTable, by_image: ByImage, edits: Edits) -> None:
    whole, renamed = read_whole(table), edits.renames
    if table.classes:
        changes = changes_to_columns(table, whole, by_image, renamed)
    else:
        keep_order = edits.record.attrs["has_embeddings"]  # whose rows follow the photos
        typed = out.suffix.lower() in (".jsonl", ".parquet")
        changes = changes_to_lists(table, whole, by_image, renamed, keep_order, typed)
    original = Path(str(table.source.path))
    is_a_set = bool(table.classes) or edits.source.reader == "huggingface"
    if is_a_set and out.suffix.lower() == original.suffix.lower() == ".csv":
        write_same_csv(out, original, csv_layout(table), whole, changes)
    else:
        write_changed(out, original, whole, changes)


def _pairs(edits: Edits) -> pd.DataFrame:
    """A row per tag as the run saw them, and a blank one for a photo without any."""
    tags: dict[str, list[str]] = defaultdict(list)
    for image, spelling in edits.record[["image", "spelling"]].to_numpy():
        tags[image] += [spelling] if spelling else []
    for image, own in edits.by_image.items():
        tags[image] = edited(tags[image], own)
    rows = [(image, tag) for image, own in tags.items() for tag in own or [""]]
    return pd.DataFrame(rows, columns=["image", "tag"], dtype="str")

"""A COCO file with its categories renamed, and its labels of whole photos edited."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from tagvote.collection.source import Source
from tagvote.collection.tags import normalize
from tagvote.edits import boxes
from tagvote.edits.edit_list import Action, Edit, Edits
from tagvote.edits.still_valid import still_valid
from tagvote.edits.training_sets.categories import after_renames
from tagvote.formats.coco import Coco, Entry, is_box, key
from tagvote.formats.files import write_text

_LISTS_OF_CATEGORIES = ("neg_category_ids", "not_exhaustive_category_ids")  # on LVIS's images

Labels = list[tuple[str, str, Entry]]


def fits_in_a_file(source: Source, suffix: str) -> bool:
    return suffix == ".json"


def write(out: Path, edits: Edits) -> str:
    coco = Coco.read(Path(str(edits.source.path)))
    out = out if out.suffix.lower() == ".json" else out / coco.name
    labels = list(coco.labels())
    by_image = still_valid(edits, coco.images.values(), ((i, name) for i, name, _ in labels))
    found = defaultdict(list)
    for image, name, label in labels:
        if image in by_image and is_box(label):
            found[image, normalize(name)].append(label.get("id", "?"))
    has_boxes = any(is_box(label) for *_, label in labels)
    review = boxes.to_review(by_image if has_boxes else {}, found)
    listed = boxes.list_beside(out, review)
    _rename(coco, labels, edits.renames)
    _edit_whole_photos(coco, labels, by_image, may_add=not has_boxes)
    write_text(out, coco.text())
    return f"Wrote {out}. Your originals are unchanged. {boxes.write_list(listed, review)}".strip()


def _rename(coco: Coco, labels: Labels, renamed: Mapping[str, Edit]) -> None:
    """Every category that remains keeps its id."""
    names, into = after_renames(coco.categories, renamed)
    ids = {key(category["id"]): category["id"] for category in coco.data["categories"]}

    def joined(category: Any) -> Any:
        return ids[into[key(category)]] if key(category) in into else category

    coco.data["categories"] = [c for c in coco.data["categories"] if key(c["id"]) in names]
    for category in coco.data["categories"]:
        if names[key(category["id"])] != coco.categories[key(category["id"])]:
            category["name"] = names[key(category["id"])]
    for *_, label in labels:
        label["category_id"] = joined(label["category_id"])
    for image in coco.data["images"] if into else ():
        for field in _LISTS_OF_CATEGORIES:
            if isinstance(image.get(field), list):
                image[field] = list(dict.fromkeys(map(joined, image[field])))


def _edit_whole_photos(
    coco: Coco,
    labels: Labels,
    by_image: Mapping[str, Sequence[Edit]],
    may_add: bool,
) -> None:
    """Annotations without a box, as sets for classification have them."""
    annotations, categories = coco.data["annotations"], coco.data["categories"]
    ids = {normalize(str(c["name"])): c["id"] for c in reversed(categories)}
    new_categories, new_annotations = _new_ids(categories, coco.categories), _new_ids(annotations)
    image_ids = {coco.images[key(i["id"])]: i["id"] for i in reversed(coco.data["images"])}

    def category(name: str) -> Any:
        if normalize(name) not in ids:
            ids[normalize(name)] = next(new_categories)
            categories.append({"id": ids[normalize(name)], "name": name})
        return ids[normalize(name)]

    own, gone = defaultdict(list), set()
    for image, name, label in labels:
        if image in by_image and not is_box(label):
            own[image].append((normalize(name), label))
    for image, edits in by_image.items():
        changes = {normalize(edit.old): edit for edit in edits if edit.old}
        present = {key(label["category_id"]) for tag, label in own[image] if tag not in changes}
        for tag, label in (pair for pair in own[image] if pair[0] in changes):
            if changes[tag].action == Action.MOVE:
                label["category_id"] = category(changes[tag].new)
            if not changes[tag].new or key(label["category_id"]) in present:
                gone.add(id(label))
            else:
                present.add(key(label["category_id"]))
        for edit in edits if may_add else ():
            if not edit.old and key(added := category(edit.new)) not in present:
                present.add(key(added))
                new = {"id": next(new_annotations), "image_id": image_ids[image]}
                annotations.append(new | {"category_id": added})
    coco.data["annotations"] = [each for each in annotations if id(each) not in gone]


def _new_ids(entries: Sequence[Entry], former: Iterable[str] = ()) -> Iterator[Any]:
    """Numbers that are not in use, as text if the others are text."""
    used = [*(key(entry.get("id")) for entry in entries), *former]
    numbers = count(max((int(each) for each in used if each.isdecimal()), default=0) + 1)
    return map(str, numbers) if entries and isinstance(entries[0].get("id"), str) else numbers

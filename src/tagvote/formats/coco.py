"""COCO's JSON: images, categories, and the annotations that join them. Read, and edited."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Self

from tagvote.collection.boxes import new_class
from tagvote.collection.edits import Action, Edit, SetEdits, after_renames
from tagvote.collection.tags import normalize
from tagvote.errors import InputError
from tagvote.formats.crops import NO_CROP, as_crop
from tagvote.formats.json_text import GONE, parse_json, patched
from tagvote.formats.tabular.reading import read_text

Entry = dict[str, Any]
_PLACES = ("bbox", "segmentation", "keypoints", "area")
_LISTS_OF_CATEGORIES = ("neg_category_ids", "not_exhaustive_category_ids")  # on LVIS's images


@dataclass(frozen=True)
class Coco:
    """Ids are compared as `key` gives them, since some programs write 7 here and "7" there."""

    name: str
    data: Entry
    text: str

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            data = parse_json(read_text(path), path.name)
        except InputError:
            raise
        except ValueError as error:
            raise InputError(
                f"{path.name} is not whole JSON: {error}. If it has an object on each line, name "
                "it .jsonl."
            ) from error
        for part in ("images", "annotations", "categories"):
            entries = data.get(part) if isinstance(data, dict) else None
            if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
                raise InputError(
                    f"{path.name} is not a COCO file of labels: it has no list of {part}. Have "
                    "your labelling tool export COCO, YOLO or CSV."
                )
        return cls(path.name, data, path.read_bytes().decode())

    @cached_property
    def images(self) -> dict[str, str]:
        """File names by id."""
        return self._names("images", "file_name")

    @cached_property
    def categories(self) -> dict[str, str]:
        """Names by id."""
        return self._names("categories", "name")

    def labels(self) -> Iterator[tuple[str, str, Entry]]:
        """Each image and category, with the annotation or panoptic segment that joins them."""
        for place, annotation in enumerate(self.data["annotations"]):
            image = self._look_up(self.images, place, annotation, "image_id")
            segments = annotation.get("segments_info")
            for label in segments if isinstance(segments, list) else [annotation]:
                yield image, self._look_up(self.categories, place, label, "category_id"), label

    @cached_property
    def boxes(self) -> list[tuple[str, str, str, Entry]]:
        """Each one's image, id, category and entry. An id that its image repeats gets a number."""
        found, uses = [], Counter[tuple[str, str]]()
        for image, name, entry in (label for label in self.labels() if is_box(label[2])):
            uses[image, number := key(entry.get("id", "?"))] += 1
            again = uses[image, number]
            found.append((image, number + f" ({again})" * (again > 1), name, entry))
        return found

    def crop(self, image: str, entry: Entry) -> str:
        """In shares of the size that the file states, as the photo may have been resized since."""
        if not entry.get("bbox"):
            return NO_CROP
        try:
            left, top, width, height = map(float, entry["bbox"][:4])
        except (TypeError, ValueError, KeyError):
            raise InputError(
                f"{self.name}: the bbox of annotation {entry.get('id')!r} on {image} is not "
                "[left, top, width, height]."
            ) from None
        across, down = self._sizes.get(image, (1, 1))
        corners = left / across, top / down, (left + width) / across, (top + height) / down
        return as_crop(corners, in_shares=image in self._sizes)

    @cached_property
    def _sizes(self) -> dict[str, tuple[float, float]]:
        sizes = {key(i["id"]): (i.get("width"), i.get("height")) for i in self.data["images"]}
        return {
            self.images[number]: size
            for number, size in sizes.items()
            if all(isinstance(side, int | float) and side > 0 for side in size)
        }

    def new_classes(self, edits: SetEdits) -> list[str]:
        """Those that the edits give to a box or, where there is none, to a photo."""
        if self.boxes:
            return list(
                filter(None, (new_class(edits, image, box) for image, box, *_ in self.boxes))
            )
        made = (edit for own in edits.by_image.values() for edit in own)
        return [edit.new for edit in made if edit.new and edit.action != Action.RENAME]

    def edited(self, edits: SetEdits, set_: "Sequence[tuple[Coco, SetEdits]]") -> str:
        """The text after its edits.

        Every category that remains keeps its id, which all the files of the `set_` share.
        """
        files, renames = [coco for coco, _ in set_], edits.renames
        uses = Counter(key(label["category_id"]) for each in files for *_, label in each.labels())
        # Roboflow adds a root without boxes, which may be named as a class is.
        by_use = sorted(self.categories, key=lambda number: not uses[number])
        names, into = after_renames({number: self.categories[number] for number in by_use}, renames)
        ids = {key(category["id"]): category["id"] for category in self.data["categories"]}
        categories = [
            GONE
            if key(c["id"]) in into
            else _with(c, name=names[key(c["id"])])
            if names[key(c["id"])] != self.categories[key(c["id"])]
            else c
            for c in self.data["categories"]
        ]
        named = {normalize(names[number]): ids[number] for number in reversed(names)}
        unused = _new_ids([each for coco in files for each in coco.data["categories"]])

        def category(name: str) -> Any:
            if normalize(name) not in named:
                named[normalize(name)] = next(unused)
                categories.append({"id": named[normalize(name)], "name": name})
            return named[normalize(name)]

        def joined(number: Any) -> Any:
            return ids[into[key(number)]] if key(number) in into else number

        for name in (name for coco, own in set_ for name in coco.new_classes(own)):
            category(name)  # in every file, so that it has one id
        labels = list(self.labels())
        new = {id(label): joined(label["category_id"]) for *_, label in labels}
        added = self._edit_whole_photos(labels, edits.by_image, category, new)
        for image, box, _, entry in self.boxes:
            if (given := new_class(edits, image, box)) is not None:
                new[id(entry)] = category(given) if given else GONE
        dropped = {number for number, image in self.images.items() if image in edits.dropped}

        def relabelled(entry: Entry) -> Any:
            if key(entry.get("image_id")) in dropped:
                return GONE
            if isinstance(segments := entry.get("segments_info"), list):
                return _with(entry, segments_info=list(map(relabelled, segments)))
            return GONE if new[id(entry)] is GONE else _with(entry, category_id=new[id(entry)])

        def with_lists(image: Entry) -> Any:
            if key(image["id"]) in dropped:
                return GONE
            lists = (name for name in _LISTS_OF_CATEGORIES if isinstance(image.get(name), list))
            return _with(image, **{n: [*dict.fromkeys(map(joined, image[n]))] for n in lists})

        after = {
            "categories": categories,
            "annotations": [
                *map(relabelled, self.data["annotations"]),
                *(a for a in added if key(a["image_id"]) not in dropped),
            ],
            "images": list(map(with_lists, self.data["images"])),
        }
        return patched(self.text, self.data, self.data | after)

    def _edit_whole_photos(
        self,
        labels: Sequence[tuple[str, str, Entry]],
        by_image: Mapping[str, Sequence[Edit]],
        category: Callable[[str], Any],
        new: dict[int, Any],
    ) -> list[Entry]:
        """Annotations without a box, as sets for classification have. Returns those to add."""
        own, added, unused = defaultdict(list), [], _new_ids(self.data["annotations"])
        for image, name, entry in labels:
            if image in by_image and not is_box(entry):
                own[image].append((normalize(name), id(entry)))
        has_boxes = any(is_box(entry) for *_, entry in labels)
        image_ids = {self.images[key(i["id"])]: i["id"] for i in reversed(self.data["images"])}
        for image, edits in by_image.items():
            changes = {normalize(edit.old): edit for edit in edits if edit.old}
            present = {key(new[label]) for tag, label in own[image] if tag not in changes}
            for tag, label in (pair for pair in own[image] if pair[0] in changes):
                if changes[tag].action == Action.MOVE:
                    new[label] = category(changes[tag].new)
                if not changes[tag].new or key(new[label]) in present:
                    new[label] = GONE
                present.add(key(new[label]))
            for edit in () if has_boxes else edits:
                if not edit.old and key(number := category(edit.new)) not in present:
                    present.add(key(number))
                    entry = {"id": next(unused), "image_id": image_ids[image]}
                    added.append(entry | {"category_id": number})
        return added

    def _look_up(self, names: dict[str, str], place: int, entry: Any, field: str) -> str:
        value = entry.get(field) if isinstance(entry, dict) else None
        if (name := names.get(key(value))) is None:
            fault = "none" if value is None else f"{value!r:.40}, which the file does not list"
            raise InputError(f"{self.name}: the {field} of annotations[{place}] is {fault}.")
        return name

    def _names(self, part: str, field: str) -> dict[str, str]:
        names: dict[str, str] = {}
        for place, entry in enumerate(self.data[part]):
            # LVIS names a photo only by its address, which ends in a folder and a file.
            name = entry.get(field, "/".join(str(entry.get("coco_url", "")).split("/")[-2:]))
            name = str(name).encode(errors="replace").decode().strip() * isinstance(name, str | int)
            if not name or entry.get("id") is None:
                raise InputError(f"{self.name}: {part}[{place}] needs an id and a {field}.")
            if names.setdefault(key(entry["id"]), name) != name:
                raise InputError(
                    f"{self.name}: the {part} {names[key(entry['id'])]!r} and {name!r} have the "
                    f"same id, {entry['id']!r}. Give each its own."
                )
        return names


def key(identifier: Any) -> str:
    whole = isinstance(identifier, float) and identifier.is_integer()
    return str(int(identifier) if whole else identifier)


def is_box(label: Entry) -> bool:
    """Or a mask or points: anything but a label of the whole photo."""
    return any(label.get(place) for place in _PLACES)


def _with(entry: Entry, **values: Any) -> Entry:
    return entry if all(entry[name] == values[name] for name in values) else entry | values


def _new_ids(entries: Sequence[Entry]) -> Iterator[Any]:
    """Numbers that are not in use, as text if the others are text."""
    used = (key(entry.get("id")) for entry in entries)
    numbers = count(max((int(each) for each in used if each.isdecimal()), default=0) + 1)
    return map(str, numbers) if entries and isinstance(entries[0].get("id"), str) else numbers

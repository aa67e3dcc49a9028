"""Boxes as members of a collection: each is a photo with one class, after the whole photos."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from tagvote.collection.edits import Action, Asker, SetEdits
from tagvote.collection.listing import BOX_COLUMNS, Listing
from tagvote.collection.owners import NO_OWNERS
from tagvote.collection.photos import are_boxes
from tagvote.collection.tags import TagIndex

WHOLE_PHOTOS = (
    "Whole photos are judged, not boxes, so a small object may look wrong, and no mark changes a "
    "box."
)
LEAST_SIDE = 20  # pixels. Below it, SigLIP 2 names only a quarter of COCO's boxes rightly

Box = tuple[str, str, str, str]  # as BOX_COLUMNS


def box_table(boxes: Iterable[Box]) -> pd.DataFrame:
    """Boxes in one place get a number, or a mark that deleted one would go on to its twin."""
    table = pd.DataFrame(list(boxes), columns=BOX_COLUMNS, dtype="str")
    twins = table[table.duplicated(["image", "crop"], keep=False)].groupby(["image", "crop"])["box"]
    numbers = " #" + twins.cumcount().astype("str") + "/" + twins.transform("size").astype("str")
    return table.assign(crop=table["crop"] + numbers.reindex(table.index, fill_value=""))


def box_name(image: str, box: object) -> str:
    return f"{image}#{box}"


def box_names(boxes: pd.DataFrame) -> pd.Series:
    return pd.Series(map(box_name, boxes["image"], boxes["box"]), boxes.index, "str")


def with_boxes(listing: Listing) -> Listing:
    """A box has its photo's columns, but for `image`, and a `box` and a `crop`. It takes the
    photo's tag. Boxes on one photo are much alike, so they have one owner.
    """
    boxes, photos = listing.boxes, listing.photos
    if boxes.empty:
        return listing
    if not listing.owner_basis:
        photos = photos.assign(owner=photos["image"])
    names = box_names(boxes)
    rows = boxes[["image", "box", "crop"]].merge(photos, how="left").assign(image=names)
    labels = listing.tags.merge(
        boxes[["image", "spelling"]].drop_duplicates(), how="left", indicator=True
    )
    whole = listing.tags[(labels["_merge"] == "left_only").to_numpy()]
    note = f"Each of the {len(boxes):,} boxes is judged as a photo with one class."
    return replace(
        listing,
        photos=pd.concat([photos.assign(box="", crop=""), rows], ignore_index=True),
        tags=pd.concat([whole, boxes[["spelling"]].assign(image=names)], ignore_index=True),
        owner_basis=listing.owner_basis or "the photo that a box is on",
        notes=(
            *(each for each in listing.notes if not each.startswith((WHOLE_PHOTOS, NO_OWNERS))),
            note,
        ),
    )


def are_too_small(photos: pd.DataFrame) -> np.ndarray:
    """Such a box gets no vector."""
    if not (boxes := are_boxes(photos)).any():
        return boxes
    return boxes & (photos[["width", "height"]].min(axis=1) < LEAST_SIDE).to_numpy()


def overlap_a_class(photos: pd.DataFrame, tags: TagIndex, classes: np.ndarray) -> np.ndarray:
    """For each pair, whether boxes of that other class cover a tenth of its box."""
    found, pairs = np.zeros(len(classes), bool), np.flatnonzero(are_boxes(photos)[tags.rows])
    boxes = photos.iloc[tags.rows[pairs]]
    for places in boxes.groupby(whole_names(boxes).array).indices.values():
        corners = np.array([crop.split()[:4] for crop in boxes["crop"].iloc[places]], float)
        starts, ends, own = corners[:, :2], corners[:, 2:], pairs[places]
        sides = np.minimum(ends[:, None], ends) - np.maximum(starts[:, None], starts)
        areas, of_that_class = sides.clip(0).prod(axis=2), classes[own, None] == tags.ids[own]
        found[own] = (areas * of_that_class).sum(axis=1) > areas.diagonal() / 10
    return found


def whole_names(photos: pd.DataFrame) -> pd.Series:
    """Each row's `image`, which for a box is that of its photo."""
    if "box" not in photos:
        return photos["image"]
    names = [
        i.removesuffix(box_name("", box)) if box else i
        for i, box in photos[["image", "box"]].to_numpy()
    ]
    return pd.Series(names, photos.index, "str")


def new_class(edits: SetEdits, image: str, box: object) -> str | None:
    """What a person gave a box: "" to delete it. None if it stays, but for any rename."""
    own = edits.by_image.get(box_name(image, box), ())
    said = (e for e in own if e.action in (Action.MOVE, Action.REMOVE) and e.by != Asker.VERDICT)
    return next((edit.new for edit in said), None)

"""Boxes as members of a collection: each is a photo with one class, after the whole photos."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from tagvote.collection.edits import Action, Asker, SetEdits
from tagvote.collection.listing import BOX_COLUMNS, Listing
from tagvote.collection.owners import NO_OWNERS
from tagvote.collection.photos import are_boxes

WHOLE_PHOTOS = (
    "Whole photos are judged, not boxes, so a small object may look wrong, and no mark changes a "
    "box."
)
LEAST_SIDE = 20  # pixels. Below it, SigLIP 2 names only a quarter of COCO's boxes rightly

Box = tuple[str, str, str, str]  # as BOX_COLUMNS


def box_table(boxes: Iterable[Box]) -> pd.DataFrame:
    return pd.DataFrame(list(boxes), columns=BOX_COLUMNS, dtype="str")


def box_name(image: str, box: object) -> str:
    return f"{image}#{box}"


def with_boxes(listing: Listing) -> Listing:
    """A box has its photo's columns, but for `image`, and a `box` and a `crop`. It takes the
    photo's tag. Boxes on one photo are much alike, so they have one owner.
    """
    boxes, photos = listing.boxes, listing.photos
    if boxes.empty:
        return listing
    if not listing.owner_basis:
        photos = photos.assign(owner=photos["image"])
    names = boxes["image"] + "#" + boxes["box"]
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


def whole_names(photos: pd.DataFrame) -> pd.Series:
    """Each row's `image`, which for a box is that of its photo."""
    if "box" not in photos:
        return photos["image"]
    names = [
        i.removesuffix(f"#{box}") if box else i for i, box in photos[["image", "box"]].to_numpy()
    ]
    return pd.Series(names, photos.index, "str")


def new_class(edits: SetEdits, image: str, box: object) -> str | None:
    """What a person gave a box: "" to delete it. None if it stays, but for any rename."""
    own = edits.by_image.get(box_name(image, box), ())
    said = (e for e in own if e.action in (Action.MOVE, Action.REMOVE) and e.by != Asker.VERDICT)
    return next((edit.new for edit in said), None)

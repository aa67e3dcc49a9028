"""The photos that figures and pages may show. Those are made for sending to others."""

import base64
import io

import numpy as np
import pandas as pd
from PIL import Image

from tagvote.collection.photos import Collection, are_private
from tagvote.errors import InputError
from tagvote.formats.images import UnreadablePhoto, decode, read_photo


def is_public(collection: Collection) -> np.ndarray:
    """For each photo. A private one counts in every statistic, but is never shown or named."""
    return ~are_private(collection.photos)


def public_pairs(collection: Collection, pairs: pd.DataFrame) -> pd.DataFrame:
    public = is_public(collection)
    return pairs[public[pairs["row"]] & public[pairs["neighbor"]]]


def pixels_of(collection: Collection, row: int, side: int) -> np.ndarray:
    photo = collection.photos.iloc[row]
    if photo.get("private"):
        raise ValueError("A private photo was chosen for showing. Choose with `is_public`.")
    try:
        return decode(read_photo(photo["archive"], photo["path"], photo.get("rotation", "")), side)
    except UnreadablePhoto as error:
        raise InputError(
            f"The photo {photo['image']} is to be shown, but {error}. Put the source back, or "
            "give its new place as source=PATH."
        ) from error


def jpeg_address(pixels: np.ndarray) -> str:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"

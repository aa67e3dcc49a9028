"""A collection's photos, small, for figures and pages."""

import base64
import io

import numpy as np
from PIL import Image

from tagvote.collection.photos import Collection
from tagvote.errors import InputError
from tagvote.formats.images import UnreadablePhoto, decode, read_photo


def pixels_of(collection: Collection, row: int, side: int) -> np.ndarray:
    photo = collection.photos.iloc[row]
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

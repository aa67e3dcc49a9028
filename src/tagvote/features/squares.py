"""The input of both neural features: each photo's central square."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps

from tagvote.io.images import decode


def central_squares(photos: Sequence[bytes], side: int) -> np.ndarray:
    """Bytes of shape photos × 3 × side × side."""
    # Decoding at four times the side is quick for large photos and still covers a panorama.
    images = (Image.fromarray(decode(photo, 4 * side)) for photo in photos)
    squares = [ImageOps.fit(image, (side, side), Image.Resampling.BICUBIC) for image in images]
    return np.stack([np.asarray(square) for square in squares]).transpose(0, 3, 1, 2)

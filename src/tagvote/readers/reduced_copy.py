"""Deriving the reduced copy, on which the reference results rest, from the official archives."""

import io
import zipfile
from pathlib import Path

from PIL import Image, ImageOps

from tagvote.collection.listing import Listing, Truth
from tagvote.formats.files import atomic
from tagvote.formats.images import UnreadablePhoto, decode, read_bytes
from tagvote.readers.mirflickr import ANNOTATION_ARCHIVE, PHOTO_ARCHIVE

SIDE = 128
FEWEST_PHOTOS = 20  # that a word must be on


def cropped(photo: bytes) -> bytes:
    square = ImageOps.fit(Image.fromarray(decode(photo)), (SIDE, SIDE), Image.Resampling.LANCZOS)
    square.save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def write_reduced_copy(listing: Listing, truth: Truth, folder: Path) -> None:
    """Central squares, common words and no licence files, in the official layout."""
    tags = listing.tags.drop_duplicates()
    common = tags[tags.groupby("spelling")["image"].transform("size") >= FEWEST_PHOTOS]
    words = common.groupby("image")["spelling"].agg("\n".join)
    with atomic(folder / PHOTO_ARCHIVE) as partial, zipfile.ZipFile(partial, "w") as out:
        for image, archive, path in listing.photos[["image", "archive", "path"]].to_numpy():
            try:
                photo = cropped(read_bytes(archive, path))
            except UnreadablePhoto:
                photo = b""  # so that it is skipped and named, as in the source
            _add(out, f"mirflickr/{image}.jpg", photo)
            _add(out, f"mirflickr/meta/tags/tags{image[2:]}.txt", words.get(image, ""))
    with atomic(folder / ANNOTATION_ARCHIVE) as partial, zipfile.ZipFile(partial, "w") as out:
        for (name, tag), images in truth.concepts.groupby(["truth", "tag"])["image"]:
            _add(out, f"{tag}{'_r1' * (name == 'salient')}.txt", "\n".join(images.str[2:]))


def _add(archive: zipfile.ZipFile, name: str, data: str | bytes) -> None:
    archive.writestr(zipfile.ZipInfo(name), data)  # undated, so that the bytes repeat

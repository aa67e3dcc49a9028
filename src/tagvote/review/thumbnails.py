"""The review page's pictures, named by the photos' content so that reruns and renames keep them."""

from pathlib import Path

import pandas as pd
from PIL import Image

from tagvote.errors import InputError
from tagvote.formats.files import StrPath, atomic
from tagvote.formats.images import UnreadablePhoto, decode, read_photo
from tagvote.parallel import thread_map
from tagvote.progress import with_progress

_SIDE = 400
_QUALITY = 75


def make_thumbnails(photos: pd.DataFrame, folder: StrPath, threads: int) -> None:
    """Write those that `folder` lacks, for some rows of a collection's photos."""

    def place(digest: str) -> Path:
        return Path(folder, digest[:2], f"{digest}.jpg")  # file managers choke on one vast folder

    def write(photo: dict[str, str]) -> None:
        try:
            pixels = decode(
                read_photo(photo["archive"], photo["path"], photo.get("rotation", "")), _SIDE
            )
        except UnreadablePhoto as error:
            raise InputError(
                f"The photo {photo['image']} can no longer be read ({error}). Put it back, or "
                "run again to go on without it."
            ) from error
        with atomic(place(photo["digest"])) as partial:
            Image.fromarray(pixels).save(partial, quality=_QUALITY, optimize=True)

    distinct = photos.filter(["image", "archive", "path", "rotation", "digest"]).drop_duplicates(
        "digest"
    )
    missing = [
        photo
        for photo in distinct.to_dict("records")
        if photo["digest"] and not place(photo["digest"]).exists()
    ]
    for _ in with_progress(thread_map(write, missing, threads), len(missing)):
        pass

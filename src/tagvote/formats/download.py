"""Downloading an archive, with resume, progress and a checksum."""

import hashlib
import http.client
import urllib.error
import urllib.request
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

from tqdm import tqdm

from tagvote.errors import InputError

_CHUNK = 2**20
_TIMEOUT_S = 60


def download(
    url: str, path: Path, md5: str, same_content: Callable[[Path], bool] = lambda _: False
) -> None:
    """Fetch `url` to `path`. What a broken attempt received is kept, and the next one resumes.

    With another checksum it is accepted only if it has the `same_content`, packed differently.
    """
    partial = path.with_name(path.name + ".part")
    partial.parent.mkdir(parents=True, exist_ok=True)
    try:
        _append_rest(url, partial)
    except (
        urllib.error.URLError,
        http.client.HTTPException,
        ConnectionError,
        TimeoutError,
    ) as error:
        raise InputError(
            f"Cannot download {url}: {error}. Run again to resume, set `mirflickr.url` if the "
            "archives have moved, or pass a folder that holds them as source=FOLDER."
        ) from error
    with partial.open("rb") as file:
        found = hashlib.file_digest(file, "md5").hexdigest()
    if found != md5 and not same_content(partial):
        partial.unlink()
        raise InputError(
            f"{url} has the MD5 checksum {found}, not {md5}. It was deleted. Run again, or check "
            "`mirflickr.url`."
        )
    partial.replace(path)


def _append_rest(url: str, partial: Path) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    request = urllib.request.Request(url, headers={"Range": f"bytes={have}-"} if have else {})
    try:
        response = urllib.request.urlopen(request, timeout=_TIMEOUT_S)
    except urllib.error.HTTPError as error:
        if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing was missing
        raise
    if response.status != HTTPStatus.PARTIAL_CONTENT:
        have = 0
    total = have + response.length if response.length is not None else None
    bar = tqdm(desc=partial.stem, total=total, initial=have, unit="B", unit_scale=True)
    with response, bar, partial.open("ab" if have else "wb") as file:
        while chunk := response.read(_CHUNK):
            bar.update(file.write(chunk))
    if response.length:
        raise ConnectionError(f"the connection closed {response.length:,} bytes early")

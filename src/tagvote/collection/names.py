"""The names that people write for photos."""

import unicodedata


def name_key(name: str) -> str:
    """The form in which file names are compared, whichever system wrote them."""
    name = unicodedata.normalize("NFC", name).replace("\xa0", " ")
    return name.strip().replace("\\", "/").removeprefix("./")

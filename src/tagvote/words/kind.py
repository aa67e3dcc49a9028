"""The kinds of tag that may be true of a photo that does not show them."""

from enum import StrEnum


class Kind(StrEnum):
    PROTECTED = "protected"
    RIGHTS = "rights"
    CAMERA = "camera or technique"
    PRAISE = "praise"
    DATE = "date"
    EVENT = "event"
    PLACE = "place"
    NAME = "name"
    PARENT = "broader word"

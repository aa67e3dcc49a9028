"""JSON that somebody else wrote, which may be nested more deeply than Python can follow."""

import json
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from tagvote.errors import InputError

DEEPEST = 100
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


class TooDeep(InputError):
    def __init__(self, where: str) -> None:
        super().__init__(f"{where} is nested more than {DEEPEST} levels deep, which is the limit.")


def parse_json(text: str, where: str, decode: Callable[[str], Any] = json.loads) -> Any:
    """Raises TooDeep, or the decoder's ValueError. `where` names the text in a message."""
    if text.count("[") + text.count("{") > DEEPEST and _depth(text) > DEEPEST:
        raise TooDeep(where)
    return decode(text)


def _depth(text: str) -> int:
    unescaped = re.sub(rb"\\.", b"", text.encode(errors="replace"))
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
    outside = marks[~np.logical_xor.accumulate(marks == ord('"')) & (marks != ord('"'))]
    opens = (outside == ord("[")) | (outside == ord("{"))
    return int(np.cumsum(opens.view(np.int8) * 2 - 1, dtype=np.int32).max(initial=0))

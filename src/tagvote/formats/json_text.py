"""JSON that somebody else wrote: reading it however deep it is, and changing only a part."""

import json
import re
from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np

from tagvote.errors import InputError

DEEPEST = 100
GONE = object()
_HEAD = 10_000  # characters, which show how a text is laid out
_GAP = re.compile(r"\s*[,:]?\s*")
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


class Number(float):
    """One that is written again as it was read, such as 1.10 or 1e400."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


def as_json(value: Any, like: str = '": "') -> str:
    """Spaced and escaped in the manner of another text."""
    separators = (", ", ": ") if '": ' in like else (",", ":")
    escapes = like.isascii() and "\\u" in like
    text = json.dumps(value, ensure_ascii=escapes, separators=separators, default=str)
    return text.encode(errors="backslashreplace").decode()  # half a character stays an escape


def patched(text: str, old: Any, new: Any) -> str:
    """The `text` of `old`, changed only where `new` differs. A GONE item leaves its list."""
    decoder, like = json.JSONDecoder(), text[:_HEAD]

    def value(start: int, end: int, old: Any, new: Any) -> str:
        if old is new or (old == new and isinstance(old, bool) == isinstance(new, bool)):
            return text[start:end]
        are_objects = isinstance(old, dict) and isinstance(new, dict)
        are_lists = isinstance(old, list) and isinstance(new, list) and len(new) >= len(old)
        if not old or not (are_objects or are_lists):
            return as_json(new, like)
        parts, gaps, place = [], [], start + 1
        for number in count():
            gap, name = _GAP.match(text, place), number
            assert gap
            if text[(first := gap.end())] in "]}":
                break
            gaps.append(gap[0])
            inside = first
            if are_objects:
                name, inside = decoder.raw_decode(text, first)
                inside = _GAP.match(text, inside).end()  # type: ignore[union-attr]
            place = decoder.raw_decode(text, inside)[1]
            if (now := new.get(name, GONE) if are_objects else new[name]) is not GONE:
                parts.append(text[first:inside] + value(inside, place, old[name], now))
        more = [{n: new[n]} for n in new if n not in old] if are_objects else new[len(old) :]
        parts += [as_json(each, like)[are_objects : -are_objects or None] for each in more]
        usual = gaps[1:] or ["," + (gaps[0] or " " * ('": ' in like))]
        gaps = [gaps[0], *usual, *usual[-1:] * len(parts)]
        return text[start] + "".join(map(str.__add__, gaps, parts)) + text[place:end]

    start, end = len(text) - len(text.lstrip("\ufeff \t\r\n")), len(text.rstrip())
    return text[:start] + value(start, end, old, new) + text[end:]

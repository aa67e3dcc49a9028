"""Lists that were saved as text: as JSON, or as Python, NumPy and PyTorch print them."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress

_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_NUMBER = r"-?\d+(?:\.\d*)?"
_BARE = rf"(?:{_QUOTED}|{_NUMBER})"
_MISSING = ("None", "null", "nan", "NaN")
_ITEM = rf"(?:{_BARE}|np\.\w+\({_BARE}\)|{'|'.join(_MISSING)})"
_BY_COMMAS = rf"\s*{_ITEM}(?:\s*,\s*{_ITEM})*\s*,?\s*"
_LIST = rf"\[(?:\s*{_ITEM}(?:(?:\s*,\s*|\s+){_ITEM})*\s*,?)?\s*\]"
# A tuple needs a comma, so that the tag (2019) stays as it is.
PATTERN = (
    rf"(?:{_LIST}|(?:array|tensor)\({_LIST}(?:,\s*dtype=[^()\[\]]+)?\)"
    rf"|\(\s*{_ITEM}\s*,(?:{_BY_COMMAS}|\s*)\)|\(\)|\{{{_BY_COMMAS}\}}|set\(\))"
)


def is_printed(text: str) -> bool:
    return re.fullmatch(PATTERN, text) is not None


def items_of(printed: str) -> list[str]:
    if '"' in printed:
        with suppress(ValueError, TypeError):  # much the faster way
            return [_whole_text(item + "") for item in json.loads(printed)]
    return [_value(token) for token in _parts(printed)[1]]


def reprinted(printed: str, items: Sequence[str], model: str) -> str:
    """Other items in the same brackets. `model` is a list that shows how items are written."""
    opening, own, closing = _parts(printed)
    _, usual, _ = _parts(model)
    written = {_value(token).strip(): token for token in [*usual, *own]}
    example = next((token for token in [*own, *usual] if token not in _MISSING), '""')
    spaced = printed if len(own) > 1 else model
    between = re.search(rf"{_ITEM}(\s*,\s*|\s+){_ITEM}", spaced) if len(own + usual) > 1 else None
    separator = between[1].replace("\n", "") or " " if between else ", "
    text = separator.join(written.get(item) or _token(item, example) for item in items)
    if opening == "(" and len(items) == 1:
        text += ","
    return "set()" if opening == "{" and not items else f"{opening}{text}{closing}"


def _parts(printed: str) -> tuple[str, list[str], str]:
    """What opens the list, its items as written, and what closes it."""
    if printed == "set()":
        return "{", [], "}"
    wrapped = printed[0].isalpha()
    start, end = (printed.index("[") + 1, printed.rindex("]")) if wrapped else (1, -1)
    return printed[:start], re.findall(_ITEM, printed[start:end]), printed[end:]


def _value(token: str) -> str:
    if token.startswith("np."):
        token = token[token.index("(") + 1 : -1]
    if token[0] not in "'\"":
        return "" if token in _MISSING else token
    if "\\" in token:
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            return _whole_text(ast.literal_eval(token))
    return token[1:-1]


def _token(item: str, example: str) -> str:
    if example.rstrip(")")[-1] not in "'\"" and re.fullmatch(r"0|-?[1-9]\d*", item):
        return item
    return repr(item) if "'" in example[0] + example[-2:] else json.dumps(item, ensure_ascii=False)


def _whole_text(text: str) -> str:
    return text.encode(errors="replace").decode()  # an escape can spell half a character

"""What is refused with a message and no traceback: unusable input, and a missing extra."""

from importlib.util import find_spec

_MODULES = {"deep": ("torch", "transformers"), "approximate": ("faiss",)}


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and the fix."""


def has_extra(extra: str | None) -> bool:
    return extra is None or all(map(find_spec, _MODULES[extra]))


def require_extra(extra: str | None, needed_by: str) -> None:
    if not has_extra(extra):
        raise InputError(
            f"{needed_by} needs the extra `{extra}`. Install tagvote again with [{extra}] after "
            f"its folder or wheel, as in: uv pip install --torch-backend auto '.[{extra}]'"
        )


def require_known_format(version: int, known: int, path: object) -> None:
    if version > known:
        raise InputError(f"{path} was written by a newer tagvote. Upgrade to use it.")

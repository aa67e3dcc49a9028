"""Refusing at once what needs an extra that is not installed."""

from importlib.util import find_spec

from tagvote.errors import InputError

_MODULES = {"deep": ("torch", "transformers"), "approximate": ("faiss",)}


def has_extra(extra: str | None) -> bool:
    return extra is None or all(map(find_spec, _MODULES[extra]))


def require_extra(extra: str | None, needed_by: str) -> None:
    if not has_extra(extra):
        raise InputError(
            f"{needed_by} needs the extra `{extra}`. Install tagvote again with [{extra}] after "
            f"its folder or wheel, as in: pip install '.[{extra}]'"
        )

"""Learn which of the tags on photos can be trusted.

The three functions here are the whole Python interface. Every other module is private.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tagvote.api import reliable_tags, score_tags, suggest_tags

__all__ = ["reliable_tags", "score_tags", "suggest_tags"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command and the workflow's jobs start quickly.
    if name in __all__:
        from tagvote import api

        return getattr(api, name)
    raise AttributeError(f"module 'tagvote' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

"""Learn which of the tags on photos can be trusted.

The names in `__all__` are the whole Python interface. Every module below is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tagvote.api.checking import check
    from tagvote.api.embedding import embed
    from tagvote.api.evaluating import evaluate
    from tagvote.api.functions import reliable_tags, score_tags, suggest_tags
    from tagvote.api.reading import results
    from tagvote.api.tag_model import TagModel

__all__ = [
    "TagModel",
    "check",
    "embed",
    "evaluate",
    "reliable_tags",
    "results",
    "score_tags",
    "suggest_tags",
]
__version__ = "0.2.0"

_MODULES = {
    "TagModel": "tag_model",
    "check": "checking",
    "embed": "embedding",
    "evaluate": "evaluating",
    "results": "reading",
}

if not TYPE_CHECKING:  # where it would make every misspelt name pass

    def __getattr__(name: str) -> Any:
        # Loaded on first use, so that the command and the workflow's jobs start quickly.
        if name not in __all__:
            raise AttributeError(f"module 'tagvote' has no attribute {name!r}")
        return getattr(import_module(f"tagvote.api.{_MODULES.get(name, 'functions')}"), name)


def __dir__() -> list[str]:
    return __all__

"""What readers see in place of the names that files use."""

from tagvote.relevance.methods import METHODS

_METHODS = {"random": "Random order", "frequency": "Tag frequency", "auto": "Auto"}


def method_label(name: str) -> str:
    return METHODS[name].label if name in METHODS else _METHODS[name]

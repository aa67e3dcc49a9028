"""What readers see in place of the names that files use."""

from tagvote.methods.registry import METHODS

_WITHOUT_PIXELS = {"random": "Random order", "frequency": "Tag frequency"}


def method_label(name: str) -> str:
    return METHODS[name].label if name in METHODS else _WITHOUT_PIXELS[name]

"""What readers see in place of the names that files use."""

from tagvote.methods.registry import METHODS
from tagvote.papers.results import Results

_WITHOUT_PIXELS = {"random": "Random order", "frequency": "Tag frequency", "user_tags": "User tags"}


def method_label(name: str) -> str:
    return METHODS[name].label if name in METHODS else _WITHOUT_PIXELS.get(name, name)


def like_with_like(results: Results) -> str:
    """The terms on which a leaderboard's methods meet."""
    ks, owners = results.context["ks"], results.about["owners"]
    return (
        f"{'Every method follows both owner rules' if owners else 'There are no owner rules'}. "
        f"Auto chooses its k without the truth, up to {results.context['auto_k']:,}. The others "
        f"are shown at their best k from {ks[0]:,} to {ks[-1]:,}, picked by the very figure "
        "shown, which favours them."
    )

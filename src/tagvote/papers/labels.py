"""What readers see in place of the names that files use."""

from collections.abc import Iterable

from tagvote.methods.registry import METHODS
from tagvote.papers.results import Results

_WITHOUT_PIXELS = {"random": "Random order", "frequency": "Tag frequency", "user_tags": "User tags"}


def method_label(name: str) -> str:
    return METHODS[name].label if name in METHODS else _WITHOUT_PIXELS.get(name, name)


def like_with_like(results: Results, limit: int | None = None) -> str:
    """The terms on which a leaderboard's methods meet. `limit` is auto's, if it was lowered."""
    ks, rules = results.context["ks"], "There are no owner rules."
    if results.about["owners"]:
        rules = "Every method's neighbours follow both owner rules."
    return (
        f"{rules} Auto chooses its k without the truth, and is filed under its limit, "
        f"{limit or results.context['auto_k']:,}. The others are shown at their best k from "
        f"{ks[0]:,} to {ks[-1]:,}, picked by the very figure shown, which favours them."
    )


def absent_scores(results: Results, shown: Iterable[str], task: str) -> list[str]:
    """A note on each file of scores that has nothing for this leaderboard."""
    rows = f"rows with the task {task}" if task else "rows without a task"
    absent = sorted(set(results.context["scores"]) - set(shown))
    return [f"{name} is not here: its file has no {rows}." for name in absent]

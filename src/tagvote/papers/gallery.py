"""Photos inside figures."""

from matplotlib.axes import Axes

from tagvote.collection.photos import Collection
from tagvote.papers import style
from tagvote.papers.photos import pixels_of


def show_photo(axes: Axes, collection: Collection, row: int) -> None:
    """The photo, with its credit where the source gives one."""
    axes.imshow(pixels_of(collection, row, 320))
    axes.set(xticks=[], yticks=[], frame_on=False)
    if credit := collection.photos["credit"].iloc[row]:
        lines = "\n".join(shortened(part, 34) for part in credit.rsplit(", ", 1))
        axes.set_xlabel(lines, fontsize=4.5, color=style.GREY, labelpad=1)


def shortened(text: str, length: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"

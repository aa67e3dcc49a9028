"""The look of every figure, and saving it with the same bytes each time."""

import warnings
from collections.abc import Sequence

import numpy as np
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from tagvote.collection.photos import Collection
from tagvote.formats.files import atomic
from tagvote.papers.photos import pixels_of

_PALETTE = sns.color_palette("colorblind")
BLUE, ORANGE, GREEN, RED, PURPLE = _PALETTE[:5]
GREY = "0.45"
METHOD_COLORS = {"Baseline": BLUE, "Rank": GREEN, "Visual": RED, "Plain kNN": PURPLE}
METHOD_MARKERS = {"Baseline": "s", "Rank": "^", "Visual": "o", "Plain kNN": "v"}

sns.set_theme(
    "paper",
    "ticks",
    "colorblind",
    "DejaVu Sans",  # ships with Matplotlib, so it is the same everywhere
    rc={
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "pdf.fonttype": 42,
        "text.parse_math": False,  # tags are text, even with $ in them
        "axes.formatter.use_mathtext": False,
    },
)
warnings.filterwarnings("ignore", "Glyph .* missing from font")
_STEPS = 99_991  # a prime, so that no round position falls halfway between two steps


def panels(
    rows: int, columns: int, width: float = 3.0, height: float = 2.3
) -> tuple[Figure, np.ndarray]:
    figure = Figure((max(columns * width, 6.5), rows * height + 0.6), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def shared_legend(figure: Figure) -> None:
    """One legend above the panels, instead of one in each."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        if legend := axes.get_legend():
            legend.remove()
    if entries:
        figure.legend(
            entries.values(), entries, loc="outside upper center", ncols=min(len(entries), 4)
        )


def say(axes: Axes, text: str) -> None:
    """Fill a panel that has nothing to draw with the reason."""
    axes.set_axis_off()
    axes.text(0.5, 0.5, text, ha="center", va="center", color=GREY, transform=axes.transAxes)


def plain_log_axis(axes: Axes, *names: str) -> None:
    for name in names:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        axis.set_major_formatter("{x:,g}")
        axis.set_minor_formatter("")


def save_figure(figure: Figure, stamp: str, paths: Sequence[str]) -> None:
    figure.supxlabel(f"Data: {stamp}", x=0.995, ha="right", fontsize=7, color=GREY)
    figure.set_layout_engine(SteadyLayout())
    for path in paths:
        metadata = {"CreationDate": None} if path.endswith(".pdf") else None
        with atomic(path) as partial:
            figure.savefig(partial, dpi=170, metadata=metadata)


class SteadyLayout(ConstrainedLayoutEngine):
    """The solver's last bits vary between runs and can show in a PDF, so they are rounded off."""

    def execute(self, fig: Figure) -> None:
        super().execute(fig)
        for axes in fig.axes:
            in_layout = axes.get_in_layout()
            axes.set_position(Bbox(_rounded(axes.get_position(original=True).get_points())))
            axes.set_in_layout(in_layout)  # which setting a position turns off
        _round_frames_and_titles(fig)


def _round_frames_and_titles(figure: Figure | SubFigure) -> None:
    for text in figure.texts:
        text.set_position(tuple(_rounded(text.get_position())))
    for part in figure.subfigs:
        part.bbox_relative.set_points(_rounded(part.bbox_relative.get_points()))
        _round_frames_and_titles(part)


def _rounded(positions: ArrayLike) -> np.ndarray:
    return np.round(np.multiply(positions, _STEPS)) / _STEPS + 0.0  # adding zero mends -0.0


def show_photo(axes: Axes, collection: Collection, row: int) -> None:
    """The photo, with its credit where the source gives one."""
    axes.imshow(pixels_of(collection, row, 320))
    axes.set(xticks=[], yticks=[], frame_on=False)
    if credit := collection.photos["credit"].iloc[row]:
        lines = "\n".join(shortened(part, 34) for part in credit.rsplit(", ", 1))
        axes.set_xlabel(lines, fontsize=4.5, color=GREY, labelpad=1)


def shortened(text: str, length: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"

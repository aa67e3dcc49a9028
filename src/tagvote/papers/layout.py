"""A figure layout that repeats to the last bit."""

import numpy as np
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

_STEPS = 99_991  # a prime, so that no round position falls halfway between two steps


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

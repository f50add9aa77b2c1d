"""Plots as files, in one style. No window opens, and Matplotlib's settings stay as they were."""

import io
import textwrap
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dualtune.storage.files import replacing

_LETTERS_PER_INCH = 13
_MARGINS, _LEGEND = 0.4, 0.4  # inches of a figure's height that are meant for them
_INK = "#39424c"
_STYLE = {
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Helvetica Neue", "Arial"],
    "text.color": _INK,
    "axes.labelcolor": _INK,
    "axes.edgecolor": "#aab2bb",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceff2",
    "xtick.color": _INK,
    "ytick.color": _INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.fontsize": 9,
    "svg.fonttype": "none",  # the browser has the fonts for every script
    "svg.hashsalt": "dualtune",  # the same study gives the same bytes
}


def picture(draw: Callable[[Axes], Any], size: tuple[float, float], kind: str) -> bytes:
    """What `draw` puts on new axes of this size in inches, as png, svg or pdf."""
    content = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(size, layout="constrained")
        ax = figure.subplots()
        draw(ax)
        _make_room(figure, ax)
        undated = {"Date": None} if kind == "svg" else None
        figure.savefig(content, format=kind, dpi=160, metadata=undated)
    return content.getvalue()


def _make_room(figure: Figure, ax: Axes) -> None:
    """Keep a long label within the plot's height, and a tall legend from squeezing the plot."""
    height = figure.get_figheight()
    letters = int(_LETTERS_PER_INCH * (height - _MARGINS))
    if len(label := ax.get_ylabel()) > letters > 0 and "\n" not in label:
        ax.set_ylabel(textwrap.fill(label, letters, break_long_words=False))
    if legend := ax.get_legend():
        inches = legend.get_window_extent().height / figure.dpi
        figure.set_figheight(height + max(0, inches - _LEGEND))


def save_picture(draw: Callable[[Axes], Any], path: Path) -> None:
    content = picture(draw, (8, 4.5), path.suffix[1:].lower())
    with replacing(path) as draft:
        draft.write_bytes(content)

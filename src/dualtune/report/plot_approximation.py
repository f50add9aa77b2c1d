"""A dual with its best approximation by few pieces, as in the paper's Figure 1."""

from matplotlib.axes import Axes

from dualtune.piecewise.approximate import approximate
from dualtune.piecewise.dual import Dual
from dualtune.report.drawing import CHOSEN, axes, draw_curve, legend_above
from dualtune.text import counted, rounded_up


def plot_approximation(dual: Dual, pieces: int, *, ax: Axes | None = None) -> Axes:
    """The dual never leaves the shaded tube, whose radius is the approximation's error.

    Args:
        dual: The function to draw with its approximation.
        pieces: The most pieces that the approximation may have.
        ax: The Matplotlib axes to draw on, which are returned. By default, those of a new figure.
    """
    simple, error = approximate(dual, pieces)
    ax = axes(ax)
    draw_curve(ax, dual, label=f"dual, {counted(dual.pieces, 'piece')}")
    label = f"{counted(simple.pieces, 'piece')}, within {rounded_up(error, 3)}"
    draw_curve(ax, simple, color=CHOSEN, linestyle="--", label=label)
    ax.use_sticky_edges = False
    above, below = simple.values + error, simple.values - error
    ax.stairs(above, simple.breakpoints, baseline=below, fill=True, color=CHOSEN, alpha=0.12, lw=0)
    ax.set(xlabel="parameter", ylabel="value")
    legend_above(ax)
    return ax

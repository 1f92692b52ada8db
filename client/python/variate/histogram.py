"""Counts of values by bin."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Histogram:
    """Counts as `numpy.histogram` gives them, with those of the values in no bin.

    Attributes:
        counts: The bins are the last axis. Segments and a sample's numbers come before it.
        edges: One more than the bins.
        below: The values below the first edge.
        above: The values above the last edge.
        nan: The NaNs.
    """

    counts: NDArray[np.int64]
    edges: NDArray[np.float64]
    below: Any = 0
    above: Any = 0
    nan: Any = 0

    def density(self) -> NDArray[np.float64]:
        """Return the probability density in each bin. The values in no bin count towards 1."""
        total = self.counts.sum(-1) + self.below + self.above + self.nan
        return np.asarray(self.counts / np.expand_dims(total, -1) / np.diff(self.edges))

    def plot(self, ax: "Axes | None" = None, *, density: bool = False, **style: Any) -> "Axes":
        """Draw steps on matplotlib's axes, by default the current ones, and return those.

        `style` goes to `Axes.stairs`. This needs the extra `variate[plot]`.
        """
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.gca()
        heights = self.density() if density else self.counts
        for row in heights.reshape(-1, len(self.edges) - 1):
            ax.stairs(row, self.edges, **style)
        ax.set_ylabel("density" if density else "count")
        return ax

"""Draws the charts of docs/performance.md from its tables."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from tables import Table, seconds_of

BLUE, GREY, RED = "#1f6fb2", "#9a9a9a", "#c8372d"
SIZES_OF = "normal, float32"
KERNELS = [
    "uniform float32",
    "normal float32",
    "normal float64",
    "gamma shape=2.5 float32",
    "poisson lam=10.7 int32",
    "binomial n=100 p=0.3 int32",
    "normal float32 to mean and variance",
    "Asian option steps",
]
# Text stays text, and the same figures give the same file.
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "variate",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@contextlib.contextmanager
def _chart(path: Path, inches: float) -> Iterator[Axes]:
    with matplotlib.rc_context(_STYLE):
        figure = Figure((7, inches), layout="constrained")
        yield figure.subplots()
        figure.savefig(path, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))


def draw_ranking(shares: dict[str, list[tuple[float, str]]], path: Path) -> None:
    """Draw a tick for each row that has a target."""
    with _chart(path, 0.8 + 0.25 * len(shares)) as axes:
        for met, colour in (True, BLUE), (False, RED):
            ticks = [
                (share, place)
                for place, rows in enumerate(shares.values())
                for share, _ in rows
                if (share >= 100) == met
            ]
            axes.plot([x for x, _ in ticks], [y for _, y in ticks], "|", ms=10, color=colour)
        axes.axvline(100, color=GREY, linewidth=0.5, zorder=0)
        axes.set(xscale="log", xlabel="Of target", ylim=(len(shares) - 0.5, -0.5))
        axes.set_yticks(range(len(shares)), list(shares))
        axes.xaxis.set_major_formatter("{x:.0f}%")
        axes.xaxis.set_minor_locator(NullLocator())


def draw_sizes(tables: list[Table], path: Path) -> None:
    """Draw the time of one draw against its size, for each caller on the first backend."""
    rows = {
        10 ** int(size[1] or 0): row
        for table in tables
        for row in table
        if (size := re.fullmatch(rf"{SIZES_OF}, (?:1|10\^(\d+))", next(iter(row.values()))))
    }
    with _chart(path, 2.8) as axes:
        headings = list(next(iter(rows.values()), ()))
        for caller in headings[2:5] + headings[-1:]:
            times = {size: seconds_of(row[caller]) for size, row in rows.items() if row[caller]}
            style = {"color": GREY} if caller == "NumPy" else {}
            axes.loglog(list(times), list(times.values()), ".-", label=caller, **style)
        axes.set(xlabel=f"Values of {SIZES_OF}", ylabel="Seconds a call")
        axes.minorticks_off()
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter("{x:g}")
        axes.legend(loc="lower right")


def draw_kernels(tables: list[Table], path: Path) -> None:
    """Draw some rates of the first table beside their best peers'."""
    rows = [row for work in KERNELS for row in tables[0] if row["Work"] == work]
    peers = [row["Best peer"] for row in rows]
    with _chart(path, 3.2) as axes:
        for shift, colour, labels in (
            (-0.2, BLUE, [f"Variate {row['Variate']}" for row in rows]),
            (0.2, GREY, peers),
        ):
            rates = [float(label.rpartition(" ")[2] or 0) for label in labels]
            bars = axes.barh([i + shift for i in range(len(rows))], rates, 0.4, color=colour)
            axes.bar_label(bars, labels, padding=2, fontsize=8)
        axes.set_yticks(range(len(rows)), [row["Work"] for row in rows])
        axes.set(xlabel="G values/s", xmargin=0.18, ylim=(len(rows) - 0.5, -0.5))

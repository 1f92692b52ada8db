"""Writes and reads the Markdown tables of the benchmarks."""

import re
from collections.abc import Iterable

# Each row has its cells under their headings.
Table = list[dict[str, str]]

_UNITS = {"s": 1.0, "ms": 1e-3, "µs": 1e-6}


def print_head(*names: str) -> None:
    """Begin a table whose first column names the rows, and whose others hold figures."""
    print()
    print_row(names)
    print("|---" + "|--:" * (len(names) - 1) + "|")


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def tables_of(text: str) -> list[Table]:
    tables = []
    for lines in re.findall(r"(?:^\|.*\n)+", text + "\n", re.MULTILINE):
        head, _, *rows = (re.split(r"\s*\|\s*", line)[1:-1] for line in lines.splitlines())
        tables.append([dict(zip(head, row, strict=True)) for row in rows])
    return tables


def duration(seconds: float) -> str:
    """Write a time in a fitting unit."""
    unit = next((unit for unit, size in _UNITS.items() if seconds >= 0.9995 * size), "µs")
    return f"{seconds / _UNITS[unit]:.3g} {unit}"


def seconds_of(cell: str) -> float:
    """Read what `duration` wrote."""
    number, unit = cell.split()
    return float(number) * _UNITS[unit]

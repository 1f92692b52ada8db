"""Writes the header library's polynomial coefficients and fixed tables.

Run from the repository's root with mpmath installed; clang-format must be on the path:

    python kernels/tables/generate.py

The output fixes the samplers' values. The tests check it independently of this script.
"""

from fitting import DOUBLE, FLOAT, Span, array, fit, polynomial, rounded, write
from mpmath import mp, mpf

NORMAL_OCTAVES = 14
ZIGGURAT_LAYERS = 1024


def elementary_polynomials() -> list[str]:
    half_ln2 = mp.ln2 / 2 * 1.001
    return [
        polynomial(
            "LogPolynomial",
            "(log(1 + x) - x) / x^2, for 1 + x within a factor of sqrt(2) of 1.",
            lambda x: (mp.log1p(x) - x) / x**2,
            Span(-0.293, 0.4143, 9),
            Span(-0.293, 0.4143, 20),
            lambda x: abs(x) + 0.05,
        ),
        polynomial(
            "FirstHalvingPolynomial",
            "-log2(1 - x) / x, for x in [0, 1/2].",
            lambda x: -mp.log1p(-x) / mp.ln2 / x,
            Span(0, 0.5, 9),
            Span(0, 0.5, 21),
            lambda _: mpf(1),
        ),
        polynomial(
            "ExpPolynomial",
            "(exp(x) - 1 - x) / x^2, for |x| <= log(2) / 2.",
            lambda x: (mp.expm1(x) - x) / x**2,
            Span(-half_ln2, half_ln2, 5),
            Span(-half_ln2, half_ln2, 10),
            lambda x: (x**2 + 0.001) / mp.exp(x),
        ),
        polynomial(
            "SinPiPolynomial",
            "(sin(pi r) / r - pi) / x, for x = r^2 <= 1/16.",
            lambda x: (mp.sinpi(mp.sqrt(x)) / mp.sqrt(x) - mp.pi) / x,
            Span(0, 1 / 16, 3),
            Span(0, 1 / 16, 6),
            lambda x: x + 0.001,
        ),
        polynomial(
            "CosPiPolynomial",
            "(cos(pi r) - 1) / x, for x = r^2 <= 1/16.",
            lambda x: (mp.cospi(mp.sqrt(x)) - 1) / x,
            Span(0, 1 / 16, 4),
            Span(0, 1 / 16, 7),
            lambda x: x + 0.001,
        ),
    ]


def normal_quantile(tail: mpf) -> mpf:
    """The z with P(Z > z) = tail."""
    return mp.findroot(lambda z: mp.log(mp.ncdf(-z) / tail), mp.sqrt(-2 * mp.log(2 * tail)))


def normal_row(end: mpf, octave: mpf) -> list[mpf]:
    """z for the half octave of tail probabilities below `end`.

    The polynomial's variable is 2^16 times the distance from the last float of that range.
    """
    last = end - octave * 2**-23
    at_last = rounded(normal_quantile(last), FLOAT)
    # At the median the constant term is not fitted, so that z keeps its sign there.
    fixed = [at_last] if end == 0.5 else []
    coefficients = fixed + fit(
        lambda t: normal_quantile(last + t * octave) - sum(fixed),
        mpf(-0.5),
        mpf(0),
        range(len(fixed), 6),
        FLOAT,
        lambda _: mpf(1),
    )
    return [c / (octave * 2**16) ** power for power, c in enumerate(coefficients)]


def normal_quantile_tables() -> list[str]:
    rows = []
    for exponent in range(-1 - NORMAL_OCTAVES, -1):
        octave = mpf(2) ** exponent
        rows += [normal_row(1.5 * octave, octave), normal_row(2 * octave, octave)]
    # Probabilities within 2^-26 of the median round up to it, and get their mean z.
    rows.append([normal_quantile(0.5 - mpf(2) ** -27)] + [mpf(0)] * 5)
    # Any five bits name a row, so that a lookup for a rejected word stays inside the table.
    rows += [[mpf(0)] * 6] * (32 - len(rows))
    return [
        (
            f"inline constexpr int kNormalRows = {len(rows)};\n"
            "inline constexpr int kNormalTerms = 6;\n"
            "// Two more floats pad each row to 32 bytes.\n"
            "inline constexpr int kNormalRowStride = 8;\n"
        ),
        array(
            "The normal quantile: two polynomials for each octave of the tail probability, "
            "from 2^-15 up, and a constant for the median.",
            "float",
            "NormalRows",
            [c for row in rows for c in [*row, mpf(0), mpf(0)]],
            FLOAT,
        ),
    ]


def ziggurat_edges(tail_start: mpf) -> tuple[list[mpf], mpf]:
    """The layers' widths from the bottom up, and how far the top layer overshoots the peak."""
    height = mp.exp(-(tail_start**2) / 2)
    area = tail_start * height + mp.sqrt(2 * mp.pi) * mp.ncdf(-tail_start)
    edges = [area / height, tail_start]
    while True:
        height += area / edges[-1]
        if height >= 1 or len(edges) == ZIGGURAT_LAYERS:
            return edges, height - 1 + ZIGGURAT_LAYERS - len(edges)
        edges.append(mp.sqrt(-2 * mp.log(height)))


def ziggurat_table() -> list[str]:
    low, high = mpf(3), mpf(5)
    for _ in range(100):
        middle = (low + high) / 2
        low, high = (middle, high) if ziggurat_edges(middle)[1] > 0 else (low, middle)
    return [
        f"inline constexpr int kZigguratLayers = {ZIGGURAT_LAYERS};\n",
        array(
            "The half-widths of layers of equal area over exp(-x^2 / 2), from the bottom up, and "
            "a final zero. Edge 1 is where the tail starts.",
            "double",
            "ZigguratEdges",
            [*ziggurat_edges(high)[0], mpf(0)],
            DOUBLE,
        ),
    ]


if __name__ == "__main__":
    write("math/polynomials.h", elementary_polynomials(), __file__)
    write("distributions/normal_rows.h", normal_quantile_tables(), __file__)
    write("distributions/ziggurat_edges.h", ziggurat_table(), __file__)

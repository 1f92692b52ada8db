"""Writes the header library's polynomial coefficients and fixed tables.

Run from the repository's root with mpmath installed; clang-format must be on the path:

    python kernels/tables/generate.py

The output fixes the samplers' values. The tests check it independently of this script.
"""

import pathlib
import subprocess
from collections.abc import Callable, Sequence

from mpmath import mp, mpf

mp.prec = 256

Function = Callable[[mpf], mpf]

INCLUDE = pathlib.Path(__file__).parents[1] / "include" / "variate"
FLOAT, DOUBLE = 24, 53
NORMAL_OCTAVES = 14
ZIGGURAT_LAYERS = 1024


def rounded(x: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +x


def literal(x: mpf, bits: int) -> str:
    mantissa, exponent = float(rounded(x, bits)).hex().split("p")
    return f"{mantissa.rstrip('0').rstrip('.')}p{exponent}{'f' if bits == FLOAT else ''}"


def fit(f: Function, low: mpf, high: mpf, powers: range, bits: int, weight: Function) -> list[mpf]:
    """Near-minimax coefficients of `powers`, by Lawson's reweighted least squares.

    Each coefficient is rounded before the higher ones are fitted again, so they absorb its error.
    """
    points = 8 * len(powers)
    xs = [(low + high + (high - low) * mp.cospi((i + 0.5) / points)) / 2 for i in range(points)]
    scales = [weight(x) for x in xs]
    residuals = [f(x) * s for x, s in zip(xs, scales, strict=True)]
    emphasis = [mpf(1)] * points
    coefficients = []
    for done, power in enumerate(powers):
        basis = [[s * x**p for p in powers[done:]] for x, s in zip(xs, scales, strict=True)]
        columns = list(zip(*basis, strict=True))
        for _ in range(12 if done == 0 else 2):
            weighted = [[e * b for e, b in zip(emphasis, c, strict=True)] for c in columns]
            gram = mp.matrix([[mp.fdot(w, c) for c in columns] for w in weighted])
            solution = list(mp.lu_solve(gram, [mp.fdot(w, residuals) for w in weighted]))
            errors = [abs(mp.fdot(b, solution) - r) for b, r in zip(basis, residuals, strict=True)]
            emphasis = [e * error / max(errors) for e, error in zip(emphasis, errors, strict=True)]
        coefficients.append(rounded(solution[0], bits))
        residuals = [
            r - coefficients[-1] * s * x**power
            for r, s, x in zip(residuals, scales, xs, strict=True)
        ]
    return coefficients


def horner(coefficients: Sequence[mpf], bits: int) -> str:
    return f"return Horner(x, {', '.join(literal(c, bits) for c in coefficients)});"


def polynomial(
    name: str, comment: str, f: Function, ends: tuple[mpf, mpf], terms: tuple[int, int], w: Function
) -> str:
    narrow, wide = (
        horner(fit(f, *ends, range(count), bits, w), bits)
        for count, bits in zip(terms, (FLOAT, DOUBLE), strict=True)
    )
    return (
        f"// {comment}\ntemplate <typename V>\nVARIATE_INLINE V {name}(V x) {{\n"
        f"if constexpr (sizeof(Element<V>) == 4) {{ {narrow} }} else {{ {wide} }} }}\n"
    )


def elementary_polynomials() -> list[str]:
    half_ln2 = mp.ln2 / 2 * 1.001
    return [
        polynomial(
            "LogPolynomial",
            "(log(1 + x) - x) / x^2, for 1 + x within a factor of sqrt(2) of 1.",
            lambda x: (mp.log1p(x) - x) / x**2,
            (mpf(-0.293), mpf(0.4143)),
            (9, 20),
            lambda x: abs(x) + 0.05,
        ),
        polynomial(
            "FirstHalvingPolynomial",
            "-log2(1 - x) / x, for x in [0, 1/2].",
            lambda x: -mp.log1p(-x) / mp.ln2 / x,
            (mpf(0), mpf(0.5)),
            (9, 21),
            lambda _: mpf(1),
        ),
        polynomial(
            "ExpPolynomial",
            "(exp(x) - 1 - x) / x^2, for |x| <= log(2) / 2.",
            lambda x: (mp.expm1(x) - x) / x**2,
            (-half_ln2, half_ln2),
            (5, 10),
            lambda x: (x**2 + 0.001) / mp.exp(x),
        ),
        polynomial(
            "SinPiPolynomial",
            "(sin(pi r) / r - pi) / x, for x = r^2 <= 1/16.",
            lambda x: (mp.sinpi(mp.sqrt(x)) / mp.sqrt(x) - mp.pi) / x,
            (mpf(0), mpf(1) / 16),
            (3, 6),
            lambda x: x + 0.001,
        ),
        polynomial(
            "CosPiPolynomial",
            "(cos(pi r) - 1) / x, for x = r^2 <= 1/16.",
            lambda x: (mp.cospi(mp.sqrt(x)) - 1) / x,
            (mpf(0), mpf(1) / 16),
            (4, 7),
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


def array(comment: str, kind: str, name: str, values: Sequence[mpf], bits: int) -> str:
    return (
        f"// {comment}\n"
        f"VARIATE_TABLE({kind}, {name}, {', '.join(literal(v, bits) for v in values)})\n"
    )


def normal_quantile_tables() -> list[str]:
    rows = []
    for exponent in range(-1 - NORMAL_OCTAVES, -1):
        octave = mpf(2) ** exponent
        rows += [normal_row(1.5 * octave, octave), normal_row(2 * octave, octave)]
    # Probabilities within 2^-26 of the median round up to it, and get their mean z.
    rows.append([normal_quantile(0.5 - mpf(2) ** -27)] + [mpf(0)] * 5)
    # Any five bits name a row, so that a lookup for a rejected word stays inside the table.
    rows += [[mpf(0)] * 6] * (32 - len(rows))
    tail = fit(
        lambda x: normal_quantile(mp.exp(-1 / x**4 / 2)) * x**2,
        mpf(0.16),
        mpf(0.469),
        range(8),
        DOUBLE,
        lambda _: mpf(1),
    )
    return [
        f"inline constexpr int kNormalRows = {len(rows)};\n"
        "inline constexpr int kNormalTerms = 6;\n"
        "// Two more floats pad each row to 32 bytes.\n"
        "inline constexpr int kNormalRowStride = 8;\n",
        array(
            "The normal quantile: two polynomials for each octave of the tail probability, "
            "from 2^-15 up, and a constant for the median.",
            "float",
            "NormalRows",
            [c for row in rows for c in [*row, mpf(0), mpf(0)]],
            FLOAT,
        ),
        "// z / t for the tail probability exp(-t^2 / 2) <= 2^-15, with x = 1 / sqrt(t).\n"
        f"VARIATE_INLINE double NormalTailPolynomial(double x) {{ {horner(tail, DOUBLE)} }}\n",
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


def write(path: str, parts: list[str]) -> None:
    guard = f"VARIATE_{path.upper().replace('/', '_').replace('.', '_')}_"
    body = "\n".join(parts)
    (INCLUDE / path).write_text(
        "// Generated by kernels/tables/generate.py. Do not edit.\n"
        f'#ifndef {guard}\n#define {guard}\n\n#include "variate/math/lanes.h"\n\n'
        f"namespace variate {{\n\n{body}\n}}  // namespace variate\n\n#endif  // {guard}\n"
    )
    subprocess.run(["clang-format", "-i", INCLUDE / path], check=True)


if __name__ == "__main__":
    write("math/polynomials.h", elementary_polynomials())
    write("distributions/normal_rows.h", normal_quantile_tables())
    write("distributions/ziggurat_edges.h", ziggurat_table())

"""Writes the polynomials of the quantile functions. Run it as generate.py is run."""

from fitting import DOUBLE, Span, fit, horner, polynomial, write
from generate import normal_quantile
from mpmath import mp, mpf


def normal_centre(x: mpf) -> mpf:
    spread = mp.sqrt(-mp.expm1(-x - 3.125))
    return mp.sqrt(2) * mp.erfinv(spread) / spread


def normal_tail(x: mpf) -> mpf:
    root = x + mpf(21) / 64
    return normal_quantile(mp.exp(-1 / root**4 / 2)) * root**2


def normal_polynomials() -> list[str]:
    centre = fit(normal_centre, mpf(-3.125), mpf(3.125), range(24), DOUBLE, lambda _: mpf(1))
    tail = fit(normal_tail, mpf(-0.167), mpf(0.179), range(20), DOUBLE, lambda _: mpf(1))
    return [
        (
            "// z / (1 - 2 p) for the tail probability p >= 2^-11, with "
            "x = -log(4 p (1 - p)) - 25 / 8.\n"
            "template <typename V>\n"
            f"VARIATE_INLINE V NormalCentrePolynomial(V x) {{ {horner(centre, DOUBLE)} }}\n"
        ),
        (
            "// z / t for the tail probability exp(-t^2 / 2) <= 2^-11, with "
            "x = 1 / sqrt(t) - 21 / 64.\n"
            f"VARIATE_INLINE double NormalTailPolynomial(double x) {{ {horner(tail, DOUBLE)} }}\n"
        ),
    ]


def angle_polynomials() -> list[str]:
    return [
        polynomial(
            "CotangentPolynomial",
            "cot(pi s) s (1 - x) / (1/4 - x), for x = s^2 <= 1/4.",
            lambda x: mp.cot(mp.pi * mp.sqrt(x)) * mp.sqrt(x) * (1 - x) / (0.25 - x),
            Span(0, 0.25, 5),
            Span(0, 0.25, 9),
            lambda _: mpf(1),
        ),
        polynomial(
            "HalfTurnSinePolynomial",
            "sin(pi s) / s, for x = s^2 <= 1/4.",
            lambda x: mp.sinpi(mp.sqrt(x)) / mp.sqrt(x),
            Span(0, 0.25, 5),
            Span(0, 0.25, 9),
            lambda _: mpf(1),
        ),
    ]


if __name__ == "__main__":
    write("math/quantile_polynomials.h", normal_polynomials() + angle_polynomials(), __file__)

"""Writes the coefficients and tables of the C library's functions in the header library.

Run from the repository's root with mpmath installed; clang-format must be on the path:

    python kernels/tables/generate_functions.py

The output fixes the functions' values. The tests check it independently of this script.
"""

from fitting import Function, Span, polynomial, write
from mpmath import mp, mpf

TWO_OVER_PI_WORDS = 20


def odd_tail(f: Function) -> Function:
    """(f(r) - r) / r^3 as a function of r^2."""
    return lambda x: (f(mp.sqrt(x)) / mp.sqrt(x) - 1) / x


def even_tail(f: Function) -> Function:
    """(f(r) - 1) / r^2 as a function of r^2."""
    return lambda x: (f(mp.sqrt(x)) - 1) / x


def exponential_polynomials() -> list[str]:
    return [
        polynomial(
            "Exp2Polynomial",
            "(2^x - 1) / x, for |x| <= 1/2.",
            lambda x: mp.expm1(x * mp.ln2) / x,
            Span(-0.5, 0.5, 6),
            Span(-0.5, 0.5, 11),
            lambda x: (abs(x) + 0.01) / 2**x,
        ),
        polynomial(
            "AtanhPolynomial",
            "(2 atanh(r / 2) - r - r^3 / 12) / r^5, for x = r^2 <= 0.118.",
            lambda x: (odd_tail(lambda r: 2 * mp.atanh(r / 2))(x) - mpf(1) / 12) / x,
            Span(0, 0.118, 3),
            Span(0, 0.118, 7),
            lambda x: x**2 + 0.0001,
        ),
        polynomial(
            "SinhPolynomial",
            "(sinh(r) - r) / r^3, for x = r^2 and |r| <= log(2) / 2.",
            odd_tail(mp.sinh),
            Span(0, 0.1205, 3),
            Span(0, 0.1205, 5),
            lambda x: x + 0.001,
        ),
        polynomial(
            "CoshPolynomial",
            "(cosh(r) - 1) / r^2, for x = r^2 and |r| <= log(2) / 2.",
            even_tail(mp.cosh),
            Span(0, 0.1205, 3),
            Span(0, 0.1205, 5),
            lambda x: x + 0.001,
        ),
        polynomial(
            "TanhPolynomial",
            "(tanh(r) - r) / r^3, for x = r^2 and |r| <= 5/8.",
            odd_tail(mp.tanh),
            Span(0, 0.625**2, 5),
            Span(0, 0.625**2, 11),
            lambda x: x + 0.001,
        ),
    ]


def circular_polynomials() -> list[str]:
    return [
        polynomial(
            "SinPolynomial",
            "(sin(r) - r) / r^3, for x = r^2 and |r| a little past pi / 4.",
            odd_tail(mp.sin),
            Span(0, 0.626, 3),
            Span(0, 0.618, 6),
            lambda x: x + 0.001,
        ),
        polynomial(
            "CosPolynomial",
            "(cos(r) - 1) / r^2, for x = r^2 and |r| a little past pi / 4.",
            even_tail(mp.cos),
            Span(0, 0.626, 4),
            Span(0, 0.618, 7),
            lambda x: x + 0.001,
        ),
        polynomial(
            "TanPolynomial",
            "(tan(r) - r) / r^3, for x = r^2 and |r| a little past pi / 4.",
            odd_tail(mp.tan),
            Span(0, 0.626, 6),
            Span(0, 0.618, 14),
            lambda x: x + 0.001,
        ),
        polynomial(
            "AtanPolynomial",
            "(atan(r) - r) / r^3, for x = r^2 <= 1.",
            odd_tail(mp.atan),
            Span(0, 1, 8),
            Span(0, 1, 20),
            lambda x: x + 0.001,
        ),
        polynomial(
            "AsinPolynomial",
            "(asin(r) - r) / r^3, for x = r^2 <= 1/4.",
            odd_tail(mp.asin),
            Span(0, 0.25, 5),
            Span(0, 0.25, 12),
            lambda x: x + 0.001,
        ),
    ]


def erfc_shape(x: mpf) -> mpf:
    q = x + 0.5
    a = 3 * q / (1 - q)
    return ((1 + 2 * a) * mp.exp(a**2) * mp.erfc(a) - 1) / q


def stirling_remainder(x: mpf) -> mpf:
    a = 1 / mp.sqrt(x)
    return a * (mp.loggamma(a) - (a - 0.5) * mp.log(a) + a - mp.log(2 * mp.pi) / 2)


def special_polynomials() -> list[str]:
    return [
        polynomial(
            "ErfPolynomial",
            "erf(r) / r - 1, for x = r^2 <= 1.",
            lambda x: mp.erf(mp.sqrt(x)) / mp.sqrt(x) - 1,
            Span(0, 1, 7),
            Span(0, 1, 12),
            lambda _: mpf(1),
        ),
        polynomial(
            "LogErfcPolynomial",
            "log(erfc(1 + x)), as closely as erf needs it, for x from 0 to 3 as a float and to 5 "
            "as a double.",
            lambda x: mp.log(mp.erfc(1 + x)),
            Span(0, 3, 7),
            Span(0, 5, 18),
            lambda x: mp.erfc(1 + x) + 1e-14,
        ),
        polynomial(
            "ErfcPolynomial",
            "((1 + 2 a) exp(a^2) erfc(a) - 1) / q, for q = a / (a + 3) = x + 1/2, and a from 0 to "
            "10.1 as a float and to 27.3 as a double.",
            erfc_shape,
            Span(-0.5, 0.272, 10),
            Span(-0.5, 0.402, 22),
            lambda x: x + 0.51,
        ),
        polynomial(
            "LgammaPolynomial",
            "log(gamma(2 + x)) / x, for |x| <= 1/2.",
            lambda x: mp.loggamma(2 + x) / x,
            Span(-0.5, 0.5, 9),
            Span(-0.5, 0.5, 18),
            lambda _: mpf(1),
        ),
        polynomial(
            "StirlingPolynomial",
            "a (log(gamma(a)) - (a - 1/2) log(a) + a - log(2 pi) / 2), for x = 1 / a^2 and "
            "a >= 7/2.",
            stirling_remainder,
            Span(0, 1 / 3.5**2, 3),
            Span(0, 1 / 3.5**2, 9),
            lambda x: x + 0.001,
        ),
    ]


def two_over_pi_table() -> str:
    fraction_bits = 64 * (TWO_OVER_PI_WORDS - 1)
    with mp.workprec(fraction_bits + 64):
        bits = int(mp.ldexp(2 / mp.pi, fraction_bits))
    words = (f"{bits >> shift & (2**64 - 1):#018x}" for shift in range(fraction_bits, -1, -64))
    return (
        "// The bits of 2 / pi, the highest first. The binary point follows the first word.\n"
        f"VARIATE_TABLE(uint64_t, TwoOverPiWords, {', '.join(words)})\n"
    )


if __name__ == "__main__":
    write(
        "math/function_polynomials.h",
        [
            *exponential_polynomials(),
            *circular_polynomials(),
            *special_polynomials(),
            two_over_pi_table(),
        ],
        __file__,
    )

"""Writes sobol_directions.bin from SciPy's copy of Joe and Kuo's set new-joe-kuo-6.21201.

Run from the repository's root with SciPy installed:

    python kernels/tables/generate_sobol.py

The file is one string of bits, lowest first. Each dimension after the first has its polynomial's
degree in 5 bits, the polynomial without its two end terms, and the initial numbers m_1, m_2, ...
Each m_k is odd and below 2^k, so it takes k - 1 bits.
"""

from importlib.resources import files
from pathlib import Path

import numpy as np


def bits_of(value: int, count: int) -> list[int]:
    return [value >> place & 1 for place in range(count)]


def main() -> None:
    with (files("scipy.stats") / "_sobol_direction_numbers.npz").open("rb") as file:
        numbers = dict(np.load(file))
    bits: list[int] = []
    for polynomial, initial in zip(
        numbers["poly"][1:].tolist(), numbers["vinit"][1:].tolist(), strict=True
    ):
        degree = polynomial.bit_length() - 1
        bits += bits_of(degree, 5) + bits_of(polynomial >> 1, degree - 1)
        for place in range(degree):
            bits += bits_of(initial[place] >> 1, place)
    Path("kernels/tables/sobol_directions.bin").write_bytes(
        np.packbits(bits, bitorder="little").tobytes()
    )


if __name__ == "__main__":
    main()

"""Draws inside a CuPy kernel, from a range that a stream has reserved.

python cupy_kernel.py

The server hands out the range and makes none of the numbers. As a check, it then runs the same
draws as a program.
"""

import sys

import numpy as np
import variate

YEARS = 1_000_000
THREADS = 256

KERNEL = r"""
#include "variate/variate.h"

extern "C" __global__ void Losses(variate::Address first, variate::uint64_t years, double* losses) {
  const variate::uint64_t year = variate::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (year >= years) return;
  variate::Draws draws(variate::Advance(first, year));
  double loss = 0;
  for (auto claims = draws(variate::Poisson<variate::int64_t>{20}); claims > 0; --claims) {
    loss += draws(variate::Lognormal<double>{8, 1.5});
  }
  losses[year] = loss;
}
"""
PROGRAM = """
output double loss;
for (long claims = poisson(20); claims > 0; --claims) loss += lognormal(8, 1.5);
"""


def main() -> None:
    import cupy

    client = variate.connect()
    first = client.create_stream("claims", exist_ok=True).reserve(YEARS).address
    if first.values_version != variate.VALUES_VERSION:
        sys.exit("the package's headers and the server give different values")

    kernel = cupy.RawKernel(KERNEL, "Losses", ("--std=c++20", f"-I{variate.get_include()}"))
    losses = cupy.empty(YEARS)
    kernel((-(-YEARS // THREADS),), (THREADS,), (first.to_struct(), np.uint64(YEARS), losses))
    print(f"mean loss {float(losses.mean()):.0f}")

    if not np.array_equal(
        losses.get(), client.generator(first).draw(variate.Program(PROGRAM), YEARS)
    ):
        sys.exit("the server's values differ")
    print("the server gives the same bits")


if __name__ == "__main__":
    main()

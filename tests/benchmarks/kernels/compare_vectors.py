"""Times lists, vectors and parameters for each sample beside PyTorch, CuPy and JAX on a GPU.

    python tests/benchmarks/kernels/compare_vectors.py build/bin/vector_benchmark

Every row counts the numbers that come out. A peer's tables and factors are made in advance. The
target is a multiple of the best peer, or 90% of the limit of writes or multiply-adds if less.
"""

import argparse
import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from compare import GPU_COUNT, add_rates, print_table, rate_of, run_program
from distribution_peers import Call

NUMBERS = 2**26
MULTIPLES = {"categorical of 1000": 8}
# Of one multiprocessor, from compute capability 8.6 up.
FMA_LANES = 128

# The work, how many numbers a call makes, and the call.
Rows = Iterator[tuple[str, int, Call]]


class Limits(NamedTuple):
    """The device's, in G a second."""

    writes: float
    fmas: float

    def target(self, work: str, peer: float) -> float:
        limit = self.writes
        if work.startswith("multivariate_normal"):
            # A number takes half a row of the triangular factor.
            limit = min(limit, self.fmas / ((int(work.split()[-1]) + 1) / 2))
        return min(MULTIPLES.get(work, 2) * peer, 0.9 * limit)


def weights(size: int) -> np.ndarray:
    rising = np.arange(size, 2 * size, dtype=np.float64)
    return rising / rising.sum()


def factor(size: int) -> np.ndarray:
    distances = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    return np.linalg.cholesky(0.9**distances).astype(np.float32)


def torch_rows() -> Rows:
    import torch

    def tensor(values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device="cuda")

    rates = torch.rand(NUMBERS, device="cuda") * 200
    yield "poisson of 0-200 for each sample", NUMBERS, lambda: torch.poisson(rates)
    yield "gamma of 0-200 for each sample", NUMBERS, lambda: torch._standard_gamma(rates)
    for size in 1000, 2**20:
        p = tensor(weights(size))
        yield f"categorical of {size}", NUMBERS, lambda p=p: torch.multinomial(p, NUMBERS, True)
    for alpha, size in (2.5, 3), (2.5, 100), (2.5, 1000), (0.1, 100):
        a = torch.full((NUMBERS // size, size), alpha, device="cuda")
        yield f"dirichlet {alpha} of {size}", NUMBERS, lambda a=a: torch._sample_dirichlet(a)
    for size in 3, 16, 100, 1000:
        upper, mean = tensor(factor(size).T), torch.zeros(size, device="cuda")
        z = torch.empty((NUMBERS // size, size), device="cuda")
        yield (
            f"multivariate_normal of {size}",
            NUMBERS,
            lambda mean=mean, z=z, upper=upper: torch.addmm(mean, z.normal_(), upper),
        )
    counts = torch.distributions.Multinomial(100, tensor(weights(10)), validate_args=False)
    yield "multinomial 100 of 10", 10 * 2**19, lambda: counts.sample((2**19,))
    yield f"permutation of {NUMBERS}", NUMBERS, lambda: torch.randperm(NUMBERS, device="cuda")
    for size in 52, 1000, 100_000:
        keys = torch.empty((NUMBERS // size, size), device="cuda")
        yield f"permutation of {size}", NUMBERS, lambda keys=keys: keys.uniform_().argsort()
    for work, taken, p in (
        ("choice 6 of 49", 6, np.ones(49)),
        ("choice 10 of 1000 by weight", 10, weights(1000)),
        ("choice 500 of 1000 by weight", 500, weights(1000)),
    ):
        rows = tensor(p).repeat(NUMBERS // len(p), 1)
        yield work, len(rows) * taken, lambda rows=rows, taken=taken: rows.multinomial(taken)


def cupy_rows() -> Rows:
    import cupy

    rng = cupy.random.default_rng(1)
    rates = rng.random(NUMBERS) * 200
    yield "poisson of 0-200 for each sample", NUMBERS, lambda: rng.poisson(rates)
    p = cupy.asarray(weights(10))
    for trials, count in (100, 2**20), (100_000, 2**10):
        yield (
            f"multinomial {trials} of 10",
            10 * count,
            lambda trials=trials, count=count: cupy.random.multinomial(trials, p, count),
        )
    yield f"permutation of {NUMBERS}", NUMBERS, lambda: cupy.random.permutation(NUMBERS)
    yield "choice 1000 of 2^26", 1000, lambda: cupy.random.choice(NUMBERS, 1000, replace=False)


def jax_rows() -> Rows:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    def call(draw: Callable[..., jax.Array], *arrays: jax.Array) -> Call:
        compiled, key = jax.jit(draw), jax.random.key(1)
        return lambda: compiled(key, *arrays).block_until_ready()

    for size in 3, 16:
        upper, shape = factor(size).T, (NUMBERS // size, size)
        yield (
            f"multivariate_normal of {size}",
            NUMBERS,
            call(
                lambda key, shape=shape, upper=upper: jax.numpy.matmul(
                    jax.random.normal(key, shape), upper, precision="highest"
                )
            ),
        )
    # As a constant, the weights would take XLA's compiler many seconds to broadcast and add up.
    yield (
        "multinomial 100000 of 10",
        10 * 2**20,
        call(
            lambda key, p: jax.random.multinomial(key, 100_000, p, shape=(2**20, 10)),
            jax.numpy.asarray(weights(10), dtype="float32"),
        ),
    )


def measure_limits() -> Limits:
    import cupy
    import torch

    room = torch.empty(GPU_COUNT, dtype=torch.float32, device="cuda")
    writes = rate_of(waiting(lambda: room.fill_(1)), GPU_COUNT)
    device = cupy.cuda.Device().attributes
    return Limits(writes, device["MultiProcessorCount"] * FMA_LANES * device["ClockRate"] / 1e6)


def require_float32_products() -> None:
    """TF32, which an environment variable can turn on, would lose these numbers' last bit."""
    import torch

    numbers = torch.full((1024, 1024), 1 + 2**-23, device="cuda")
    if not torch.equal(numbers @ torch.eye(1024, device="cuda"), numbers):
        raise SystemExit("PyTorch multiplies in less than float32, so it is no fair peer")


def waiting(call: Call) -> Call:
    import torch

    return lambda: (call(), torch.cuda.synchronize())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of vector_benchmark")
    parser.add_argument("--only", default=".", help="a regular expression for the work")
    arguments = parser.parse_args()
    name, rates = run_program(arguments.program, "gpu", arguments.only)
    require_float32_products()
    limits = measure_limits()
    for maker, rows in ("PyTorch", torch_rows), ("CuPy", cupy_rows), ("JAX", jax_rows):
        for work, count, draw in rows():
            add_rates(rates, maker, {work: waiting(draw)}, count)
    print(
        f"\n{name}, G numbers/s. It writes {limits.writes:.0f} G four-byte numbers/s,"
        f" and its clock allows {limits.fmas:.0f} G float32 multiply-adds/s."
    )
    print_table(rates, limits.target)


if __name__ == "__main__":
    main()

"""Times Variate's reductions on a GPU beside JAX, PyTorch, CUB and cuBLAS, and prints the table.

    python tests/benchmarks/kernels/reductions.py build/bin/reduction_benchmark

Every time is the median of calls that wait for their result. Variate adds in float64 and writes
float64, and the peers use float32 for both. CUB runs through CuPy, on the matrix without weights,
and through PyTorch's `segment_reduce`; cuBLAS runs through PyTorch.
"""

import argparse
import functools
import json
import os
import statistics
import subprocess
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

ELEMENTS = 2**28
RAGGED = {
    **{f"ragged up to {period - 1}": (period, 0) for period in (8, 32, 256, 600, 2048, 30_000)},
    "ragged with a giant": (32, ELEMENTS // 2),
}

# The share of a copy's bandwidth for row sums, seconds for the quantile, and the share of cuBLAS's
# speed for the matrix product.
BANDWIDTH_TARGET = 0.9
QUANTILE_TARGET = 1.0
PRODUCT_TARGET = 0.95

Calls = dict[str, Callable[[], object]]


def run_program(program: str) -> dict[str, float]:
    """Seconds a call, by the row's name."""
    flags = ["--benchmark_repetitions=3", "--benchmark_min_time=0.01s", "--benchmark_format=json"]
    seconds = {}
    for row in json.loads(subprocess.check_output([program, *flags]))["benchmarks"]:
        if row.get("error_occurred"):
            raise RuntimeError(f"{row['name']}: {row['error_message']}")
        if row.get("aggregate_name") == "median":
            seconds[row["run_name"].split("/")[0]] = row["real_time"] * 1e-9
    return seconds


@functools.cache
def ragged_offsets(period: int, giant: int) -> Any:
    ends = giant + np.cumsum(np.arange(3 * ELEMENTS // period) * 7919 % period)
    ends = np.minimum(ends[: np.searchsorted(ends, ELEMENTS) + 1], ELEMENTS)
    return np.concatenate([[0, giant], ends])


def bytes_moved(name: str) -> float | None:
    """By weighted row sums: the values, and each row's weight, float64 and offset, if it has one."""
    if name.startswith("rows of"):
        return ELEMENTS * (4 + 12 / int(name.split()[-1]))
    if name in RAGGED:
        return 4 * ELEMENTS + 20 * len(ragged_offsets(*RAGGED[name]))
    return None


class Peers:
    def __init__(self) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import cupy
        import jax
        import torch

        self.cupy: Any = cupy
        self.jax: Any = jax
        self.torch: Any = torch
        self.values = torch.randn(ELEMENTS, device="cuda")

    def time(self, call: Callable[[], object]) -> float:
        def wait() -> None:
            self.jax.block_until_ready(call())
            self.torch.cuda.synchronize()

        once = timeit.timeit(wait, number=1)
        return statistics.median(timeit.repeat(wait, number=1, repeat=3 if once > 0.02 else 15))

    def bandwidth(self) -> float:
        """Bytes a second, read and written, in a long copy."""
        large = self.torch.empty(4 * ELEMENTS, device="cuda")
        other = self.torch.empty_like(large)
        return 2 * 16 * ELEMENTS / self.time(lambda: other.copy_(large))

    def matrix(self, columns: int) -> Any:
        return self.values[: ELEMENTS // columns * columns].view(-1, columns)

    def rows(self, columns: int) -> Calls:
        a = self.matrix(columns)
        b = self.torch.randn(len(a), 1, device="cuda")
        fused = self.jax.jit(lambda a, b: (a * b).sum(1))
        for_jax = [self.jax.numpy.from_dlpack(each) for each in (a, b)]
        return {
            "JAX": lambda: fused(*for_jax),
            "PyTorch": lambda: (a * b).sum(1),
            "CUB": lambda: self.cupy.from_dlpack(a).sum(1),
        }

    def columns(self, columns: int) -> Calls:
        a = self.matrix(columns)
        fused, for_jax = self.jax.jit(lambda a: a.sum(0)), self.jax.numpy.from_dlpack(a)
        return {"JAX": lambda: fused(for_jax), "PyTorch": lambda: a.sum(0)}

    def ragged(self, period: int, giant: int) -> Calls:
        offsets = self.torch.as_tensor(ragged_offsets(period, giant), device="cuda")
        reduce = self.torch.segment_reduce
        return {"CUB": lambda: reduce(self.values, "sum", offsets=offsets, unsafe=True)}

    def calls(self, name: str) -> Calls:
        if name.startswith("rows of"):
            return self.rows(int(name.split()[-1]))
        if name.endswith("columns"):
            return self.columns(int(name.split()[0]))
        if name in RAGGED:
            return self.ragged(*RAGGED[name])
        if name == "medians of 1024":
            return {"PyTorch": lambda: self.matrix(1024).median(1)}
        if name == "dot product":
            other = self.torch.randn_like(self.values)
            return {"cuBLAS": lambda: self.values @ other}
        if name == "matrix product":
            a = self.values[: 10**8].view(1000, -1)
            return {"cuBLAS": lambda: a @ a.T}
        return {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    ours = run_program(parser.parse_args().program)
    peers = Peers()
    bandwidth = peers.bandwidth()
    print(f"A copy moves {bandwidth / 1e9:.0f} GB/s.\n")
    print("| Work | Variate, ms | Of a copy | Peers, ms | Speed over the best peer | Of target |")
    print("|---|--:|--:|---|--:|--:|")
    for name, seconds in ours.items():
        times = {peer: peers.time(call) for peer, call in peers.calls(name).items()}
        share = reached = ""
        if moved := bytes_moved(name):
            share = f"{moved / seconds / bandwidth:.0%}"
            reached = f"{moved / seconds / bandwidth / BANDWIDTH_TARGET:.0%}"
        elif name.startswith("quantile"):
            reached = f"{QUANTILE_TARGET / seconds:.0%}"
        elif name == "matrix product":
            reached = f"{times['cuBLAS'] / seconds / PRODUCT_TARGET:.0%}"
        listed = ", ".join(f"{peer} {time * 1e3:.3f}" for peer, time in times.items())
        ratio = f"{min(times.values()) / seconds:.2f}" if times else ""
        cells = [name, f"{seconds * 1e3:.3f}", share, listed, ratio, reached]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()

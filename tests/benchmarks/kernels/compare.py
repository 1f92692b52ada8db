"""Times Variate's kernels beside their peers in one run, and prints the tables.

    python tests/benchmarks/kernels/compare.py build/bin/kernel_benchmark

The program times Variate, cuRAND, CUB and MKL. This script adds NumPy, and PyTorch, JAX and
CuPy if the program found a GPU.
"""

import argparse
import collections
import concurrent.futures
import json
import operator
import os
import statistics
import subprocess
import timeit
from collections.abc import Callable

import distribution_peers as peers
import numpy as np

GPU_COUNT = 2**30
CPU_COUNT = 2**14
# CuPy makes temporaries several times the size of its result.
CUPY_COUNT = 2**28
REPETITIONS = 5
CPU_REPETITIONS = 15
SLOW_SECONDS = 0.02

# Those of client/examples/asian_option.vc.
STEPS = 252
DRIFT = (0.05 - 0.2**2 / 2) / STEPS
DIFFUSION = 0.2 / STEPS**0.5

# G values a second, by work and then by maker.
Rates = dict[str, dict[str, float]]
Calls = dict[str, peers.Call]

# Targets as multiples of the best peer. On the GPU, other work aims at twice the best peer or 90%
# of the write limit, whichever is less.
GPU_AT_THE_LIMIT = {
    "uniform float32",
    "normal float32",
    "exponential float32",
    "integers high=1000 int32",
    "poisson lam=10.7 int32",
}
GPU_MULTIPLES = {
    "normal float64": 1.5,
    "binomial n=100 p=0.3 int32": 20,
    "XORWOW uniform float32": 2,
    "1024 streams of 1024": 100,
    "branchy program": 1,
    "Asian option steps": 2,
}
CPU_MULTIPLES = {
    "uniform float32": 1,
    "normal float32": 1,
    "poisson lam=10.7 int32": 10,
    "gamma shape=2.5 float32": 2,
    "Asian option steps": 3,
}


def run_program(program: str, device: str, pattern: str) -> tuple[str, Rates]:
    """Returns the device's name and its rates.

    A virtual core's speed drifts, so the CPU's rows take turns.
    """
    on_cpu = device == "cpu"
    output = subprocess.check_output(
        [
            program,
            f"--benchmark_filter=^{device}/(write|.*({pattern}))",
            f"--benchmark_repetitions={CPU_REPETITIONS if on_cpu else REPETITIONS}",
            f"--benchmark_enable_random_interleaving={on_cpu}".lower(),
            f"--benchmark_min_time={0.003 if on_cpu else 0.01}s",
            "--benchmark_format=json",
        ],
        env=os.environ | ({"CUDA_VISIBLE_DEVICES": ""} if on_cpu else {}),
    )
    # It prints nothing where no row matches.
    report = json.loads(output or '{"context": {}, "benchmarks": []}')
    rates: Rates = collections.defaultdict(dict)
    for row in report["benchmarks"]:
        if row.get("error_occurred"):
            raise RuntimeError(f"{row['name']}: {row['error_message']}")
        if row.get("aggregate_name") == "median":
            _, work, maker, *_ = row["run_name"].split("/")
            rates[work][maker] = row["items_per_second"] / 1e9
    return report["context"].get(device, ""), rates


def rate_of(call: peers.Call, count: int) -> float:
    """Of a call that waits for its values. A slow one needs no repetitions."""
    call()
    seconds = timeit.repeat(call, repeat=1, number=1)
    if seconds[0] < SLOW_SECONDS:
        seconds += timeit.repeat(call, repeat=REPETITIONS - 1, number=1)
    return count / statistics.median(seconds) / 1e9


def add_rates(rates: Rates, maker: str, calls: Calls, count: int) -> None:
    for work, call in calls.items():
        if work in rates:
            rates[work][maker] = rate_of(call, count)


def add_distributions(rates: Rates, maker: str, make: peers.Maker, count: int) -> None:
    for work, row in peers.rows().items():
        if work in rates and (call := make(count, *row)):
            rates[work][maker] = rate_of(call, count)


def compile_cupy(rates: Rates) -> None:
    """CuPy compiles each kernel at its first call, which can go side by side."""
    calls = [peers.cupy_call(1, *row) for work, row in peers.rows().items() if work in rates]
    with concurrent.futures.ThreadPoolExecutor() as threads:
        list(threads.map(operator.call, filter(None, calls)))


def add_numpy(rates: Rates) -> None:
    rng = np.random.default_rng(1)
    n = CPU_COUNT
    add_distributions(rates, "NumPy", peers.numpy_call, n)
    narrow = np.empty(n, np.float32)
    calls: Calls = {
        "normal float32 to mean and variance": lambda: rng.standard_normal(n, np.float32).var(),
        "normal float64 to mean and variance": lambda: rng.standard_normal(n).var(),
        "normal float32 to 256 bins": lambda: np.histogram(
            rng.standard_normal(n, np.float32), 256, (-6, 6)
        ),
    }
    add_rates(rates, "NumPy", calls, n)

    def asian_option() -> object:
        log_return, total = np.zeros(n, np.float32), np.zeros(n, np.float32)
        for _ in range(STEPS):
            log_return += DRIFT + DIFFUSION * rng.standard_normal(dtype=np.float32, out=narrow)
            total += np.exp(log_return)
        return np.maximum(100 * total / STEPS - 100, 0).mean()

    add_rates(rates, "NumPy", {"Asian option steps": asian_option}, n * STEPS)


def add_jax(rates: Rates) -> None:
    import jax
    import jax.numpy as jnp

    add_distributions(rates, "JAX", peers.jax_call, GPU_COUNT)
    paths = GPU_COUNT // 128

    @jax.jit
    def asian_option(key: jax.Array) -> jax.Array:
        def step(state: tuple[jax.Array, jax.Array], key: jax.Array) -> tuple[object, None]:
            log_return = state[0] + DRIFT + DIFFUSION * jax.random.normal(key, (paths,))
            return (log_return, state[1] + jnp.exp(log_return)), None

        start = jnp.zeros(paths), jnp.zeros(paths)
        (_, total), _ = jax.lax.scan(step, start, jax.random.split(key, STEPS), unroll=12)
        return jnp.maximum(100 * total / STEPS - 100, 0).mean()

    calls: Calls = {"Asian option steps": lambda: float(asian_option(jax.random.key(1)))}
    add_rates(rates, "JAX", calls, paths * STEPS)


def add_torch(rates: Rates) -> None:
    import torch

    add_distributions(rates, "PyTorch", peers.torch_call, GPU_COUNT)
    narrow = torch.empty(GPU_COUNT, dtype=torch.float32, device="cuda")
    wide = torch.empty(GPU_COUNT, dtype=torch.float64, device="cuda")
    calls: Calls = {
        "write": lambda: narrow.fill_(1),
        "normal float32 to mean and variance": lambda: torch.var_mean(narrow.normal_()),
        "normal float64 to mean and variance": lambda: torch.var_mean(wide.normal_()),
        "normal float32 to 256 bins": lambda: torch.histc(narrow.normal_(), 256, -6, 6),
    }
    for work, call in calls.items():
        waiting: Calls = {work: lambda call=call: (call(), torch.cuda.synchronize())}
        add_rates(rates, "PyTorch", waiting, GPU_COUNT)


def gpu_target(work: str, peer: float, limit: float) -> float:
    if work in GPU_MULTIPLES or " to " in work:
        return GPU_MULTIPLES.get(work, 2) * peer
    near_limit = 0.9 * limit / (2 if work.endswith("64") else 1)
    return near_limit if work in GPU_AT_THE_LIMIT else min(2 * peer, near_limit)


def print_table(rates: Rates, target: Callable[[str, float], float]) -> None:
    print(
        "\n| Work | Variate | Best peer | Ratio | Target | Of target |\n|---|--:|---|--:|--:|--:|"
    )
    for work, others in rates.items():
        ours = others.pop("Variate")
        cells = [work, f"{ours:.3g}", "", "", "", ""]
        if others:
            maker, peer = max(others.items(), key=lambda item: item[1])
            cells[2:4] = f"{maker} {peer:.3g}", f"{ours / peer:.2f}"
            if goal := target(work, peer):
                cells[4:] = f"{goal:.3g}", f"{ours / goal:.0%}"
        print("|", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of kernel_benchmark")
    parser.add_argument("--only", default=".", help="a regular expression for the work")
    arguments = parser.parse_args()
    name, gpu = run_program(arguments.program, "gpu", arguments.only)
    if gpu:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        add_jax(gpu)
        add_torch(gpu)
        compile_cupy(gpu)
        add_distributions(gpu, "CuPy", peers.cupy_call, CUPY_COUNT)
        limit = max(gpu.pop("write").values())
        print(f"\n{name}, G values/s. It writes {limit:.0f} G four-byte values/s.")
        print_table(gpu, lambda work, peer: gpu_target(work, peer, limit))
    name, cpu = run_program(arguments.program, "cpu", arguments.only)
    if cpu:
        add_numpy(cpu)
        print(f"\nOne core with {name}, G values/s.")
        print_table(cpu, lambda work, peer: CPU_MULTIPLES.get(work, 0) * peer)


if __name__ == "__main__":
    main()

"""Times Variate's kernels beside their peers in one run, and prints the tables.

    python tests/benchmarks/kernels/compare.py build/bin/kernel_benchmark

The program times Variate, cuRAND, CUB and MKL. This script adds NumPy, and PyTorch and JAX if
the program found a GPU.
"""

import argparse
import collections
import json
import os
import statistics
import subprocess
import timeit
from collections.abc import Callable

import numpy as np

GPU_COUNT = 2**30
CPU_COUNT = 2**14
REPETITIONS = 5

# Those of client/examples/asian_option.vc.
STEPS = 252
DRIFT = (0.05 - 0.2**2 / 2) / STEPS
DIFFUSION = 0.2 / STEPS**0.5

# G values a second, by work and then by maker.
Rates = dict[str, dict[str, float]]
Calls = dict[str, Callable[[], object]]

# Targets as multiples of the best peer. On the GPU, other work aims at twice the best peer or 90%
# of the write limit, whichever is less.
GPU_AT_THE_LIMIT = {
    "uniform float32",
    "normal float32",
    "exponential float32",
    "integers 1000 int32",
    "poisson 10.7 int32",
}
GPU_MULTIPLES = {
    "normal float64": 1.5,
    "1024 streams of 1024": 100,
    "branchy program": 1,
    "Asian option steps": 2,
}
CPU_MULTIPLES = {
    "uniform float32": 1,
    "normal float32": 1,
    "poisson 10.7 int32": 10,
    "gamma 2.5 float32": 2,
    "Asian option steps": 3,
}


def run_program(program: str, pattern: str) -> tuple[dict[str, str], dict[str, Rates]]:
    output = subprocess.check_output(
        [
            program,
            f"--benchmark_filter={pattern}",
            f"--benchmark_repetitions={REPETITIONS}",
            "--benchmark_min_time=0.01s",
            "--benchmark_format=json",
        ]
    )
    report = json.loads(output)
    rates: dict[str, Rates] = collections.defaultdict(lambda: collections.defaultdict(dict))
    for row in report["benchmarks"]:
        if row.get("error_occurred"):
            raise RuntimeError(f"{row['name']}: {row['error_message']}")
        if row.get("aggregate_name") == "median":
            device, work, maker, _ = row["run_name"].split("/")
            rates[device][work][maker] = row["items_per_second"] / 1e9
    return report["context"], rates


def add_rates(rates: Rates, maker: str, calls: Calls, count: int, wait: Callable[[], None]) -> None:
    for work, call in calls.items():
        if work in rates:

            def timed(call: Callable[[], object] = call) -> None:
                call()
                wait()

            timed()
            seconds = timeit.repeat(timed, repeat=REPETITIONS, number=1)
            rates[work][maker] = count / statistics.median(seconds) / 1e9


def add_numpy(rates: Rates) -> None:
    rng = np.random.default_rng(1)
    n = CPU_COUNT
    narrow, wide = np.empty(n, np.float32), np.empty(n)
    calls: Calls = {
        "uniform float32": lambda: rng.random(dtype=np.float32, out=narrow),
        "uniform float64": lambda: rng.random(out=wide),
        "normal float32": lambda: rng.standard_normal(dtype=np.float32, out=narrow),
        "normal float64": lambda: rng.standard_normal(out=wide),
        "lognormal float64": lambda: rng.lognormal(size=n),
        "exponential float32": lambda: rng.standard_exponential(dtype=np.float32, out=narrow),
        "exponential float64": lambda: rng.standard_exponential(out=wide),
        "integers 1000 int32": lambda: rng.integers(1000, size=n, dtype=np.int32),
        "integers 1000 int64": lambda: rng.integers(1000, size=n),
        "poisson 10.7 int32": lambda: rng.poisson(10.7, n),
        "poisson 10.7 int64": lambda: rng.poisson(10.7, n),
        "poisson 5000 int32": lambda: rng.poisson(5000, n),
        "poisson 1e6 int32": lambda: rng.poisson(1e6, n),
        "gamma 2.5 float32": lambda: rng.standard_gamma(2.5, dtype=np.float32, out=narrow),
        "gamma 2.5 float64": lambda: rng.standard_gamma(2.5, out=wide),
        "gamma 0.5 float32": lambda: rng.standard_gamma(0.5, dtype=np.float32, out=narrow),
        "normal float32 to mean and variance": lambda: rng.standard_normal(n, np.float32).var(),
        "normal float64 to mean and variance": lambda: rng.standard_normal(n).var(),
        "normal float32 to 256 bins": lambda: np.histogram(
            rng.standard_normal(n, np.float32), 256, (-6, 6)
        ),
    }
    add_rates(rates, "NumPy", calls, n, lambda: None)

    def asian_option() -> object:
        log_return, total = np.zeros(n, np.float32), np.zeros(n, np.float32)
        for _ in range(STEPS):
            log_return += DRIFT + DIFFUSION * rng.standard_normal(dtype=np.float32, out=narrow)
            total += np.exp(log_return)
        return np.maximum(100 * total / STEPS - 100, 0).mean()

    add_rates(rates, "NumPy", {"Asian option steps": asian_option}, n * STEPS, lambda: None)


def add_jax(rates: Rates) -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import jax.numpy as jnp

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
    add_rates(rates, "JAX", calls, paths * STEPS, lambda: None)


def add_torch(rates: Rates) -> None:
    import torch

    def filled(value: float, dtype: torch.dtype) -> torch.Tensor:
        return torch.full((GPU_COUNT,), value, dtype=dtype, device="cuda")

    narrow, wide = filled(0, torch.float32), filled(0, torch.float64)
    shapes = filled(2.5, torch.float32), filled(2.5, torch.float64), filled(0.5, torch.float32)
    lam = filled(1e6, torch.float32)
    calls: Calls = {
        "write": lambda: narrow.fill_(1),
        "uniform float32": narrow.uniform_,
        "uniform float64": wide.uniform_,
        "normal float32": narrow.normal_,
        "normal float64": wide.normal_,
        "lognormal float32": lambda: narrow.log_normal_(0, 1),
        "lognormal float64": lambda: wide.log_normal_(0, 1),
        "exponential float32": narrow.exponential_,
        "exponential float64": wide.exponential_,
        "integers 1000 int32": lambda: narrow.view(torch.int32).random_(1000),
        "integers 1000 int64": lambda: wide.view(torch.int64).random_(1000),
        "poisson 1e6 int32": lambda: torch.poisson(lam),
        "gamma 2.5 float32": lambda: torch._standard_gamma(shapes[0]),
        "gamma 2.5 float64": lambda: torch._standard_gamma(shapes[1]),
        "gamma 0.5 float32": lambda: torch._standard_gamma(shapes[2]),
        "normal float32 to mean and variance": lambda: torch.var_mean(narrow.normal_()),
        "normal float64 to mean and variance": lambda: torch.var_mean(wide.normal_()),
        "normal float32 to 256 bins": lambda: torch.histc(narrow.normal_(), 256, -6, 6),
    }
    add_rates(rates, "PyTorch", calls, GPU_COUNT, torch.cuda.synchronize)


def gpu_target(work: str, peer: float, limit: float) -> float:
    if work in GPU_MULTIPLES or " to " in work:
        return GPU_MULTIPLES.get(work, 2) * peer
    near_limit = 0.9 * limit / (2 if work.endswith("64") else 1)
    return near_limit if work in GPU_AT_THE_LIMIT else min(2 * peer, near_limit)


def print_table(rates: Rates, target: Callable[[str, float], float]) -> None:
    print(
        "\n| Work | Variate | Best peer | Ratio | Target | Of target |\n|---|--:|---|--:|--:|--:|"
    )
    for work, peers in rates.items():
        ours = peers.pop("Variate")
        cells = [work, f"{ours:.3g}", "", "", "", ""]
        if peers:
            maker, peer = max(peers.items(), key=lambda item: item[1])
            cells[2:4] = f"{maker} {peer:.3g}", f"{ours / peer:.2f}"
            if goal := target(work, peer):
                cells[4:] = f"{goal:.3g}", f"{ours / goal:.0%}"
        print("|", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of kernel_benchmark")
    parser.add_argument("--only", default=".", help="a regular expression for device/work")
    arguments = parser.parse_args()
    context, rates = run_program(arguments.program, f"{arguments.only}|^gpu/write")
    if gpu := rates.get("gpu"):
        add_jax(gpu)
        add_torch(gpu)
        limit = max(gpu.pop("write").values())
        print(f"\n{context['gpu']}, G values/s. It writes {limit:.0f} G four-byte values/s.")
        print_table(gpu, lambda work, peer: gpu_target(work, peer, limit))
    if cpu := rates.get("cpu"):
        add_numpy(cpu)
        print(f"\nOne core with {context['cpu']}, G values/s.")
        print_table(cpu, lambda work, peer: CPU_MULTIPLES.get(work, 0) * peer)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Time the Python package on loopback, beside a Python gRPC server on PyTorch and local NumPy.

    python_client.py build/bin
    python_client.py build/bin --connections 8 4 16 --no-torch

Times are medians. A ratio of 1 or more meets its target. Rows with no target show NumPy's time.
"""

import argparse
import statistics
import time
import timeit

import grpc
import numpy as np
import variate
from rig import Rig, add_rig_options, begin_table, show
from torch_peer import torch_peer

LARGE = 1 << 26
MILLION = 10**6
READ_AHEAD_SECONDS = 2e-6
STREAMS = 1000
# Calls in a loop, which the read-ahead serves.
LOOPS = [
    "rng.normal()",
    "rng.random()",
    "rng.poisson(10.7)",
    "rng.integers(6)",
    "rng.choice(deck)",
    "rng.normal(size=3)",
    "rng.choice(3, p=weights)",
    "rng.shuffle(deck)",
]
SCALAR_LOOPS = 4
# Calls that each go to the server.
CALLS = [
    "rng.normal(next(means))",
    "rng.normal(size=10_000)",
    "rng.normal(size=100_000)",
    "rng.normal(size=10_000_000)",
    "rng.poisson(rates)",
    "rng.integers(256, size=10**6, dtype=np.uint8)",
    "rng.permutation(10**6)",
    "rng.choice(10**6, 10**6, p=many_weights)",
]


def median_seconds(work, seconds: float, number: int = 1, names=None) -> float:
    """Return the median time of `work`, a function or a statement, after a run to warm up."""
    timer = timeit.Timer(work, globals=names)
    timer.timeit(number)
    times, end = [], time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        times.append(timer.timeit(number) / number)
    return statistics.median(times)


def duration(seconds: float) -> str:
    """Write a time in a fitting unit."""
    return f"{seconds * 1e6:.3g} us" if seconds < 1e-3 else f"{seconds * 1e3:.3g} ms"


def time_large_draws(server: str, options: argparse.Namespace) -> None:
    """Print the rows of large draws, for each number of connections."""
    out, seconds = np.zeros(LARGE, np.float32), options.seconds
    peer = None
    if options.torch:
        with torch_peer() as fill:
            peer = out.nbytes / median_seconds(lambda: fill(out), seconds) / 1e9
    local = np.random.default_rng(1)
    numpy = median_seconds(lambda: local.standard_normal(MILLION), seconds)
    for connections in options.connections:
        with variate.connect(server, connections=connections) as client:
            names = {"rng": client.generator(1), "out": out, "np": np, "n": MILLION}
            work = "rng.standard_normal(dtype=np.float32, out=out)"
            rate = out.nbytes / median_seconds(work, seconds, names=names) / 1e9
            beside = (f"twice PyTorch's {peer:.2f} GB/s", rate / peer / 2) if peer else ()
            show("2^26 float32 normals into an array", connections, f"{rate:.2f} GB/s", *beside)
            took = median_seconds("rng.standard_normal(n)", seconds, names=names)
            beside = f"half of NumPy's {duration(numpy)}", numpy / took / 2
            show("a million float64 normals", connections, duration(took), *beside)


def time_calls(client: variate.Client, seconds: float) -> None:
    """Print each call's time beside NumPy's."""
    names = {
        "np": np,
        "deck": list(range(52)),
        "weights": [0.2, 0.3, 0.5],
        "means": iter(range(10**12)),
        "rates": np.linspace(0, 200, MILLION),
        "many_weights": np.linspace(0, 2 / MILLION, MILLION),
    }
    for i, call in enumerate(LOOPS + CALLS):
        # Enough calls to count the fetches of the read-ahead.
        number = 50_000 if i < SCALAR_LOOPS else 5000 if call in LOOPS else 1
        ours, numpy = (
            median_seconds(call, seconds / 4, number, names | {"rng": rng})
            for rng in (client.generator(1), np.random.default_rng(1))
        )
        beside = f"NumPy {duration(numpy)}"
        if i < SCALAR_LOOPS:
            show(
                f"{call}, read ahead",
                1,
                duration(ours),
                f"2 us; {beside}",
                READ_AHEAD_SECONDS / ours,
            )
        else:
            show(f"{call}, read ahead" if call in LOOPS else call, 8, duration(ours), beside)


def time_streams(client: variate.Client, seconds: float) -> None:
    """Print the times of small draws on streams, alone and together, and of an upload."""
    client.import_streams({f"{i}": client.generator(i).address for i in range(STREAMS)})
    streams = [client.stream(f"{i}") for i in range(STREAMS)]
    took = median_seconds(lambda: streams[0].normal(size=256), seconds)
    show("256 normals on a stream", 1, duration(took))
    normal = variate.Distribution("normal", dtype=np.float32)
    took = median_seconds(lambda: client.draw_many((s, normal, 256) for s in streams), seconds)
    show(f"the same on {STREAMS} streams, draw_many", 1, f"{STREAMS / took:.0f}/s")
    values = np.ones(LARGE // 4, np.float32)
    took = median_seconds(lambda: client.upload("values", values), seconds)
    show("upload of 2^24 float32", 1, f"{values.nbytes / took / 1e9:.2f} GB/s")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_rig_options(parser, seconds=0.3)
    parser.add_argument("--connections", type=int, nargs="+", default=[8])
    parser.add_argument("--torch", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    rig = Rig(options, {})
    with rig.stack:
        server = rig.serve("state")
        with variate.connect(server) as client:
            begin_table(f"{client.info()['device']['name']}, grpcio {grpc.__version__}")
            time_large_draws(server, options)
            time_streams(client, options.seconds)
            time_calls(client, options.seconds)


if __name__ == "__main__":
    main()

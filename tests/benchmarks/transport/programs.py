#!/usr/bin/env python3
"""Time the example programs as a user meets them: through the client and a fresh server.

    programs.py build/bin
    programs.py build/bin --genetic 1000000 1000

"New" is a whole `variate` command on a program that the server has never compiled. "Cached" is the
median of a lone caller's draws.
"""

import argparse
import re
import time
from pathlib import Path

from rig import Rig, add_rig_options, begin_table, show

EXAMPLES = Path(__file__).resolve().parents[3] / "client" / "examples"
SAMPLES = 256
NEW_SECONDS = 1.0
CACHED_EXTRA_MICROSECONDS = 1000.0
ASIAN_STEPS = 252
# The inputs of the examples, made without compiling any of them.
INPUTS = {
    "data": ["normal", f"--count={SAMPLES}"],
    "x": ["normal", "--dtype=float32", f"--count={SAMPLES}"],
    "last_state": ["bits", "--dtype=uint32", f"--count={SAMPLES}"],
    "last_position": ["poisson", "--dtype=int32", f"--count={SAMPLES}"],
    "parents": ["normal", "--dtype=float32", f"--shape={SAMPLES},16"],
    "parent_fitness": ["normal", "--dtype=float32", f"--count={SAMPLES}"],
}


def seconds_of(rig: Rig, server: str, *arguments: str) -> float:
    """Return how long a whole command takes."""
    start = time.perf_counter()
    rig.variate(server, *arguments, seed=1)
    return time.perf_counter() - start


def median_microseconds(rig: Rig, server: str, *source: str) -> float:
    """Return the median time of a lone caller's draws."""
    load = {"callers": 1, "count": SAMPLES, "seconds": rig.options.seconds}
    return float(rig.variate(server, "bench", *source, **load)["latency_microseconds"]["p50"])


def time_examples(rig: Rig, server: str) -> None:
    """Print each example's time to answer, new and cached."""
    for name, source in INPUTS.items():
        rig.variate(server, "array", "fill", name, *source, seed=1)
    plain = median_microseconds(rig, server, "normal")
    show(f"plain draw of {SAMPLES}", 1, f"{plain:.0f} us")
    for path in sorted(EXAMPLES.glob("*.vc")):
        if re.search(r"^unknown ", path.read_text(), re.MULTILINE):  # A model for MCMC.
            continue
        new = seconds_of(rig, server, "sample", f"--program={path}", f"--count={SAMPLES}")
        show(f"{path.name}, new", 1, f"{new:.3f} s", f"{NEW_SECONDS:.0f} s", NEW_SECONDS / new)
        cached = median_microseconds(rig, server, f"--program={path}")
        limit = plain + CACHED_EXTRA_MICROSECONDS
        show(f"{path.name}, cached", 1, f"{cached:.0f} us", "plain draw + 1 ms", limit / cached)


def time_asian_option(rig: Rig, server: str) -> None:
    """Print the rate of a whole `variate reduce`, with enough paths to last half a second."""
    command = ["reduce", f"--program={EXAMPLES / 'asian_option.vc'}", "--stat=mean,stderr"]
    paths = 10**5
    while (seconds := seconds_of(rig, server, *command, f"--count={paths}")) < 0.5:
        paths *= 4
    rate = f"{paths * ASIAN_STEPS / seconds / 1e9:.3g} G steps/s"
    show(f"Asian option, {paths:.1e} paths", 1, rate)


def watch_genetic(rig: Rig, server: str, individuals: int, generations: int) -> None:
    """Run `variate-genetic`, and print the device's memory in use beside each of its reports."""
    rig.environment["VARIATE_SERVER"] = server
    process = rig.start("variate-genetic", str(individuals), str(generations), "1")
    for line in process.stdout or ():
        memory = f", device bytes {rig.metric('variate_device_memory_bytes'):.0f}"
        print(line.rstrip() + (memory if line.startswith("generation") else ""), flush=True)
    if process.wait() != 0:
        rig.expect_running(process)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_rig_options(parser, seconds=0.2)
    parser.add_argument(
        "--genetic",
        nargs=2,
        type=int,
        metavar=("INDIVIDUALS", "GENERATIONS"),
        help="run the genetic algorithm instead, and watch the device's memory",
    )
    options = parser.parse_args()
    rig = Rig(options, {})
    # The driver's own cache would make a new program look cached.
    rig.environment["CUDA_CACHE_DISABLE"] = "1"
    with rig.stack:
        server = rig.serve("state", "--metrics-listen", "127.0.0.1:0")
        if options.genetic:
            watch_genetic(rig, server, *options.genetic)
        else:
            begin_table(rig.variate(server, "info")["device"]["name"])
            time_examples(rig, server)
            time_asian_option(rig, server)


if __name__ == "__main__":
    main()

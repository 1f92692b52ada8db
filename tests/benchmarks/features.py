#!/usr/bin/env python3
"""Time each feature as users call it, on each backend, beside NumPy.

features.py build/bin
features.py build/bin --backend cpu --only 'normal|ruin' --largest 1e6
"""

import argparse
import concurrent.futures
import contextlib
import re
import subprocess
import time
import timeit
from dataclasses import dataclass

from calls.callers import Callers, Timer, resident_bytes
from calls.cases import CASES, Case
from tables import duration, print_head, print_row
from transport.rig import Rig, add_rig_options

# NumPy would take ten seconds and more for a billion values.
NUMPY_LARGEST = 10**7
# A call that takes longer is not repeated.
LONG_SECONDS = 0.25
MEGA = 1e6


@dataclass(frozen=True)
class Server:
    """A new server, with no compiled kernels."""

    name: str
    process: int
    start_seconds: float
    callers: Callers


class Servers(Rig):
    """A rig that notes the process which it started last."""

    def start(self, program: str, *arguments: str) -> subprocess.Popen[str]:
        self.last = super().start(program, *arguments)
        return self.last

    def new(self, backend: str) -> Server:
        self.server_flags = ["--backend", backend]
        start = time.perf_counter()
        address = self.serve(backend)
        seconds = time.perf_counter() - start
        on_gpu = "cuda" in str(self.variate(address, "info")["backend"]).lower()
        return Server("GPU" if on_gpu else "CPU", self.last.pid, seconds, Callers(self, address))


def warm_seconds(timer: Timer, seconds: float) -> float:
    """Return the mean of the calls after a first, for at least so many seconds.

    A median would leave out the fetches of a read-ahead.
    """
    if (first := timer(1)) > LONG_SECONDS:
        return first
    calls, total = 0, 0.0
    while total < seconds:
        more = max(calls, 1)
        calls, total = calls + more, total + timer(more)
    return total / calls


def label(case: Case, size: int) -> str:
    digits = len(str(size)) - 1
    amount = f"10^{digits}" if size == 10**digits and digits > 1 else size
    return f"{case.name}, {case.dtype}, {amount}{' rows' * (case.job == 'mcmc')}"


def print_start_up(servers: list[Server]) -> None:
    print_head("Start-up", *(server.name for server in servers), "NumPy")
    first = CASES[0]
    script = "import {0}; {0}.default_rng(1).normal()".format
    numpy = duration(servers[0].callers.script(script("numpy.random")))
    rows = {
        "The server, until it listens": lambda server: server.start_seconds,
        "C++: connecting": lambda server: server.callers.cpp_connect_seconds,
        "C++: the first draw": lambda server: server.callers.cpp(first, 1)(1),
        "Python: the first draw": lambda server: server.callers.python(first, 1)(1),
    }
    for name, seconds in rows.items():
        print_row([name, *(duration(seconds(server)) for server in servers), ""])
    whole = (duration(server.callers.script(script("variate"))) for server in servers)
    print_row(["Python: a whole script of one draw", *whole, numpy])


def print_calls(servers: list[Server], cases: list[Case], options: argparse.Namespace) -> None:
    ways = "new", "command", "C++", "Python"
    print_head("Work, values", *(f"{s.name} {way}" for s in servers for way in ways), "NumPy")
    for case in cases:
        for size in (size for size in case.sizes if size <= options.largest):
            cells = [label(case, size)]
            for callers in (server.callers for server in servers):
                is_new = size == case.sizes[0]
                cells.append(duration(callers.command(case, size)(1)) if is_new else "")
                for way in callers.command, callers.cpp, callers.python:
                    cells.append(duration(warm_seconds(way(case, size), options.seconds)))
            numpy = size <= NUMPY_LARGEST and case.numpy(size)
            timer = numpy and timeit.Timer(numpy).timeit
            print_row([*cells, duration(warm_seconds(timer, options.seconds)) if timer else ""])


def watch(server: Server, case: Case, size: int) -> tuple[float, int, int]:
    """Return a command's seconds, and the most memory that it and the server were seen to hold."""
    start, client_bytes, server_bytes = time.perf_counter(), 0, 0
    command = server.callers.start_command(case, size)
    with concurrent.futures.ThreadPoolExecutor() as threads:
        end = threads.submit(server.callers.finish, command)
        while concurrent.futures.wait([end], 0.002).not_done:
            with contextlib.suppress(OSError):  # The command has just ended.
                client_bytes = max(client_bytes, resident_bytes(command.pid))
            server_bytes = max(server_bytes, resident_bytes(server.process))
    return end.result() - start, client_bytes, server_bytes


def print_growth(servers: list[Server], cases: list[Case], options: argparse.Namespace) -> None:
    print_head("A command, and ten times its size", "Time", "Its MB", "The server's MB")
    for server in servers:
        for case in (case for case in cases if 0 < 10 * case.usual <= options.largest):
            if case.job == "mcmc" and server.name == "GPU":  # Each shape of data is compiled.
                server.callers.command(case, 10 * case.usual)(1)
            times, *memories = zip(
                *(watch(server, case, n * case.usual) for n in (1, 10)), strict=True
            )
            cells = [map(duration, times), *((f"{b / MEGA:.0f}" for b in m) for m in memories)]
            print_row([f"{server.name}: {label(case, case.usual)}", *map(" → ".join, cells)])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_rig_options(parser, seconds=0.015)
    parser.add_argument("--only", default="", help="a regular expression for the work's name")
    parser.add_argument("--largest", type=float, default=1e9, help="the most values in a call")
    options = parser.parse_args()
    cases = [case for case in CASES if re.search(options.only, f"{case.name}, {case.dtype}")]
    rig = Servers(options, {})
    # The driver's own cache would make a new kernel look compiled.
    rig.environment["CUDA_CACHE_DISABLE"] = "1"
    with rig.stack:
        servers = [rig.new(options.backend)]
        if options.backend == "auto" and servers[0].name == "GPU":
            servers.append(rig.new("cpu"))
        print_start_up(servers)
        print_calls(servers, cases, options)
        print_growth(servers, cases, options)


if __name__ == "__main__":
    main()

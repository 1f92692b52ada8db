#!/usr/bin/env python3
"""Time Variate's transport on loopback, beside Arrow Flight, gRPC doing no work, and NumPy.

    benchmark.py build/bin
    benchmark.py build/bin large streams --sweep connections=4,8,16

A ratio of 1 or more meets its target. Draws are float32 normals into the caller's array.
"""

import argparse
import contextlib
import functools
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from flight_peer import time_flight

MEGA = 1e6
LATENCY_ROUNDS = 5
ON_A_STREAM = ["--mix=stream", "--streams=1"]


@dataclass(frozen=True)
class Figures:
    """What one run of `variate bench` measured."""

    connections: int
    gigabytes: float
    requests: float
    p50: float
    p99: float
    per_launch: float
    per_commit: float


def show(
    work: str, connections: int, measured: str, beside: str = "", ratio: float | None = None
) -> None:
    """Print one row of the table."""
    verdict = "" if ratio is None else f"{ratio:5.2f}"
    print(f"{work:42} {connections:4}  {measured:>14}  {verdict:5}  {beside}".rstrip(), flush=True)


def timed(work: Callable[[], object], output: Path) -> float:
    """Return the least seconds of three runs that each create `output`."""
    seconds = []
    for _ in range(3):
        output.unlink(missing_ok=True)
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def disk_sync_microseconds(folder: Path, pause: float) -> float:
    """Return the median time to overwrite a page and sync it, after `pause` seconds of rest.

    A lone caller's syncs are a round trip apart, and a disk that has rested answers later.
    """
    seconds = []
    with (folder / "sync").open("wb", buffering=0) as file:
        for _ in range(201):
            if pause:
                time.sleep(pause)
            start = time.perf_counter()
            os.pwrite(file.fileno(), bytes(4096), 0)
            os.fdatasync(file.fileno())
            seconds.append(time.perf_counter() - start)
    return statistics.median(seconds) * MEGA


class Rig:
    """The servers under one setting of the tunables, and the rows that are timed on them."""

    def __init__(self, options: argparse.Namespace, tuning: dict[str, str]) -> None:
        self.options = options
        self.stack = contextlib.ExitStack()
        self.folder = Path(
            self.stack.enter_context(tempfile.TemporaryDirectory(dir=options.scratch))
        )
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("VARIATE_")}
        self.server_flags = ["--backend", options.backend, "--metrics-listen", "off"]
        self.client_flags: dict[str, str] = {}
        for name, value in tuning.items():
            if name.startswith("env:"):
                self.environment[name.removeprefix("env:")] = value
            elif name.startswith("server:"):
                self.server_flags += [f"--{name.removeprefix('server:')}", value]
            else:
                self.client_flags[name] = value

    def start(self, program: str, *arguments: str) -> subprocess.Popen[str]:
        """Start a program that lives as long as the rig. Its errors go to a log."""
        log = self.stack.enter_context((self.folder / "log").open("a"))
        process = subprocess.Popen(
            [self.options.binaries / program, *arguments],
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env=self.environment,
        )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def listen(self, program: str, *arguments: str) -> str:
        """Start a server and return its address."""
        for line in self.start(program, *arguments).stdout or ():
            if line.startswith("listening on "):
                return line.split()[2]
        sys.exit(f"{program} did not start:\n{(self.folder / 'log').read_text()}")

    def serve(self, name: str, *flags: str, listen: str = "127.0.0.1:0") -> str:
        """Start a Variate server on the state folder `name`."""
        state = ["--state", str(self.folder / name), "--listen", listen]
        return self.listen("variate-server", *state, *self.server_flags, *flags)

    def run(self, program: str, *arguments: str) -> str:
        """Run a program to its end and return its output."""
        command = [self.options.binaries / program, *arguments]
        result = subprocess.run(
            command, capture_output=True, text=True, env=self.environment, check=False
        )
        if result.returncode != 0:
            sys.exit(f"{program} {' '.join(arguments)} failed:\n{result.stderr}")
        return result.stdout

    def variate(self, server: str, *arguments: str, **defaults: object) -> dict[str, Any]:
        """Run a command. The sweep's tunables override `defaults`."""
        named = {k.replace("_", "-"): v for k, v in defaults.items()} | self.client_flags
        flags = [f"--{name}={value}" for name, value in named.items()]
        return dict(
            json.loads(self.run("variate", *arguments, *flags, "--server", server, "--json"))
        )

    def bench(self, server: str, *flags: str, connections: int = 8, **load: float) -> Figures:
        """Run `variate bench`. Each load here keeps all of its connections busy."""
        fixed = {"dtype": "float32", "seconds": self.options.seconds, "connections": connections}
        report = self.variate(server, "bench", *flags, **(fixed | load))
        return Figures(
            int(self.client_flags.get("connections", connections)) * int(load.get("clients", 1)),
            report["gigabytes_per_second"],
            report["requests_per_second"],
            report["latency_microseconds"]["p50"],
            report["latency_microseconds"]["p99"],
            report["batches"]["requests_per_launch"],
            report["batches"]["requests_per_commit"],
        )

    def large_draw(self, work: str, server: str, *flags: str, **load: int) -> Figures:
        """Time and show one caller's large draws, where there is no target."""
        ours = self.bench(server, *flags, callers=1, count=self.options.count, **load)
        show(work, ours.connections, f"{ours.gigabytes:.2f} GB/s")
        return ours

    def lone_caller(self, server: str, *flags: str, **load: float) -> Figures:
        """Time one small draw after another."""
        return self.bench(server, *flags, connections=1, callers=1, **load)

    @functools.cached_property
    def server(self) -> str:
        """The address of a server with default options."""
        return self.serve("plain")

    @functools.cached_property
    def null(self) -> str:
        """The address of the server that does no work."""
        return self.listen("variate-null-server")

    def row_large(self) -> None:
        count = self.options.count
        peer = time_flight(1, count, self.options.seconds)
        ours = self.bench(self.server, callers=1, count=count)
        beside = f"2 x Flight {peer:.2f} GB/s on 1 connection"
        rate = f"{ours.gigabytes:.2f} GB/s"
        show("one large draw", ours.connections, rate, beside, ours.gigabytes / (2 * peer))
        self.large_draw("  gRPC doing no work", self.null)

    def row_single(self) -> None:
        self.large_draw("one large draw", self.server, connections=1)

    def row_eight(self) -> None:
        count = self.options.count // 4
        peer = time_flight(8, count, self.options.seconds)
        ours = self.bench(self.server, connections=2, clients=8, callers=1, count=count)
        beside = f"Flight {peer:.2f} GB/s on 8 connections"
        rate = f"{ours.gigabytes:.2f} GB/s"
        show("eight clients", ours.connections, rate, beside, ours.gigabytes / peer)

    def row_calls(self) -> None:
        peer = self.bench(self.null, "--no-merge", callers=64).requests
        beside = f"80% of gRPC doing no work, one a call: {peer:,.0f}/s"
        for work, flags in (("one a call", ["--no-merge"]), ("merged", [])):
            ours = self.bench(self.server, *flags, callers=64)
            rate, ratio = f"{ours.requests:,.0f}/s", ours.requests / (0.8 * peer)
            show(f"256 samples, 64 callers, {work}", ours.connections, rate, beside, ratio)

    def row_streams(self) -> None:
        load = {"streams": 1000, "callers": 8, "in_flight": self.options.in_flight}
        unbatched = self.serve("unbatched", "--max-launch-requests", "1")
        for work, server in (
            ("256 samples on 1000 streams", self.server),
            ("  unbatched", unbatched),
        ):
            ours = self.bench(server, "--mix=stream", **load)
            beside = f"{ours.per_launch:.0f} a launch, {ours.per_commit:.0f} a commit"
            if server == unbatched:
                show(work, ours.connections, f"{ours.requests:,.0f}/s", beside)
            else:
                beside = f"1,000,000/s; {beside}"
                show(
                    work, ours.connections, f"{ours.requests:,.0f}/s", beside, ours.requests / MEGA
                )

    def row_latency(self) -> None:
        # A virtual machine's wake-ups drift by more than the margin, so the loads take turns.
        loads = {
            "null call": (self.null, "--no-merge"),
            "call": (self.server, "--no-merge"),
            "null open": (self.null,),
            "open": (self.server,),
            "stream": (self.server, *ON_A_STREAM),
        }
        seconds = 2 * self.options.seconds / LATENCY_ROUNDS
        rounds = [
            {name: self.lone_caller(*load, seconds=seconds).p50 for name, load in loads.items()}
            for _ in range(LATENCY_ROUNDS)
        ]
        p50 = {name: statistics.median(each[name] for each in rounds) for name in loads}
        for work, name in (("one a call", "call"), ("on an open call", "open")):
            ours, peer = p50[name], p50[f"null {name}"]
            beside = f"50 us + gRPC doing no work {peer:.0f} us"
            show(f"latency, {work}", 1, f"{ours:.0f} us", beside, (peer + 50) / ours)
        ours, peer = p50["stream"], p50["null open"]
        sync, unpaced = (disk_sync_microseconds(self.folder, pause) for pause in (peer / MEGA, 0))
        beside = f"the same + one disk sync {sync:.0f} us ({unpaced:.0f} us back to back)"
        show("latency, on a stream", 1, f"{ours:.0f} us", beside, (peer + 50 + sync) / ours)

    def row_p99(self) -> None:
        # The server makes a lone draw of up to 2048 samples on the CPU.
        kinds = {"seeded": [], "on a stream": ON_A_STREAM, "4096 samples": ["--count=4096"]}
        idle = {kind: self.lone_caller(self.server, *flags).p99 for kind, flags in kinds.items()}
        reductions = ["--mix=reduce", "--count=1e12", "--callers=1", "--seconds=600"]
        neighbour = self.start(
            "variate", "bench", *reductions, "--dtype=float32", f"--server={self.server}"
        )
        while neighbour.poll() is None and '"reduce"' not in self.run(
            "variate", "jobs", "list", "--json", f"--server={self.server}"
        ):
            time.sleep(0.01)
        busy = {kind: self.lone_caller(self.server, *flags).p99 for kind, flags in kinds.items()}
        if neighbour.poll() is not None:
            sys.exit(f"the reduction ended early:\n{(self.folder / 'log').read_text()}")
        neighbour.kill()
        for kind, ours in busy.items():
            beside, ratio = f"2 ms + idle {idle[kind]:.0f} us", (idle[kind] + 2000) / ours
            show(f"p99 beside a 10^12 reduction, {kind}", 1, f"{ours:.0f} us", beside, ratio)

    def row_tls(self) -> None:
        state = self.folder / "tls"
        self.run("variate-server", "init", "--state", str(state))
        access = [f"--tls-ca={state}/tls/cert.pem", f"--token-file={state}/client.token"]
        server = self.serve("tls")
        self.large_draw("one large draw, TLS and a token", server, *access)
        show("  latency", 1, f"{self.lone_caller(server, *access).p50:.0f} us")

    def row_unix(self) -> None:
        server = self.serve("unix", listen=f"unix:{self.folder}/socket")
        self.large_draw("one large draw, unix socket", server)
        show("  latency", 1, f"{self.lone_caller(server).p50:.0f} us")

    def row_delay(self) -> None:
        port = self.server.rpartition(":")[2]
        delayed = self.listen("variate-delay-relay", port, "1000")
        self.large_draw("one large draw, 1 ms each way", delayed)
        self.large_draw(
            "  the same relay with no delay", self.listen("variate-delay-relay", port, "0")
        )

    def row_files(self) -> None:
        draw = functools.partial(self.variate, self.server, "sample", "normal", seed=1)
        source = self.folder / "values.npy"
        for name, count, save in (
            ("save", self.options.count, np.save),
            ("savetxt", self.options.count // 256, np.savetxt),
        ):
            draw(count=count, output=source)
            values = np.load(source)
            source.unlink()
            output = self.folder / ("x.npy" if save is np.save else "x.txt")
            peer = timed(functools.partial(save, output, values), output)
            ours = timed(functools.partial(draw, count=count, output=output), output)
            output.unlink()
            pieces = -(-values.nbytes // int(self.client_flags.get("piece-bytes", 2 << 20)))
            connections = min(pieces, int(self.client_flags.get("connections", 8)))
            work = f"{count:,} float64 to {output.suffix}, whole run"
            show(
                work, connections, f"{ours:.3f} s", f"numpy.{name} alone {peer:.3f} s", peer / ours
            )

    def row_redirect(self) -> None:
        output = self.folder / "x.npy"
        draw = f"sample normal --count {self.options.count} --format npy --server {self.server}"
        shell = ["-c", f'"$0" {draw} > "$1"', str(self.options.binaries / "variate"), str(output)]
        seconds = timed(functools.partial(self.run, "/bin/sh", *shell), output)
        output.unlink()
        show("the .npy on standard output, in order", 8, f"{seconds:.3f} s")


ROWS = [name.removeprefix("row_") for name in vars(Rig) if name.startswith("row_")]


def tunings(sweeps: list[str]) -> Iterator[dict[str, str]]:
    """Yield each combination of the values in sweeps such as "connections=4,8"."""
    axes = {name: values.split(",") for name, _, values in (s.partition("=") for s in sweeps)}
    for values in itertools.product(*axes.values()):
        yield dict(zip(axes, values, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binaries", type=Path, help="the folder of the built programs")
    parser.add_argument("rows", nargs="*", help=f"of {', '.join(ROWS)}; default: all")
    parser.add_argument("--backend", default="auto", choices=["auto", "cuda", "cpu"])
    parser.add_argument("--seconds", type=float, default=1.0, help="of each measurement")
    parser.add_argument("--count", type=int, default=1 << 27, help="the values of a large draw")
    parser.add_argument("--in-flight", type=int, default=4000, help="for each caller on streams")
    parser.add_argument("--scratch", type=Path, help="a folder on the disk to measure")
    parser.add_argument(
        "--sweep",
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="repeat the rows for each value of an option of `variate` (connections, piece-bytes), "
        "of the server (server:OPTION), or of the environment (env:VARIABLE)",
    )
    options = parser.parse_intermixed_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no row is named {', '.join(sorted(unknown))}")
    options.binaries = options.binaries.resolve()

    start = time.perf_counter()
    for tuning in tunings(options.sweep):
        rig = Rig(options, tuning)
        with rig.stack:
            info = json.loads(rig.run("variate", "info", "--json", f"--server={rig.server}"))
            settings = "".join(f", {name}={value}" for name, value in tuning.items())
            print(f"== {info['device']['name']}, {os.cpu_count()} cores{settings}")
            print(f"{'work':42} conn  {'measured':>14}  ratio  target")
            for row in options.rows or ROWS:
                getattr(rig, f"row_{row}")()
    print(f"took {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()

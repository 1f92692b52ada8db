#!/usr/bin/env python3
"""Time Variate's transport on loopback, beside Arrow Flight, gRPC doing no work, and NumPy.

    benchmark.py build/bin
    benchmark.py build/bin large streams --sweep connections=4,8,16

Draws are float32 normals into the caller's array.
"""

import argparse
import functools
import itertools
import json
import os
import random
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from flight_peer import time_flight
from rig import Figures, Rig, add_rig_options, begin_table, show

MEGA = 1e6
LATENCY_ROUNDS = 48
RATE_ROUNDS = 6
ON_A_STREAM = ["--mix=stream", "--streams=1"]


def timed(work: Callable[[], object], output: Path) -> float:
    """Return the least seconds of three runs that each create `output`."""
    seconds = []
    for _ in range(3):
        output.unlink(missing_ok=True)
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def in_turns(
    loads: dict[str, tuple[str, ...]], rounds: int, measure: Callable[..., float]
) -> dict[str, float]:
    """Return each load's median over rounds that take them in changing order.

    A virtual machine's wake-ups drift by more than the margins, also from process to process.
    """
    order = random.Random(1)
    figures: dict[str, list[float]] = {name: [] for name in loads}
    for _ in range(rounds):
        for name in order.sample(list(loads), len(loads)):
            figures[name].append(measure(*loads[name]))
    return {name: statistics.median(each) for name, each in figures.items()}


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


class Rows(Rig):
    """The rows of the table."""

    def large_draw(self, work: str, server: str, *flags: str, **load: int) -> Figures:
        """Time and show one caller's large draws, where there is no target."""
        ours = self.bench(server, *flags, callers=1, count=self.options.count, **load)
        show(work, ours.connections, f"{ours.gigabytes:.2f} GB/s")
        return ours

    def lone_caller(self, server: str, *flags: str, **load: float) -> Figures:
        """Time one small draw after another."""
        return self.bench(server, *flags, connections=1, callers=1, **load)

    def connections_for(self, size: int) -> int:
        """Return over how many connections the client spreads `size` bytes, in place."""
        quarters = 4 * size // int(self.client_flags.get("piece-bytes", 2 << 20))
        return 1 if quarters < 3 else min(quarters, int(self.client_flags.get("connections", 8)))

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
        self.large_draw("one large draw, gRPC doing no work", self.null)

    def row_single(self) -> None:
        self.large_draw("one large draw", self.server, connections=1)

    def row_sizes(self) -> None:
        for count in (10**3, 10**4, 10**5, 10**6):
            load = {"callers": 1, "count": count, "seconds": self.options.seconds / 4}
            peer = self.bench(self.null, "--no-poll", **load).p50
            ours = self.bench(self.server, **load).p50
            beside = f"gRPC doing no work {peer:.0f} us"
            show(
                f"one draw of {count:,}", self.connections_for(4 * count), f"{ours:.0f} us", beside
            )

    def row_eight(self) -> None:
        count = self.options.count // 4
        peer = time_flight(8, count, self.options.seconds)
        server = self.serve("eight", "--metrics-listen", "127.0.0.1:0")
        samples = functools.partial(self.metric, "variate_samples_total")
        connections = int(self.client_flags.get("connections", 2))
        # As with Flight, each client is a process. The server counts while all of them are busy.
        load = [f"--count={count}", "--dtype=float32", "--callers=1", "--seconds=600"]
        flags = [*load, f"--connections={connections}", f"--server={server}"]
        clients = [self.start("variate", "bench", *flags) for _ in range(8)]
        while samples() < 3 * 8 * count:
            self.expect_running(*clients)
            time.sleep(0.05)
        start, first = time.perf_counter(), samples()
        time.sleep(2 * self.options.seconds)
        ours = 4 * (samples() - first) / (time.perf_counter() - start) / 1e9
        self.expect_running(*clients)
        for client in clients:
            client.kill()
        beside = f"Flight {peer:.2f} GB/s on 8 connections"
        show("eight clients", 8 * connections, f"{ours:.2f} GB/s", beside, ours / peer)

    def row_calls(self) -> None:
        loads = {
            "null": (self.null, "--no-merge"),
            "one a call": (self.server, "--no-merge"),
            "merged": (self.server,),
        }
        many = functools.partial(self.bench, callers=64, seconds=self.options.seconds / 2)
        rates = in_turns(loads, RATE_ROUNDS, lambda *load: many(*load).requests)
        peer = rates.pop("null")
        beside = f"80% of gRPC doing no work, one a call: {peer:,.0f}/s"
        connections = int(self.client_flags.get("connections", 8))
        for work, ours in rates.items():
            rate, ratio = f"{ours:,.0f}/s", ours / (0.8 * peer)
            show(f"256 samples, 64 callers, {work}", connections, rate, beside, ratio)

    def row_streams(self) -> None:
        load = {"streams": 1000, "callers": 8, "in_flight": self.options.in_flight}
        unbatched = self.serve("unbatched", "--max-launch-requests", "1")
        for work, server in (
            ("256 samples on 1000 streams", self.server),
            ("256 samples on 1000 streams, one a launch", unbatched),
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
        syncing = self.listen("variate-null-server", str(self.folder / "page"))
        # The peer waits as gRPC's own blocking calls do.
        loads = {
            "null call": (self.null, "--no-merge", "--no-poll"),
            "call": (self.server, "--no-merge"),
            "null open": (self.null, "--no-poll"),
            "open": (self.server,),
            "null sync": (syncing, "--no-poll"),
            "stream": (self.server, *ON_A_STREAM),
            "sleeping": (self.server, *ON_A_STREAM, "--no-poll"),
        }
        alone = functools.partial(self.lone_caller, seconds=self.options.seconds / 12)
        p50 = in_turns(loads, LATENCY_ROUNDS, lambda *load: alone(*load).p50)
        for work, name in (("one a call", "call"), ("on an open call", "open")):
            ours, peer = p50[name], p50[f"null {name}"]
            beside = f"50 us + gRPC doing no work {peer:.0f} us"
            show(f"latency, {work}", 1, f"{ours:.0f} us", beside, (peer + 50) / ours)
        ours, peer = p50["stream"], p50["null open"]
        sync, unpaced = (disk_sync_microseconds(self.folder, pause) for pause in (peer / MEGA, 0))
        beside = f"the same + one disk sync {sync:.0f} us ({unpaced:.0f} us back to back)"
        show("latency, on a stream", 1, f"{ours:.0f} us", beside, (peer + 50 + sync) / ours)
        # The parts do not add up: threads that wait for a disk have slept longer, and wake later.
        peer = p50["null sync"]
        beside = f"50 us + gRPC doing nothing but that sync {peer:.0f} us"
        show("the same, with the sync in place", 1, f"{ours:.0f} us", beside, (peer + 50) / ours)
        beside = f"gRPC doing nothing but that sync {peer:.0f} us"
        show("the same, without polling", 1, f"{p50['sleeping']:.0f} us", beside)

    def row_p99(self) -> None:
        # The server makes a lone draw of up to 32,768 normals on the CPU.
        kinds = {"seeded": [], "on a stream": ON_A_STREAM, "40,000 samples": ["--count=40000"]}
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
        self.expect_running(neighbour)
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
        show("latency, TLS and a token", 1, f"{self.lone_caller(server, *access).p50:.0f} us")

    def row_unix(self) -> None:
        server = self.serve("unix", listen=f"unix:{self.folder}/socket")
        self.large_draw("one large draw, unix socket", server)
        show("latency, unix socket", 1, f"{self.lone_caller(server).p50:.0f} us")

    def row_delay(self) -> None:
        port = self.server.rpartition(":")[2]
        delayed = self.listen("variate-delay-relay", port, "1000")
        self.large_draw("one large draw, 1 ms each way", delayed)
        self.large_draw(
            "one large draw, that relay with no delay",
            self.listen("variate-delay-relay", port, "0"),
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
            connections = self.connections_for(values.nbytes)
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


ROWS = [name.removeprefix("row_") for name in vars(Rows) if name.startswith("row_")]


def tunings(sweeps: list[str]) -> Iterator[dict[str, str]]:
    """Yield each combination of the values in sweeps such as "connections=4,8"."""
    axes = {name: values.split(",") for name, _, values in (s.partition("=") for s in sweeps)}
    for values in itertools.product(*axes.values()):
        yield dict(zip(axes, values, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_rig_options(parser, seconds=1.0)
    parser.add_argument("rows", nargs="*", help=f"of {', '.join(ROWS)}; default: all")
    parser.add_argument("--count", type=int, default=1 << 27, help="the values of a large draw")
    parser.add_argument("--in-flight", type=int, default=4000, help="for each caller on streams")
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

    for tuning in tunings(options.sweep):
        rig = Rows(options, tuning)
        with rig.stack:
            info = json.loads(rig.run("variate", "info", "--json", f"--server={rig.server}"))
            settings = "".join(f", {name}={value}" for name, value in tuning.items())
            begin_table(f"{info['device']['name']}, {os.cpu_count()} cores{settings}")
            for row in options.rows or ROWS:
                getattr(rig, f"row_{row}")()


if __name__ == "__main__":
    main()

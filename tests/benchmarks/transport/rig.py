"""Starts Variate's programs for the transport benchmarks."""

import argparse
import contextlib
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Any


def begin_table(setting: str) -> None:
    """Print a line about the run, and the head of a Markdown table."""
    print(f"\n{setting}.\n\n| Work | Connections | Variate | Target or peer | Of target |")
    print("|---|--:|--:|---|--:|")


def show(
    work: str, connections: int, measured: str, beside: str = "", ratio: float | None = None
) -> None:
    """Print one row of the table. A ratio of 1 or more meets its target."""
    verdict = "" if ratio is None else f"{math.floor(100 * ratio)}%"
    print(f"| {work} | {connections} | {measured} | {beside} | {verdict} |", flush=True)


def add_rig_options(parser: argparse.ArgumentParser, seconds: float) -> None:
    """Add the options that a `Rig` reads."""
    parser.add_argument(
        "binaries", type=lambda path: Path(path).resolve(), help="the folder of the built programs"
    )
    parser.add_argument("--backend", default="auto", choices=["auto", "cuda", "cpu"])
    parser.add_argument("--seconds", type=float, default=seconds, help="of each measurement")
    parser.add_argument("--scratch", type=Path, help="a folder on the disk to measure")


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


class Rig:
    """The programs under one setting of the tunables. They end when `stack` closes."""

    def __init__(self, options: argparse.Namespace, tuning: dict[str, str]) -> None:
        self.options = options
        self.stack = contextlib.ExitStack()
        self.folder = Path(
            self.stack.enter_context(tempfile.TemporaryDirectory(dir=options.scratch))
        )
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("VARIATE_")}
        self.server_flags = ["--backend", options.backend]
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

    def expect_running(self, *processes: subprocess.Popen[str]) -> None:
        """End the benchmark if one of these loads has ended."""
        if any(process.poll() is not None for process in processes):
            sys.exit(f"a load ended early:\n{(self.folder / 'log').read_text()}")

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

    def metric(self, name: str) -> float:
        """Return a metric of the last server that was started with `--metrics-listen`."""
        port = re.findall(r'"metrics_port":([1-9]\d*)', (self.folder / "log").read_text())[-1]
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{port}/metrics") as page:
            return float(re.findall(rf"\n{name} (\S+)", page.read().decode())[0])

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
            int(self.client_flags.get("connections", connections)),
            report["gigabytes_per_second"],
            report["requests_per_second"],
            report["latency_microseconds"]["p50"],
            report["latency_microseconds"]["p99"],
            report["batches"]["requests_per_launch"],
            report["batches"]["requests_per_commit"],
        )

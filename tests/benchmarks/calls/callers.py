"""Runs a case through the command line, the C++ client and the Python package."""

import functools
import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import variate
from calls.cases import Case, data_of
from transport.rig import Rig

# Makes so many calls, and returns their seconds.
Timer = Callable[[int], float]

# As in client_timer.cc.
STREAM = "benchmark"
CHAINS = 96

_NOT_CONVERGED = 4
_STATISTICS = {"moments": ["--stat=mean,variance"], "median": ["--quantile=0.5"]}


def _assignments(numbers: dict[str, Any]) -> list[str]:
    return [
        f"{name}={np.ravel(value).tolist() if np.ndim(value) else value}".replace(" ", "")
        for name, value in numbers.items()
    ]


class Callers:
    """The three ways to one server."""

    def __init__(self, rig: Rig, server: str) -> None:
        self._rig = rig
        self._output = rig.folder / "values.npy"
        self._environment = rig.environment | {"VARIATE_SERVER": server}
        self._client = rig.stack.enter_context(variate.connect(server))
        self._stream = self._client.create_stream(STREAM, seed=1)
        self._cpp = rig.stack.enter_context(
            subprocess.Popen(
                [rig.options.binaries / "variate-client-timer"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=self._environment,
            )
        )
        self.cpp_connect_seconds = self._answer()

    def _answer(self) -> float:
        assert self._cpp.stdout
        return float(self._cpp.stdout.readline() or sys.exit("variate-client-timer failed"))

    def _source(self, case: Case) -> str:
        if not case.is_text:
            return case.source
        path = self._rig.folder / f"{case.dtype}-{case.source}"
        path.write_text(case.text())
        return str(path)

    def start_command(self, case: Case, size: int) -> subprocess.Popen[bytes]:
        """Start `variate` on a case. Values go to a .npy file."""
        source, output = self._source(case), self._output
        words = [f"--stream={STREAM}" if case.job == "stream" else "--seed=1"]
        if case.job == "mcmc":
            data, table = data_of(size), self._rig.folder / "data.csv"
            columns = np.column_stack(list(data.values()))
            np.savetxt(table, columns, delimiter=",", header=",".join(data), comments="")
            words = ["mcmc", source, f"--data={table}", f"--chains={CHAINS}", *words]
        else:
            words += [f"--program={source}"] if case.is_text else [source]
            words += [*_assignments(case.parameters), f"--dtype={case.dtype}"]
            words += [
                f"--count={case.count(size)}",
                *_STATISTICS.get(case.job, ["-o", str(output)]),
            ]
            words.insert(0, "reduce" if case.job in _STATISTICS else "sample")
        return subprocess.Popen(
            [self._rig.options.binaries / "variate", *words],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=self._environment,
        )

    def finish(self, command: subprocess.Popen[bytes]) -> float:
        """Wait for a command, and return the time at which it ended. Then remove its file."""
        errors = command.communicate()[1]
        end = time.perf_counter()
        if command.returncode not in (0, _NOT_CONVERGED):
            sys.exit(f"{command.args!r} failed:\n{errors.decode()}")
        self._output.unlink(missing_ok=True)
        return end

    def command(self, case: Case, size: int) -> Timer:
        """Time whole commands."""

        def once() -> float:
            start = time.perf_counter()
            return self.finish(self.start_command(case, size)) - start

        return lambda calls: sum(once() for _ in range(calls))

    def cpp(self, case: Case, size: int) -> Timer:
        """Time calls that draw into an array which the caller has."""
        numbers = data_of(size) if case.job == "mcmc" else case.parameters
        rest = [case.count(size), case.dtype, self._source(case), *_assignments(numbers)]

        def timer(calls: int) -> float:
            print(case.job, calls, *rest, sep="\t", file=self._cpp.stdin, flush=True)
            return self._answer()

        return timer

    def python(self, case: Case, size: int) -> Timer:
        """Time calls that return a new array, by NumPy's method where that has the dtype."""
        return timeit.Timer(self._python_call(case, size)).timeit

    def _python_call(self, case: Case, size: int) -> Callable[[], object]:
        count = case.count(size)
        rng = self._stream if case.job == "stream" else self._client.generator(1)
        if case.job == "mcmc":
            model = variate.Model(case.text(), data_of(count))
            return lambda: self._client.generator(1).sample_posterior(model, chains=CHAINS)
        source = (
            variate.Program(case.text())
            if case.is_text
            else variate.Distribution(case.source, dtype=case.dtype, **case.parameters)
        )
        if case.job == "moments":
            return lambda: rng.reduce(source, count, ["mean", "variance"])
        if case.job == "median":
            return lambda: rng.reduce(source, count, "quantile", q=0.5)
        if case.is_text or case.dtype.endswith("32") or case.source == "permutation":
            return lambda: rng.draw(source, count)
        return functools.partial(
            getattr(rng, case.source), **case.parameters, size=case.shape(size)
        )

    def script(self, code: str) -> float:
        """Return the seconds of a whole Python process."""
        command = [sys.executable, "-c", code]
        run = functools.partial(subprocess.run, command, env=self._environment, check=True)
        return timeit.timeit(run, number=1)


def resident_bytes(process: int) -> int:
    """Return the memory that a process holds now."""
    pages = Path(f"/proc/{process}/statm").read_text().split()[1]
    return int(pages) * os.sysconf("SC_PAGE_SIZE")

"""Times `variate mcmc` beside NumPyro's NUTS and an HMC written in JAX for the regression.

It needs a running server, `variate` on the PATH, JAX and NumPyro, and prints Markdown. All sides
compile at once, and are then timed one at a time.
"""

import argparse
import json
import math
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

MODELS = {
    "regression": "client/examples/robust_regression.vc",
    "eight_schools": "client/examples/eight_schools.vc",
    **{
        name: f"tests/mcmc/models/{name}.vc"
        for name in ("arK", "kidiq", "low_dim_gauss_mix", "sblrc", "gaussian")
    },
}
COLD_SECONDS = 1.5
PROPOSALS = 3000e6


@dataclass(frozen=True)
class Model:
    name: str
    text: str
    data: Path | None

    def edited(self, old: str, new: str) -> "Model":
        return Model(self.name, self.text.replace(old, new), self.data)

    def in_each_type(self) -> dict[str, "Model"]:
        return {"double": self, "float": self.edited("double", "float")}

    @property
    def is_wide(self) -> bool:
        """It has 100 unknowns, and so gets fewer chains."""
        return self.name == "gaussian"

    def run(self, options: str = "") -> dict[str, Any]:
        with tempfile.NamedTemporaryFile("w", suffix=".vc") as file:
            print(self.text, file=file, flush=True)
            command = ["variate", "mcmc", file.name, "--json", "--seed", "1", *options.split()]
            command += ["--data", str(self.data)] if self.data else []
            start = time.perf_counter()
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            seconds = time.perf_counter() - start
        if not done.stdout:
            sys.exit(done.stderr)
        return {**json.loads(done.stdout), "seconds": seconds}

    def rate(self, of: str, options: str) -> float:
        """Zero unless the run converges."""
        run = self.run(options)
        for problem in run["problems"]:
            print(f"{self.name} {options}: {problem}", file=sys.stderr)
        return float(run[of] / run["sampling_seconds"]) if run["converged"] else 0


def load(name: str, root: Path, folder: Path) -> Model:
    data = {"regression": folder / "robust_regression/people.csv", "gaussian": None}.get(
        name, folder / "posteriors" / name / "data.json"
    )
    return Model(name, (root / MODELS[name]).read_text(), data)


def serve_peer(name: str, path: Path | None, chains: int, pipe: Connection) -> None:
    """Warms up, says so, and on a word gives its rate: the better of two runs."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import peers  # JAX must start in this process.

    run = peers.prepare(name, path, chains)
    run()
    pipe.send(None)
    pipe.recv()
    rates = []
    for _ in range(2):
        start = time.perf_counter()
        draws = run()
        seconds = time.perf_counter() - start
        rates.append(peers.effective_samples(draws) / seconds)
    pipe.send(max(rates))


def start_peer(name: str, model: Model, chains: int) -> Connection:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    context.Process(target=serve_peer, args=(name, model.data, chains, theirs), daemon=True).start()
    theirs.close()
    return ours


def rate_of(peer: Connection) -> float:
    peer.send(None)
    return float(peer.recv())


def row(name: str, rate: float, target: float, peer: str = "") -> str:
    return (
        f"| {name} | {rate / 1e6:.4g} M/s | {peer} | {target / 1e6:.4g} M/s | {rate / target:.0%} |"
    )


def rows(models: list[Model], chains: int, peer_chains: int) -> Iterator[str]:
    regression = models[0]
    types = regression.in_each_type()
    # A bound that no cache has seen makes both kernels new.
    cold = regression.edited("1000", f"{1000 + random.random()}").run()
    seconds = cold["seconds"] if cold["converged"] else math.inf
    yield (
        f"| Regression, from new text to a converged answer | {seconds:.2f} s | |"
        f" {COLD_SECONDS} s | {COLD_SECONDS / seconds:.0%} |"
    )

    hmc = start_peer("jax", regression, chains)
    nuts = [
        start_peer(each.name, each, peer_chains // (8 if each.is_wide else 1)) for each in models
    ]
    brief = "--chains 512 --draws 8"
    with ThreadPoolExecutor() as pool:
        compiling = [
            pool.submit(each.run, brief)
            for model in models
            for each in model.in_each_type().values()
        ]
        compiling += [
            pool.submit(each.run, brief + " --sampler ensemble") for each in types.values()
        ]
        for each in compiling:
            each.result()
    for peer in [hmc, *nuts]:
        peer.recv()

    of_hmc = rate_of(hmc)
    for name, model in types.items():
        rate = model.rate("effective_samples", f"--chains {chains}")
        yield row(f"Regression in {name}", rate, 2 * of_hmc, f"JAX HMC {of_hmc / 1e6:.4g} M/s")
    for name, model in types.items():
        rate = model.rate("proposals", f"--chains {chains} --sampler ensemble")
        yield row(f"Ensemble proposals in {name}", rate, PROPOSALS)
    for model, peer in zip(models, nuts, strict=True):
        of_nuts = rate_of(peer)
        options = f"--chains {chains // (32 if model.is_wide else 1)}"
        for name, typed in model.in_each_type().items():
            rate = typed.rate("effective_samples", options)
            yield row(
                f"`{model.name}` in {name}", rate, 10 * of_nuts, f"NumPyro {of_nuts / 1e6:.3g} M/s"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--models", nargs="*", default=list(MODELS)[1:], help="beside the regression"
    )
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--root", type=Path, default=Path())
    parser.add_argument("--chains", type=int, default=270336, help="for Variate and the JAX HMC")
    parser.add_argument("--peer-chains", type=int, default=32768, help="for NumPyro")
    arguments = parser.parse_args()
    models = [
        load(name, arguments.root, arguments.data) for name in ["regression", *arguments.models]
    ]
    print(
        "Rates are effective samples of the worst unknown after the warm-up, unless they are"
        f" proposals. Variate and the JAX HMC run {arguments.chains} chains, and NumPyro"
        f" {arguments.peer_chains}; `gaussian` has a 32nd and an 8th. The peers work in float32."
        "\n\n| Work | Variate | Peer | Target | Of target |\n|---|--:|---|--:|--:|"
    )
    for line in rows(models, arguments.chains, arguments.peer_chains):
        print(line, flush=True)


if __name__ == "__main__":
    main()

"""Times `variate mcmc` beside NumPyro's NUTS and an HMC written in JAX for the regression.

Usage: benchmark.py [--data FOLDER] [--root FOLDER] [MODEL...], with a server running, `variate` on
the PATH, and JAX and NumPyro installed. A rate is the effective samples a second of the worst
unknown, after the warm-up. The peers compile side by side, and are then timed one at a time.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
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


def data_of(name: str, folder: Path) -> Path | None:
    if name == "regression":
        return folder / "robust_regression/people.csv"
    return None if name == "gaussian" else folder / "posteriors" / name / "data.json"


def variate(model: Path, data: Path | None, options: str = "") -> dict[str, Any]:
    command = ["variate", "mcmc", str(model), "--json", "--seed", "1", *options.split()]
    start = time.perf_counter()
    done = subprocess.run(
        command + (["--data", str(data)] if data else []), stdout=subprocess.PIPE, check=False
    )
    return {**json.loads(done.stdout), "seconds": time.perf_counter() - start}


def serve_peer(name: str, path: Path | None, chains: int, pipe: Connection) -> None:
    """Warms up, says how long that took, and on a word times one more run."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import peers  # JAX must start in this process.

    start = time.perf_counter()
    run: Callable[[], Any] = peers.prepare(name, path, chains)
    run()
    pipe.send(time.perf_counter() - start)
    pipe.recv()
    start = time.perf_counter()
    draws = run()
    seconds = time.perf_counter() - start
    pipe.send(peers.effective_samples(draws) / seconds)


def report(label: str, run: dict[str, Any]) -> None:
    seconds = run["sampling_seconds"]
    print(
        f"{label:34} {run['effective_samples'] / seconds / 1e6:9.2f} M effective/s"
        f" {run['proposals'] / seconds / 1e6:9.1f} M proposals/s {run['seconds']:6.2f} s in all"
        f" {run['leapfrog_steps']:3} leaps {'' if run['converged'] else 'NOT CONVERGED'}"
    )


def time_variate(name: str, model: Path, data: Path | None) -> None:
    report(f"{name}, defaults", variate(model, data))
    chains = 32768 if name == "gaussian" else 131072
    report(f"{name}, {chains} chains", variate(model, data, f"--chains {chains} --draws 512"))
    if name != "regression":
        return
    with tempfile.TemporaryDirectory() as folder:
        narrow = Path(folder) / "float.vc"
        narrow.write_text(model.read_text().replace("double", "float"))
        for label, text in (("double", model), ("float", narrow)):
            many = "--chains 262144 --draws 512"
            report(f"{name}, {label}, 262144 chains", variate(text, data, many))
            report(
                f"{name}, {label}, ensemble",
                variate(text, data, many + " --sampler ensemble --thin 16"),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--root", type=Path, default=Path())
    parser.add_argument("--peer-chains", type=int, default=32768, help="0 leaves the peers out")
    arguments = parser.parse_args()
    for name in arguments.models:
        time_variate(name, arguments.root / MODELS[name], data_of(name, arguments.data))
    if arguments.peer_chains == 0:
        return

    context = multiprocessing.get_context("spawn")
    pipes = {}
    for name in ["jax"] * ("regression" in arguments.models) + arguments.models:
        pipes[name], theirs = context.Pipe()
        path = data_of("regression" if name == "jax" else name, arguments.data)
        chains = arguments.peer_chains * 8 // {"jax": 1, "gaussian": 64}.get(name, 8)
        context.Process(target=serve_peer, args=(name, path, chains, theirs), daemon=True).start()
        theirs.close()
    first_answers = {name: pipe.recv() for name, pipe in pipes.items()}
    for name, pipe in pipes.items():
        pipe.send(None)
        label = "regression, JAX HMC" if name == "jax" else f"{name}, NumPyro"
        print(
            f"{label:34} {pipe.recv() / 1e6:9.2f} M effective/s {first_answers[name]:6.1f} s to start"
        )


if __name__ == "__main__":
    main()

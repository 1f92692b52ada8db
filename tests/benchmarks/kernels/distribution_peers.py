"""Each library's fastest way to draw a row of distributions.txt.

A maker takes the count, the distribution's name, its parameters and the dtype. It returns a call
that draws and waits, or None if the library has no such draw. Where a library's integers have
another width, it is timed in its own, narrowest one.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Call = Callable[[], object]
Parameters = dict[str, Any]
Maker = Callable[[int, str, Parameters, str], Call | None]

WHOLE = {"high", "n", "ngood", "nbad", "nsample"}


def rows() -> dict[str, tuple[str, Parameters, str]]:
    """Each row's name, parameters and dtype, by the name of its work."""
    found = {}
    for line in Path(__file__).with_name("distributions.txt").read_text().splitlines()[1:]:
        name, *words = line.split()
        pairs = [word for word in words if "=" in word]
        parameters = {
            key: int(value) if key in WHOLE else float(value)
            for key, value in (pair.split("=") for pair in pairs)
        }
        for dtype in words[len(pairs) :]:
            found[" ".join([name, *pairs, dtype])] = name, parameters, dtype
    return found


def numpy_call(count: int, name: str, parameters: Parameters, dtype: str) -> Call | None:
    rng = np.random.default_rng(1)
    in_place = {"uniform": "random", "normal": "standard_normal", "gamma": "standard_gamma"}
    if method := (in_place | {"exponential": "standard_exponential"}).get(name):
        shape = [parameters["shape"]] if name == "gamma" else []
        out = np.empty(count, dtype)
        return lambda: getattr(rng, method)(*shape, dtype=dtype, out=out)
    if name == "integers":
        return lambda: rng.integers(parameters["high"], size=count, dtype=dtype)
    if not hasattr(rng, name):
        return None
    return functools.partial(getattr(rng, name), size=count, **parameters)


def cupy_call(count: int, name: str, parameters: Parameters, dtype: str) -> Call | None:
    import cupy

    method = getattr(cupy.random, "randint" if name == "integers" else name, None)
    if method is None:
        return None
    if name == "exponential":
        parameters = {"scale": 1}
    return lambda: (
        method(*parameters.values(), size=count, dtype=dtype),
        cupy.cuda.runtime.deviceSynchronize(),
    )


def torch_call(count: int, name: str, parameters: Parameters, dtype: str) -> Call | None:
    import torch

    values = list(parameters.values())
    in_place = {"uniform": "uniform_", "normal": "normal_", "lognormal": "log_normal_"}
    in_place |= {"exponential": "exponential_", "integers": "random_", "geometric": "geometric_"}
    in_place |= {"standard_cauchy": "cauchy_", "bernoulli": "bernoulli_"}
    of_tensors: dict[str, Callable[..., object]] = {
        "poisson": torch.poisson,
        "binomial": torch.binomial,
        "gamma": torch._standard_gamma,
        "erlang": torch._standard_gamma,
    }
    if name in in_place:
        out = torch.empty(count, dtype=getattr(torch, dtype), device="cuda")
        draw = functools.partial(getattr(out, in_place[name]), *values)
    elif name in of_tensors:
        real = torch.float64 if dtype == "float64" else torch.float32
        tensors = [torch.tensor(v, dtype=real, device="cuda").expand(count) for v in values]
        draw = functools.partial(of_tensors[name], *tensors)
    else:
        return None
    return lambda: (draw(), torch.cuda.synchronize())


def jax_call(count: int, name: str, parameters: Parameters, dtype: str) -> Call | None:
    import jax
    from jax import random

    p = parameters
    form = {"shape": (count,), "dtype": dtype}
    # JAX's samplers that loop are far behind the other libraries', and slow to compile.
    draws: dict[str, Callable[[jax.Array], jax.Array]] = {
        "bernoulli": lambda key: random.bernoulli(key, np.float32(p["p"]), (count,)).astype(dtype),
        "geometric": lambda key: random.geometric(key, np.float32(p["p"]), **form),
        "gumbel": lambda key: random.gumbel(key, **form),
        "laplace": lambda key: random.laplace(key, **form),
        "logistic": lambda key: random.logistic(key, **form),
        "lognormal": lambda key: random.lognormal(key, **form),
        "pareto": lambda key: random.pareto(key, p["a"], **form),
        "rayleigh": lambda key: random.rayleigh(key, 1, **form),
        "standard_cauchy": lambda key: random.cauchy(key, **form),
        "triangular": lambda key: random.triangular(key, *p.values(), **form),
        "truncated_normal": lambda key: random.truncated_normal(
            key, p["lower"], p["upper"], **form
        ),
        "wald": lambda key: random.wald(key, p["mean"], **form),
        "weibull": lambda key: random.weibull_min(key, 1, p["a"], **form),
    }
    if name not in draws:
        return None
    draw, key = jax.jit(draws[name]), random.key(1)

    def call() -> object:
        with jax.enable_x64(dtype.endswith("64")):
            return draw(key).block_until_ready()

    return call

"""The reference models in NumPyro, and an HMC in JAX that is given the regression's covariance.

Both work in float32. NUTS is warmed up on one chain, whose state all chains start from: that leaves
its rate as it is, and spares minutes.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax.flatten_util import ravel_pytree
from numpyro import factor, sample
from numpyro.infer.hmc import hmc
from numpyro.infer.util import initialize_model

Data = dict[str, Any]
DRAWS = 32


def regression(data: Data) -> None:
    nu = 1 + sample("nu", dist.Exponential(10))
    line = sample("b0", dist.Normal(-100, 100)) + sample("b1", dist.Normal(5, 10)) * data["height"]
    sample(
        "y", dist.StudentT(nu, line, sample("sigma", dist.Uniform(0.001, 1000))), obs=data["weight"]
    )


def eight_schools(data: Data) -> None:
    z = sample("z", dist.Normal(jnp.zeros(8), 1))
    theta = sample("mu", dist.Normal(0, 5)) + sample("tau", dist.HalfCauchy(5)) * z
    sample("y", dist.Normal(theta, data["sigma"]), obs=data["y"])


def linear(y: Any, line: Any, scale_prior: Any) -> None:
    sample("y", dist.Normal(line, sample("sigma", scale_prior)), obs=y)


def ark(data: Data) -> None:
    y = data["y"]
    beta = sample("beta", dist.Normal(jnp.zeros(5), 10))
    line = sample("alpha", dist.Normal(0, 10)) + sum(beta[k] * y[4 - k : -1 - k] for k in range(5))
    linear(y[5:], line, dist.HalfCauchy(2.5))


def kidiq(data: Data) -> None:
    beta = sample("beta", dist.ImproperUniform(dist.constraints.real, (), (2,)))
    linear(data["kid_score"], beta[0] + beta[1] * data["mom_iq"], dist.HalfCauchy(2.5))


def sblrc(data: Data) -> None:
    beta = sample("beta", dist.Normal(jnp.zeros(5), 10))
    linear(data["y"], (data["X"] * beta).sum(1), dist.HalfNormal(10))


def low_dim_gauss_mix(data: Data) -> None:
    mu = sample("mu", dist.ImproperUniform(dist.constraints.ordered_vector, (), (2,)))
    sigma = sample("sigma", dist.HalfNormal(jnp.full(2, 2.0)))
    theta = sample("theta", dist.Beta(5, 5))
    first, second = (dist.Normal(mu[k], sigma[k]).log_prob(data["y"]) for k in range(2))
    mixed = jnp.logaddexp(jnp.log(theta) + first, jnp.log1p(-theta) + second)
    factor("y", mixed.sum() + dist.Normal(0, 2).log_prob(mu).sum())


def gaussian(_: Data) -> None:
    """Given its means and scales, which NUTS does not find in its warm-up."""
    z = sample("z", dist.ImproperUniform(dist.constraints.real, (), (100,)))
    factor("y", -0.5 * z[0] ** 2 - 0.5 * jnp.sum((z[1:] - 0.9 * z[:-1]) ** 2) / 0.19)


def nuts(model: Callable[[Data], None], data: Data, chains: int) -> tuple[Any, Any]:
    """The chains, each in the state that the warm-up left, and their kernel."""
    start, potential, *_ = initialize_model(jax.random.PRNGKey(0), model, model_args=(data,))
    flat, unravel = ravel_pytree(start.z)

    def energy(x: Any) -> Any:
        return potential(unravel(x))

    init, kernel = hmc(energy, algo="NUTS")
    with jax.default_device(jax.devices("cpu")[0]):
        state = init(np.asarray(flat), num_warmup=500, dense_mass=flat.size < 50)
        state = jax.device_get(jax.lax.fori_loop(0, 500, lambda _, each: kernel(each), state))
    keys = jax.random.split(jax.random.PRNGKey(1), chains)
    return jax.vmap(lambda key: state._replace(rng_key=key))(keys), jax.vmap(kernel)


def plain_hmc(data: Data, chains: int) -> tuple[Any, Any]:
    """Two leapfrog steps a proposal, in coordinates that the Laplace approximation whitens."""

    def energy(u: Any) -> Any:
        nu, sigma = 1 + jnp.exp(u[0]), jnp.exp(u[3])
        z = (data["weight"] - u[1] - u[2] * data["height"]) / sigma
        each = jax.lax.lgamma((nu + 1) / 2) - jax.lax.lgamma(nu / 2) - jnp.log(nu) / 2 - u[3]
        prior = u[0] + u[3] - 10 * nu - ((u[1] + 100) / 100) ** 2 / 2 - ((u[2] - 5) / 10) ** 2 / 2
        return (nu + 1) / 2 * jnp.log1p(z * z / nu).sum() - z.size * each - prior

    centre = jnp.array([0.125, -150.4, 4.594, 3.004])
    hessian = np.asarray(jax.jit(jax.hessian(energy))(centre), dtype=np.float64)
    root = jnp.asarray(np.linalg.cholesky(np.linalg.inv(hessian)))
    evaluate = jax.vmap(jax.value_and_grad(lambda z: energy(centre + (root * z).sum(1))))

    def kernel(state: Any) -> Any:
        z, value, slope, key = state
        key, first, second = jax.random.split(key, 3)
        x, force, p = z, slope, jax.random.normal(first, z.shape)
        before = value + (p * p).sum(1) / 2
        for _ in range(2):
            p = p - 0.4 * force
            x = x + 0.8 * p
            reached, force = evaluate(x)
            p = p - 0.4 * force
        moves = jax.random.exponential(second, (chains,)) > reached + (p * p).sum(1) / 2 - before
        rows = moves[:, None]
        return (
            jnp.where(rows, x, z),
            jnp.where(moves, reached, value),
            jnp.where(rows, force, slope),
            key,
        )

    z = jax.random.normal(jax.random.PRNGKey(0), (chains, 4))
    return (z, *jax.jit(evaluate)(z), jax.random.PRNGKey(1)), kernel


def prepare(name: str, path: Path | None, chains: int) -> Callable[[], Any]:
    """A function that takes the chains further, and gives positions by draw, chain and unknown."""
    data: Data = {}
    if path and path.suffix == ".csv":
        _, data["height"], data["weight"] = jnp.asarray(
            np.loadtxt(path, delimiter=",", skiprows=1).T
        )
    elif path:
        data = {
            key: jnp.asarray(value, float) for key, value in json.loads(path.read_text()).items()
        }
    if name == "jax":
        state, kernel = plain_hmc(data, chains)
    else:
        state, kernel = nuts(globals()[name.lower()], data, chains)

    def step(each: Any, _: None) -> Any:
        each = kernel(each)
        return each, each[0] if name == "jax" else each.z

    scan = jax.jit(lambda each: jax.lax.scan(step, each, length=DRAWS))

    def run() -> Any:
        nonlocal state
        state, draws = scan(state)
        return draws.block_until_ready()

    return run


def effective_samples(draws: Any) -> float:
    """Of the worst unknown, from the variance of the chains' means."""
    some = np.asarray(draws[:, :8192], dtype=np.float64)
    return float((some.var((0, 1)) / some.mean(0).var(0)).min() * draws.shape[1])

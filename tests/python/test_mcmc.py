"""Posteriors and densities of a model whose answers are known."""

import numpy as np
import pytest
import variate
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

TEXT = """
// The note is no datum.
input double y[];
param double sigma = 1;
unknown double mu, free[2];
mu ~ normal(0, 10);
free ~ normal(3, 1);
y ~ normal(mu, sigma);
output double twice = 2 * mu;
"""
Y = np.array([1.0, 2.0, 4.0, 5.0])
MODEL = variate.Model(TEXT, {"y": Y, "note": ["a", "b"]}, {"sigma": 2})
VARIANCE = 1 / (len(Y) / 2**2 + 1 / 10**2)
MEAN = VARIANCE * Y.sum() / 2**2
QUICK = {"chains": 32, "draws": 256}


@pytest.fixture(scope="module")
def posterior(client):
    return client.generator(1).sample_posterior(MODEL, **QUICK)


def test_finds_the_posterior(posterior):
    mu = posterior["mu"]
    assert posterior.converged and posterior.diagnostics["sampler"] == "hmc"
    assert list(posterior.marginals) == ["mu", "free[0]", "free[1]", "twice"]
    assert abs(mu.mean - MEAN) < 5 * mu.mcse_mean
    assert abs(mu.sd - VARIANCE**0.5) < 5 * mu.mcse_sd
    assert mu.hdi_low < mu.quantiles[0.5] < mu.hdi_high
    assert_allclose(posterior.correlations[0], [1, 0, 0, 1], atol=0.1)
    assert f"{mu.mean:.5g}" in str(posterior).splitlines()[1]


def test_a_run_on_a_stream_takes_one_offset(client, posterior):
    stream = client.create_stream("chains", seed=1)
    reports = []
    again = stream.sample_posterior(MODEL, **QUICK, progress=lambda *r: reports.append(r))
    assert_array_equal(again.draws["free"], posterior.draws["free"])
    assert (again.address, stream.address.offset) == (posterior.address, 1)
    assert reports[-1] == (1000, 1000)


def test_converts_to_arviz(posterior):
    draws = posterior.to_arviz().posterior
    assert draws["free"].dims[:2] == ("chain", "draw") and draws["free"].shape == (16, 256, 2)
    assert_array_equal(draws["twice"], 2 * draws["mu"])


def test_plots_the_marginals(posterior):
    figure = posterior.plot(["free", "mu"])
    assert [ax.get_title() for ax in figure.axes] == ["free[0]", "free[1]", "mu"]
    heights, edges, _ = figure.axes[2].patches[0].get_data()
    assert_allclose(heights * np.diff(edges) @ (edges[1:] + edges[:-1]) / 2, MEAN, atol=0.1)


def test_warns_of_no_convergence(rng):
    improper = variate.Model("unknown double a, b; a ~ normal(b, 1);")
    with pytest.warns(variate.ConvergenceWarning):
        assert not rng.sample_posterior(improper, sampler="ensemble", chains=16, draws=64).converged


def test_evaluates_the_density(client):
    points = np.random.default_rng(1).normal(size=(2, 25_000, 3))
    mu, free = points[..., 0], points[..., 1:]
    expected = stats.norm.logpdf(mu, 0, 10) + stats.norm.logpdf(free, 3).sum(-1)
    expected += stats.norm.logpdf(Y, mu[..., None], 2).sum(-1)
    densities, gradients = client.log_density(MODEL, points, gradient=True)
    assert_allclose(densities, expected, rtol=1e-6)
    assert_allclose(gradients[..., 1:], 3 - free, rtol=1e-6, atol=1e-6)
    with pytest.raises(ValueError, match="2 numbers"):
        client.log_density(MODEL, np.zeros((3, 2)))


@pytest.mark.parametrize("step", [1, 0.5])
def test_uploads_large_data(client, step):
    y = np.arange(100_000) % 3 * step
    expected = stats.norm.logpdf(y).sum() + stats.norm.logpdf([0, 0, 0], 0, [10, 1, 1]).sum()
    assert_allclose(
        client.log_density(variate.Model(TEXT, {"y": y}), [0, 3, 3]), expected, rtol=1e-6
    )


def test_names_data_that_are_no_numbers():
    with pytest.raises(ValueError, match="'y'"):
        variate.Model(TEXT, {"y": ["tall"]})

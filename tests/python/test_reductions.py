"""Reductions against NumPy on the same values."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from variate import Distribution, Program

NORMAL = Distribution("normal")
TABLE = np.random.default_rng(1).normal(size=(4, 5, 6))


def test_summarises_what_a_draw_gives(client, stream):
    values = client.generator(stream.address).normal(size=10_000)
    names = ["mean", "std", "min", "argmax", "quantile"]
    found = stream.reduce(NORMAL, 1e4, names, ddof=1, q=[0.1, 0.9], bins=8, range=(-2, 2))
    assert_allclose([found.mean, found.std], [values.mean(), values.std(ddof=1)])
    assert (found.min, found.argmax) == (values.min(), values.argmax())
    assert_allclose(found.quantile, np.quantile(values, [0.1, 0.9]))
    counts, edges = np.histogram(values, 8, (-2, 2))
    assert_array_equal(found.histogram.counts, counts)
    assert_array_equal(found.histogram.edges, edges)
    assert (found.histogram.below, found.histogram.above) == (sum(values < -2), sum(values > 2))
    assert found.range == stream.last_range and found.count == 10_000
    assert pickle.loads(pickle.dumps(found)).mean == found.mean
    with pytest.raises(AttributeError, match="mean, std"):
        _ = found.variance


def test_integer_sums_are_exact(client, rng):
    values = client.generator(1).draw(Distribution("bits"), 100)
    assert rng.reduce(Distribution("bits"), 100, "sum").sum == sum(values.tolist())


def test_keeps_the_shapes_of_outputs(client, rng):
    program = Program("output double x = normal(); output double m[2][2]; m[0][1] = 2 * x;")
    x = client.generator(1).draw(program, 100)["x"]
    found = rng.reduce(program, 100, ["max", "quantile"], q=0.5, bins=[-9, 0, 9], covariance=True)
    assert found["x"].max == x.max()
    assert_array_equal(found["m"].max, [[0, 2 * x.max()], [0, 0]])
    assert_allclose(found["m"].quantile[0, 1], 2 * np.median(x))
    assert found["m"].histogram.counts[0].tolist() == [[0, 100], [sum(x < 0), sum(x >= 0)]]
    assert_allclose(found.covariance[0], np.array([1, 0, 2, 0, 0]) * x.var())
    with pytest.raises(AttributeError, match="x, m"):
        _ = found.max


def test_reduces_vectors(client, rng):
    source = Distribution("dirichlet", alpha=[1, 2, 3])
    values = client.generator(1).draw(source, 100)
    assert_allclose(rng.reduce(source, 100, "mean").mean, values.mean(0))


@pytest.mark.parametrize("axis", [None, 0, -1])
def test_reduces_along_an_axis(client, axis):
    found = client.reduce(
        TABLE, ["sum", "argmin", "quantile"], q=[0.2, 0.7], axis=axis, bins=[0, 1]
    )
    assert_allclose(found.sum, TABLE.sum(axis), strict=True)
    assert_array_equal(found.argmin, TABLE.argmin(axis))
    assert_allclose(found.quantile, np.quantile(TABLE, [0.2, 0.7], axis), strict=True)
    assert_array_equal(found.histogram.counts[..., 0], ((TABLE >= 0) & (TABLE <= 1)).sum(axis))
    assert found.range is None


def test_joins_the_results_of_many_segments(client, rng):
    values = client.generator(1).normal(size=(300_000, 2))
    found = rng.reduce(NORMAL, (300_000, 2), ["min", "max"], axis=1)
    assert_array_equal([found.min, found.max], [values.min(1), values.max(1)])


def test_reduces_ragged_segments_into_an_array(client):
    assert client.reduce(range(6), "sum", offsets=[0, 1, 1, 6]).sum.tolist() == [0, 0, 15]
    (sums,) = client.reduce(range(6), "sum", offsets=[0, 4, 6], into="sums").arrays
    assert (sums.name, sums.download().tolist()) == ("sums", [6, 9])


def test_transforms_and_products(client):
    a, b = np.array([[0.0, 0], [1, 1], [1, 2]]), np.array([1.0, 2, 3])
    sums = client.reduce(a, "sum", axis=1, transform="x * b[row]", arrays={"b": b}).sum
    assert sums.tolist() == [0, 4, 9]
    pairs = {"transform": "b[row] - b[column]", "arrays": {"b": b}, "axis": 1}
    assert client.reduce(None, "max", shape=(3, 3), **pairs).max.tolist() == [0, 1, 2]
    numbers = client.upload("numbers", np.arange(100_000))
    assert client.reduce("numbers", "sum", times=numbers).sum == 333_328_333_350_000
    assert_array_equal(client.matmul(a, a, "product", transpose_right=True), a @ a.T)


def test_an_array_may_have_the_name_of_a_role(client):
    m = np.arange(6.0).reshape(2, 3)
    assert client.reduce(client.upload("times", m), "sum", times=m + 1).sum == (m * (m + 1)).sum()
    b = client.upload("b", m)
    assert client.reduce(b, "sum", transform="x * b[row]", arrays={"b": [1, 2]}).sum == 27


def test_takes_empty_rows_and_narrow_offsets(client):
    assert client.reduce(np.zeros((3, 0)), "sum", axis=1).sum.tolist() == [0, 0, 0]
    assert client.reduce(np.arange(6), "sum", offsets=np.int32([0, 2, 6])).sum.tolist() == [1, 14]
    with pytest.raises(ValueError, match="1-dimensional"):
        client.reduce(np.arange(6), "sum", offsets=[[0, 2], [3, 6]])


def test_stops_at_a_standard_error(rng):
    found = rng.reduce(NORMAL, 1e8, "stderr", target_stderr=1e-3)
    assert found.stderr <= 1e-3 and found.count < 10**7


def test_shows_running_estimates(rng):
    def enough(estimate):
        raise InterruptedError(estimate)

    with pytest.raises(InterruptedError) as raised:
        rng.reduce(Distribution("normal", loc=5), 1e15, "mean", estimates=enough)
    (estimate,) = raised.value.args
    assert abs(estimate.mean - 5) < 5 / estimate.count**0.5


def test_scrambles_give_a_standard_error(client):
    sobol = client.generator(1, engine="scrambled_sobol")
    found = sobol.reduce(Distribution("random"), 1024, ["mean", "stderr"], scrambles=16)
    assert abs(found.mean - 0.5) < 6 * found.stderr < 1e-3


def test_plots_a_density(rng):
    histogram = rng.reduce(NORMAL, 10_000, bins=4, range=(0, 8)).histogram
    heights, edges, _ = histogram.plot(density=True).patches[-1].get_data()
    assert_allclose(heights @ np.diff(edges), 0.5, atol=0.025)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"statistics": "median"}, "statistic = 'median'.*quantile"),
        ({"bins": 10}, "range"),
        ({"statistics": "sum", "axis": 1}, "first or the last"),
        ({"statistics": "sum", "axis": 0, "offsets": [0]}, "either"),
        ({"statistics": "sum", "axes": 0}, "'axes' is no option"),
        ({"statistics": "variance", "ddof": -1}, "ddof = -1"),
    ],
)
def test_refuses_bad_options(stream, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        stream.reduce(NORMAL, (2, 3, 4), **options)
    assert stream.address.offset == 0

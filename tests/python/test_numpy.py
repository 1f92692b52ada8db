"""The generator against NumPy's: signatures, types, shapes and errors."""

import collections
import inspect
import warnings

import numpy as np
import pytest
import variate
from cases import OTHERS, SCALARS
from scipy import stats

METHODS = [
    name
    for name in dir(np.random.Generator)
    if not name.startswith("_") and name != "bit_generator"
]
CASES = {name: given for name, given in (SCALARS | OTHERS).items() if name in METHODS}


def outcome(generator, call):
    """What a call gives, apart from the values: its type, dtype and shape, or its error's."""
    try:
        with warnings.catch_warnings(action="ignore"):
            result = call(generator)
    except (ValueError, TypeError, OverflowError, NotImplementedError) as error:
        return next(kind for kind in type(error).__mro__ if not issubclass(kind, variate.Error))
    return type(result), getattr(result, "dtype", None), np.shape(result)


def assert_alike(rng, call):
    expected = outcome(np.random.default_rng(1), call)
    before = rng.address
    # The second may come from the read-ahead.
    assert [outcome(rng, call), outcome(rng, call)] == [expected, expected]
    if isinstance(expected, type):
        assert rng.address == before


@pytest.mark.parametrize("name", METHODS)
def test_has_the_signature(name):
    def described(kind):
        parameters = inspect.signature(getattr(kind, name)).parameters.values()
        return [(p.name, p.kind, p.default) for p in parameters][1:]

    assert described(variate.Generator) == described(np.random.Generator)
    assert getattr(variate.Generator, name).__doc__


@pytest.mark.parametrize("name", CASES)
def test_takes_every_size(rng, name):
    for size in (None, (), 0, 1, 5, (2, 3), [2, 0], np.int8(2), np.array([1, 2]), -1, 2.0):
        assert_alike(rng, lambda g, size=size: getattr(g, name)(**CASES[name], size=size))


@pytest.mark.parametrize("name", [name for name in CASES if SCALARS.get(name)])
def test_broadcasts(rng, name):
    first, *others = SCALARS[name].values()
    for shape in ((), (1,), (3,), (2, 1), (0,)):
        for size in (None, 3, (2, 3), (4, 2, 3), ()):
            if name == "integers" and size is not None and len(shape) > np.size(size):
                continue  # NumPy overlooks the extra axes here, and refuses them elsewhere.
            arguments = [np.full(shape, first), *others]
            assert_alike(rng, lambda g, a=arguments, s=size: getattr(g, name)(*a, size=s))
    crossed = [[[first]] * 2, *([other] * 3 for other in others)]
    assert_alike(rng, lambda g: getattr(g, name)(*crossed))


@pytest.mark.parametrize("name", [name for name in CASES if SCALARS.get(name)])
def test_follows_the_same_law(rng, name):
    ours = getattr(rng, name)(*SCALARS[name].values(), size=4000)
    theirs = getattr(np.random.default_rng(1), name)(*SCALARS[name].values(), size=4000)
    assert stats.ks_2samp(ours, theirs, method="asymp").pvalue > 1e-5


CALLS = """
normal('a'); normal(1j); normal([1j]); normal(None); normal(0, -1); normal(0, -1, 0)
normal(0, [1, -1]); normal([1, 2], [1, 2, 3]); normal(np.float32(1), True); normal((1, 2))
normal(np.arange(6).reshape(2, 3).T); normal(np.ones(2, '>f4')); poisson(-1); poisson(np.nan)
uniform(2, 1); beta(0, 1); zipf(1); triangular(0, 2, 1); normal(loc=1, shape=2); gamma()
random(dtype='f4'); random(3, np.float32); random(dtype='i4'); random(3, 'f2'); random(3, float)
random(out=np.ones(3)); random(out=np.ones(())); random(out=np.ones((2, 3)).T)
random(out=np.ones(4)[::2]); random(out=[1.0]); random(3, out=np.ones(2)); random(2, out=np.ones(2))
random(out=np.ones(2, 'f4')); random(dtype='f4', out=np.ones(2, 'f4')); random(out=np.ones(2, '>f8'))
random(out=np.broadcast_to(1.0, 1)); standard_exponential(2, 'f4', 'inv')
standard_gamma([1, 2], out=np.ones((3, 2))); standard_gamma([1, 2], out=np.ones((2, 3)).T)
standard_gamma([1, 2], out=np.ones(3)); standard_gamma([1, 2], dtype='f4')
binomial(5.7, 0.5); binomial([5.7], 0.5); binomial(np.array([5.0]), 0.5); binomial(2**63, 0.5)
binomial(np.array([5], 'u1'), 0.5); binomial(-1, 0.5); hypergeometric(5.5, 3, 2)
hypergeometric(1, 1, 3)
integers(5); integers(0); integers(3, 3); integers(3, 3, endpoint=True); integers(0, 0, 0)
integers(5, dtype=int); integers(2, dtype=bool); integers(2, dtype='bool'); integers(3, dtype=bool)
integers(0, 2, 3, bool); integers(5, dtype=float); integers(5, size=0, dtype=float)
integers(5, dtype='>i4'); integers(256, dtype='u1'); integers(257, dtype='u1')
integers(256, dtype='u1', endpoint=True); integers(-129, 0, 3, 'i1'); integers(-128, 128, 3, 'i1')
integers(2**16, size=3, dtype=np.uint16); integers(-1, 5, dtype='u4'); integers(2**32, dtype='u4')
integers(2**63); integers(2**63 + 1); integers(2**64, dtype='u8'); integers(2**64 + 1, dtype='u8')
integers([2**64, 3], dtype='u8'); integers([2**63, 3]); integers([1, 2], 2**63); integers(2.7)
integers([2.7, 3]); integers([[1], [2]], [5, 6, 7], dtype='i2'); integers([5, 0]); integers(None)
integers(np.array([255], 'u1'), dtype='u1', endpoint=True); integers([5, 300], dtype='u1')
integers(np.nan); integers(np.inf); integers(np.array([0], 'u1')); integers(5, dtype=np.integer)
bytes(0); bytes(7); bytes(np.int8(4))
choice(5); choice(5, p=[0.2] * 5); choice(5, replace=False); choice([1, 2]); choice([1, 2], ())
choice(np.int8(5)); choice(['a', 'b']); choice(['a', 'b'], (2, 2)); choice([{}, {}]); choice(5.0)
choice(0); choice(0, 0); choice([], 0); choice([]); choice(3, 4, False); choice(3, 0, False)
choice(6, (2, 3), False); choice(np.ones((2, 3)), axis=1); choice(np.ones((2, 3)), (), axis=1)
choice(np.ones((2, 3, 4)), (5, 6), axis=-2); choice(2, p=[0.5, 0.6]); choice(2, p=[1.5, -0.5])
choice(3, p=[0.5, 0.5]); choice(2, p=[[0.5, 0.5]]); choice(2, p=[np.nan, 1]); choice('abc')
choice(3, 3, False, [0.5, 0.5, 0]); choice(3, 2, False, [0.5, 0.5, 0], shuffle=False)
choice(10, p=np.full(10, 0.1, 'f4')); choice(range(4), 2); choice(2**62, 3, False)
permutation(0); permutation(-1); permutation(1); permutation(np.int8(4)); permutation(2.0)
permutation('abc'); permutation([]); permutation([1, 2], 1); permutation(np.ones((2, 3), 'f4'), -1)
permuted(3); permuted([1, 2]); permuted([1, 2], out=[1, 2]); permuted([1, 2], out=np.ones(2))
permuted([1.0, 2], out=np.ones(2, int)); permuted([1.0, 2], out=np.ones(3)); permuted([1], axis=1)
permuted(np.ones((2, 0)), axis=0); permuted(np.ones((2, 0)), axis=1); permuted(np.ones((2, 3)))
shuffle([]); shuffle([1]); shuffle((1, 2)); shuffle([1, 2], 1); shuffle(3); shuffle(np.array(3))
shuffle(np.broadcast_to(1, 3)); shuffle(np.ones(3), 1); shuffle(np.ones((0, 2)))
dirichlet([]); dirichlet([[1, 2]]); dirichlet([1, -1]); dirichlet((1, 2), 2)
multinomial(5.5, [0.5, 0.5]); multinomial([3, 4], [0.5, 0.5]); multinomial(3, []); multinomial(3, 1)
multinomial(3, [[0.5, 0.5], [0.1, 0.9]], (3, 2)); multinomial([3, 4], [1.0]); multinomial(-1, [1])
multinomial([[3], [4]], [[0.2, 0.3, 0.5]] * 3); multinomial([3, 4], [0.5, 0.5], 3)
multinomial(3, [0.7, 0.7, 0]); multinomial([3], [0.7, 0.7, 0]); multinomial([3, -1], [0.5, 0.5])
multinomial(3, [[np.nan, 1]]); multinomial(3, np.ones((0, 2))); multinomial(3, [[0.5, 0.5]] * 2, 1)
multivariate_hypergeometric([], 0); multivariate_hypergeometric([1.5, 2], 1)
multivariate_hypergeometric([1, 2], 1.0); multivariate_hypergeometric([1, 2], 4)
multivariate_hypergeometric([1, 2], 1, method='count'); multivariate_hypergeometric([1], 1, 1, 'x')
multivariate_normal([0], [[1]], method='x'); multivariate_normal([1j], [[1]])
multivariate_normal([0, 0], [1, 0, 0, 1]); multivariate_normal([0], np.eye(2))
multivariate_normal([0, 0], [[1, 2], [2, 1]], check_valid='raise'); multivariate_normal(0, 1)
multivariate_normal([0, 0], np.ones((2, 2)), 3, method='eigh')
spawn(0); spawn(-1)
"""


@pytest.mark.parametrize(
    "call", [c for line in CALLS.strip().split("\n") for c in line.split("; ")]
)
def test_behaves_alike(rng, call):
    assert_alike(rng, lambda g: eval(f"g.{call}", {"g": g, "np": np}))


def test_each_element_gets_its_own_parameters(rng):
    rows, columns = np.arange(3.0)[:, None] * 100, np.arange(4.0)
    for loc in (rows, columns, rows + columns, np.asfortranarray(rows + columns)):
        np.testing.assert_array_equal(
            rng.normal(loc, 0, (2, 3, 4)), np.broadcast_to(loc, (2, 3, 4))
        )
    low = np.array([[-(2**63)], [2**63 - 1]])
    np.testing.assert_array_equal(rng.integers(low, low, (2, 3), endpoint=True), low.repeat(3, 1))


@pytest.mark.parametrize("dtype", [bool, "i1", "u1", "i2", "u2"])
def test_narrow_integers_reach_both_ends(rng, dtype):
    low, high = (0, 1) if dtype is bool else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    values = rng.integers(low, high + 1, 10**6, dtype)
    assert (values.min(), values.max()) == (low, high)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.uint16, np.int32, np.uint32])
def test_a_narrow_array_of_bounds_does_not_wrap(rng, dtype):
    least = int(np.iinfo(dtype).min)
    values = rng.integers(least - 2, np.array([least, least + 1], dtype), (200, 2))
    assert values.max(axis=0).tolist() == [least - 1, least]


def test_fills_out_in_the_order_of_its_memory(client):
    out = np.empty((3, 2), order="F")
    assert client.generator(1).random(out=out) is out
    np.testing.assert_array_equal(out.ravel("F"), client.generator(1).random(6))


def test_every_order_is_as_likely(rng):
    def shuffled():
        items = collections.deque("abc")
        rng.shuffle(items)
        return "".join(items)

    for orders in (
        [shuffled() for _ in range(3000)],
        map(tuple, rng.permuted(np.tile([1, 2, 3], (3000, 1)), axis=1)),
        [tuple(rng.choice(3, 2, replace=False)) for _ in range(3000)],
    ):
        counts = collections.Counter(orders)
        assert len(counts) == 6
        assert stats.chisquare(list(counts.values())).pvalue > 1e-5


def test_reorders_along_the_axis_alone(client):
    x = np.arange(60).reshape(3, 4, 5)
    order = client.generator(2).permutation(4)
    np.testing.assert_array_equal(client.generator(2).permutation(x, 1), x[:, order])
    shuffled = np.ma.masked_equal(x, 7)
    client.generator(2).shuffle(shuffled, 1)
    np.testing.assert_array_equal(shuffled.filled(-1), np.where(x == 7, -1, x)[:, order])
    in_place = x.copy()
    client.generator(2).permuted(in_place, axis=1, out=in_place)
    np.testing.assert_array_equal(np.sort(in_place, 1), x)
    assert (
        len({tuple(row) for row in np.argsort(in_place, 1).transpose(0, 2, 1).reshape(-1, 4)}) > 1
    )


def test_picks_by_weight(rng):
    picks = rng.choice(list("abc"), 10_000, p=[0.25, 0, 0.75])
    assert set(picks) == {"a", "c"}
    assert abs(np.mean(picks == "a") - 0.25) < 0.022
    weights = np.zeros(200_000)
    weights[[3, 199_999]] = 0.5
    assert set(rng.choice(len(weights), 100, p=weights)) == {3, 199_999}


def test_multinomial_rows_have_their_own_laws(rng):
    n, pvals = np.array([10, 1000]), np.array([[0.1, 0, 0.2, 0.3, 0], [0.5, 0.2, 0.1, 0.2, 0]])
    counts = rng.multinomial(n, pvals, (20_000, 2))
    pvals[0, -1] = 0.4
    np.testing.assert_array_equal(counts.sum(-1), np.broadcast_to(n, (20_000, 2)))
    variance = n[:, None] * pvals * (1 - pvals)
    assert np.all(abs(counts.mean(0) - n[:, None] * pvals) <= 5 * np.sqrt(variance / 20_000))
    np.testing.assert_allclose(counts.var(0), variance, rtol=0.06)


def test_seeds_scipy(client):
    def sample(seed):
        return stats.norm.rvs(size=3, random_state=client.generator(seed).to_numpy()).tolist()

    assert sample(1) == sample(1) != sample(2)


def test_takes_numpys_seeds(client, server, monkeypatch):
    seeds = [None, None, 0, 2**64 - 1, 2**64, [1, 2], [2, 1], *np.random.SeedSequence(1).spawn(2)]
    assert len({client.generator(seed).random() for seed in seeds}) == len(seeds)
    monkeypatch.setenv("VARIATE_SERVER", server.address)
    rng = variate.default_rng([1, 2])
    assert variate.default_rng(rng) is rng
    assert rng.random() == client.generator([1, 2]).random()
    with pytest.raises(ValueError, match="seed = -1"):
        client.generator(-1)
    with pytest.raises(TypeError):
        client.generator(1.5)

"""A value depends on its address alone, whichever way it is fetched."""

import itertools
import random
import threading

import numpy as np
import pytest
import variate
from cases import OTHERS, SCALARS, WITHOUT_METHODS
from variate import Distribution, _positions
from variate._scalars import known
from variate.sources import PARAMETERS

CASES = SCALARS | OTHERS | WITHOUT_METHODS


def same_bits(a, b):
    a, b = np.asarray(a), np.asarray(b)
    return (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())


@pytest.mark.parametrize("name", PARAMETERS)
def test_equals_the_command_line(server, client, name):
    """The command line draws through the C++ client."""
    given = [f"{key}={','.join(map(str, np.ravel(value)))}" for key, value in CASES[name].items()]
    flags = ["--seed=7", "--offset=3", "--count=50", "--format=raw"]
    expected = server.command("sample", name, *given, *flags)
    assert (
        client.generator(7, offset=3).draw(Distribution(name, **CASES[name]), 50).tobytes()
        == expected
    )
    if name not in WITHOUT_METHODS:
        method = getattr(client.generator(7, offset=3), name)
        values = [[method(*CASES[name].values())], method(*CASES[name].values(), size=49)]
        assert np.concatenate(values).tobytes() == expected


def test_gives_philoxs_known_words(client):
    words = client.generator(1234, offset=2**34).bytes(15)
    assert words == np.array([0x70C51B59, 0x3FBEE9A5, 0x3A338D15, 0x56FB64A6], "<u4").tobytes()[:15]


def test_splits_a_large_draw(server, client, stream, calls):
    count = 1_200_001
    with server.connect(connections=1) as single:
        expected = single.generator(stream.address).standard_normal(count)
    seeded, reports = client.generator(stream.address), []
    calls.clear()
    assert same_bits(seeded.standard_normal(count), expected)
    assert calls == ["Sample"] * 4
    values = stream.draw(Distribution("normal"), count, progress=lambda *r: reports.append(r))
    assert same_bits(values, expected)
    assert stream.address == seeded.address
    assert reports == sorted(reports) and reports[-1] == (count, count)


def test_read_ahead_changes_no_value(client, calls):
    """A stream reads nothing ahead, so it is the reference."""
    menu = [
        lambda g: g.normal(),
        lambda g: g.normal(1, 2),
        lambda g: g.normal(-0.0, 1e-200),
        lambda g: g.uniform(2, 2),
        lambda g: g.exponential(),
        lambda g: g.normal(0.0, 0),
        lambda g: g.normal(-0.0, 0),
        lambda g: g.random(dtype=np.float32),
        lambda g: g.random(),
        lambda g: g.random((2, 3)),
        lambda g: g.random(out=np.empty(5)),
        lambda g: g.integers(10),
        lambda g: g.integers(10, endpoint=True),
        lambda g: g.integers(10, size=4, dtype="u1"),
        lambda g: g.poisson(3.0),
        lambda g: g.poisson([3.0, 4.0]),
        lambda g: g.poisson((3.0, 4.0), (2, 2)),
        lambda g: g.permutation(5),
        lambda g: g.choice(3, p=[0.2, 0.3, 0.5]),
        lambda g: g.dirichlet([1, 2]),
        lambda g: g.reserve(70).address.offset,
        lambda g: g.seek(max(g.address.offset - 40, 0)) or 0,
    ]
    stream = client.create_stream("reference", seed=5)
    seeded = client.generator(5)
    chosen = random.Random(1).choices(menu, k=1000)
    expected = [call(stream) for call in chosen]
    for i, call in enumerate(chosen):
        value = call(seeded)
        assert same_bits(value, expected[i]), i
        if isinstance(value, np.ndarray):
            value[...] = 0
    assert seeded.address == stream.address


def test_read_ahead_serves_a_loop(client, rng, calls):
    values = [(rng.normal(), rng.integers(6), rng.random(2)) for _ in range(10_000)]
    assert len(calls) < 25
    assert [v[0] for v in values] == client.generator(1).normal(size=40_000)[::4].tolist()


def test_read_ahead_serves_large_draws_in_bounded_memory(client, rng, calls):
    _positions._LARGE_READERS.clear()
    values = [rng.normal(size=10_000) for _ in range(100)]
    assert len(calls) < 10
    assert same_bits(np.concatenate(values), client.generator(1).normal(size=10**6))
    for shape in range(1, 20):
        for _ in range(12):
            rng.gamma(shape, size=20_000)
    children = rng.spawn(20)
    for child in children * 3:
        child.normal(size=10_000)
    kept = [sum(w.values.nbytes for w in g._position._windows.values()) for g in (rng, *children)]
    assert 8 << 20 < kept[0] <= 16 << 20
    assert 1 < np.count_nonzero(kept) <= 8


@pytest.mark.parametrize("name", ["normal", "uniform", "exponential"])
def test_one_read_ahead_serves_all_parameters(client, rng, calls, name):
    choices = random.Random(1)

    def magnitude():
        return choices.choice([1, 3, choices.random(), 10 ** choices.uniform(-90, 90)])

    def parameters():
        start = choices.choice([0, magnitude(), -magnitude(), np.float64(magnitude())])
        end = max(start + magnitude(), np.nextafter(start, np.inf))
        return {"normal": (start, magnitude()), "uniform": (start, end)}.get(name, (magnitude(),))

    given = [parameters() for _ in range(3000)]
    values = [getattr(rng, name)(*each) for each in given]
    assert len(calls) < 5 and {type(value) for value in values} == {float}
    twin = client.generator(1)
    sources = (known(name, "f8", **dict(zip(PARAMETERS[name], p, strict=True))) for p in given)
    assert same_bits(values, client.draw_many((twin, source, ()) for source in sources))
    for bad in (np.nan, np.inf, -1.0):
        with pytest.raises(variate.InvalidArgument):
            getattr(rng, name)(*(bad,) if name == "exponential" else (0, bad))
    assert rng.address == twin.address


def test_read_ahead_serves_numpys_scalars(client, rng, calls):
    pairs = [(np.int64(i), np.float32(0.1 * (i + 1))) for i in range(200)]
    twin = client.generator(rng.address)
    values = [rng.normal(*pair) for pair in pairs]
    assert len(calls) < 10
    assert values[-1] == twin.normal(*map(float, pairs[-1]), size=200)[-1]


def test_a_distribution_keeps_its_parameters(rng):
    rates = np.zeros(2)
    source = variate.Distribution("poisson", lam=rates)
    rates[:] = 1000
    assert rng.draw(source, 2).tolist() == [0, 0]


def test_read_ahead_sees_a_changed_parameter(rng):
    class Tensor:
        def __float__(self):
            return p[0]

    p, loc = [1.0, 0.0], Tensor()
    assert (rng.choice(2, p=p), rng.normal(loc, 1e-300) > 0.5) == (0, True)
    p.reverse()
    assert (rng.choice(2, p=p), rng.normal(loc, 1e-300) > 0.5) == (1, False)


def test_read_ahead_stops_at_the_last_offset(client):
    rng = client.generator(1, offset=2**64 - 3)
    assert [rng.random(), rng.random()] == client.generator(1, offset=2**64 - 3).random(2).tolist()
    with pytest.raises(variate.OutOfRange):
        rng.random()


def test_threads_share_a_generator(client, rng):
    parts = [[] for _ in range(4)]

    def work(part):
        part.extend(rng.random() for _ in range(5000))
        part.extend(rng.random(3000))

    threads = [threading.Thread(target=work, args=(part,)) for part in parts]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(itertools.chain(*parts)) == sorted(client.generator(1).random(32_000))


def test_many_draws_share_a_message(client, stream, calls):
    start = stream.address
    checked, seeded = client.stream(stream.id, expected_offset=0), client.generator(3)
    normal, counts = Distribution("normal", dtype="f4"), Distribution("poisson", lam=4)
    draws = [(checked, normal, 3), (seeded, counts, (2, 2)), (checked, counts, None)] * 1500
    draws.insert(100, (checked, normal, 100_000))
    calls.clear()
    values = client.draw_many(draws)
    assert calls.count("Draw") == 3
    twins = {checked: client.generator(start), seeded: client.generator(3)}
    for (generator, source, size), value in zip(draws, values, strict=True):
        assert same_bits(value, twins[generator].draw(source, size or ()))
    assert stream.address == twins[checked].address


def test_many_draws_are_checked_first(client, stream):
    draws = [(stream, Distribution("normal"), 3), (stream, Distribution("poisson", lam=-1), 3)]
    with pytest.raises(ValueError, match="lam = -1"):
        client.draw_many(draws)
    assert stream.address.offset == 0
    stream.delete()
    with pytest.raises(variate.NotFound) as raised:
        client.draw_many(draws[:1])
    assert raised.value.reason == "STREAM_NOT_FOUND"


def test_large_parameters_are_uploaded_for_the_call(client, stream):
    lam = np.arange(600_000.0) % 200
    start = stream.address
    values = stream.poisson(lam)
    assert same_bits(values[-100:], client.generator(start.advance(599_900)).poisson(lam[-100:]))
    stored = client.upload("rates", lam)
    assert same_bits(client.generator(start).poisson(stored), values)
    stored.delete()
    lam[-1] = -1
    with pytest.raises(ValueError, match="lam"):
        stream.poisson(lam)
    assert stream.address == start.advance(len(lam))
    assert not [array for array in client.arrays() if "temporary" in array.name]


def test_a_sample_may_outgrow_a_message(server, client):
    expected = server.command(
        "sample", "permutation", "x=600000", "--seed=1", "--count=2", "--format=raw"
    )
    assert client.generator(1).draw(Distribution("permutation", x=600_000), 2).tobytes() == expected


def test_reaches_the_other_engines(client):
    values = client.generator(0, engine="xorwow").random(3, np.float32)
    assert same_bits(values, np.float32([0.74021935, 0.9209938, 0.03902049]))
    sobol = client.generator(engine="sobol")
    points = sobol.draw(Distribution("random", dimensions=2), 4)
    np.testing.assert_allclose(points, [[0, 0], [0.5, 0.5], [0.75, 0.25], [0.25, 0.75]], atol=1e-9)
    sobol.random()
    with pytest.raises(ValueError, match="dimensions"):
        sobol.random((4, 2))
    with pytest.raises(ValueError, match="children"):
        sobol.spawn(1)


def test_names_what_is_wrong(client):
    with pytest.raises(ValueError, match="no distribution 'gauss'.*normal"):
        Distribution("gauss")
    with pytest.raises(TypeError, match="no parameter 'mu': it has loc, scale"):
        Distribution("normal", mu=1)
    with pytest.raises(TypeError, match="int8.*float32"):
        Distribution("poisson", dtype="i1")
    with pytest.raises(TypeError):
        Distribution("erlang", shape=2.5)
    with pytest.raises(ValueError, match="engine = 'mt'.*philox"):
        client.generator(engine="mt")
    with pytest.raises(ValueError, match="seed = -1"):
        client.create_stream("negative", seed=-1)

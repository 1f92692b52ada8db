"""Named streams, children and checkpoints."""

import copy
import pickle

import numpy as np
import pytest
import variate


def test_draws_go_on_where_the_last_ended(client):
    first = client.create_stream("job-7", seed=6).poisson(10.7, 5)
    again = client.stream("job-7")
    second = again.poisson(10.7, 5)
    np.testing.assert_array_equal([*first, *second], client.generator(6).poisson(10.7, 10))
    assert again.last_range == variate.Range(variate.Address(6, 5, values_version=1), 5)
    np.testing.assert_array_equal(
        client.generator(again.last_range.address).poisson(10.7, 5), second
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda rng: rng.multinomial([10, 20], [0.2, 0.3, 0.1, 0.1, 0.3]),
        lambda rng: rng.choice(9, (2, 3), replace=False),
        lambda rng: rng.permuted(np.arange(12).reshape(3, 4), axis=1),
        lambda rng: rng.integers([3, 5], 9, (2, 2), np.uint8),
        lambda rng: rng.bytes(11),
    ],
)
def test_the_last_range_is_that_of_a_whole_call(client, stream, call):
    values = call(stream)
    assert (stream.last_range.address.offset, stream.last_range.count) == (0, stream.address.offset)
    np.testing.assert_array_equal(call(client.generator(stream.last_range.address)), values)


def test_a_log_line_replays_in_either_client(server, client, stream):
    stream.seek(2**63)
    values = stream.gamma(2.5, size=4)
    again = server.command("sample", "gamma", "shape=2.5", *str(stream.last_range).split())
    assert list(map(float, again.split())) == values.tolist()
    address = variate.Address.parse(f"12:00 WARNING odd sample 3 of {stream.last_range}\n")
    assert client.generator(address.advance(3)).gamma(2.5) == values[3]
    for line in ("--seed 1", f"{address} {address}"):
        with pytest.raises(ValueError, match="one address"):
            variate.Address.parse(line)


def test_a_refused_draw_moves_nothing(stream):
    for size in (None, 10**6):
        with pytest.raises(variate.InvalidArgument, match="lam = -10"):
            stream.poisson(-10, size)
    for n in (-1, 2**62):
        with pytest.raises(variate.InvalidArgument, match=f"n = {n}"):
            stream.multinomial([3, n], [0.2, 0.3, 0.5])
    with pytest.raises(TypeError):
        stream.draw(variate.Distribution("poisson"), out=np.empty(3))
    assert stream.address.offset == 0


def test_surprises_are_errors(client, stream):
    seed = stream.address.seed
    for id, reason in ((stream.id, "STREAM_EXISTS"), ("twin", "DUPLICATE_SEED")):
        with pytest.raises(variate.AlreadyExists) as raised:
            client.create_stream(id, seed)
        assert pickle.loads(pickle.dumps(raised.value)).reason == reason
    assert client.create_stream(stream.id, seed, exist_ok=True).address == stream.address
    assert client.create_stream("twin", seed, allow_duplicate_seed=True).random() == stream.random()
    with pytest.raises(LookupError, match="missing"):
        client.stream("missing")


def test_seeks_reseeds_and_reserves(client, stream):
    stream.seek(2**40)
    assert stream.reserve(10).address.offset == 2**40
    assert stream.address.offset == 2**40 + 10
    stream.reseed(77, subsequence=3)
    stream.accept_values_version()
    assert stream.random() == client.generator(77, subsequence=3).random()


def test_a_checkpoint_learns_that_its_stream_ran_ahead(client, stream):
    mine = client.stream(stream.id, expected_offset=0)
    mine.random(3)
    checkpoint = pickle.dumps(mine)
    lost = mine.random(4)
    restored = pickle.loads(checkpoint)
    with pytest.raises(variate.OffsetMismatch):
        restored.random(4)
    restored.seek(3)
    np.testing.assert_array_equal(restored.random(4), lost)
    restored.reserve(1)


def test_children_are_the_servers(client, stream):
    for index in (0, 1, 2**40 + 5):
        child = client.create_stream(f"{stream.id}/{index}", child_of=(stream.id, index))
        assert child.address == stream.address.child(index)
    parent = client.generator(stream.address)
    spawned = parent.spawn(1) + copy.deepcopy(parent).spawn(1)
    assert [child.address for child in spawned] == [stream.address.child(i) for i in (0, 1)]


def test_users_of_a_stream_spawn_different_children(client, stream):
    ranks = [stream.address.child(i) for i in range(4)]
    spawned = stream.spawn(2) + client.stream(stream.id).spawn(2)
    assert len({*ranks, *(child.address for child in spawned)}) == 8


def test_reserved_ranges_spawn_different_children(client, stream):
    parents = [client.generator(stream.reserve(10).address) for _ in range(3)]
    for parent in parents:
        parent.random()
    twins = copy.deepcopy(parents)
    children = [child.address for parent in parents for child in parent.spawn(2)]
    assert len(set(children)) == 6
    assert [child.address for twin in twins for child in twin.spawn(2)] == children


def test_moves_streams_to_another_server(start_server):
    """The second server's messages hold four streams each."""
    source = start_server().connect()
    target = start_server("--max-message-bytes", "1600").connect()
    for i in range(10):
        source.create_stream(f"job/{i}", seed=i).seek(i)
    source.create_stream("other")
    exported = source.streams("job/")
    target.create_stream("job/9", seed=9).seek(1000)
    with pytest.raises(variate.FailedPrecondition):
        target.import_streams(exported)
    assert list(target.streams()) == ["job/9"]
    target.import_streams(exported, skip_ahead=1000)
    assert target.streams() == {id: address.advance(1000) for id, address in exported.items()}

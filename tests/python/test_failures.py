"""Lost replies, broken connections, restarts and replicas."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
import variate
from servers import BINARIES, Relay, run
from variate import Distribution, Program

# How a reply's address shows this seed: the field's tag, and the number as a varint.
SEED, SEED_ON_THE_WIRE = 0x0FFF_FFFF, b"\x10\xff\xff\xff\x7f"


@pytest.fixture
def relay(start_server):
    started = Relay(start_server())
    yield started
    started.close()


def once(action):
    """Return a progress function that acts on its first call."""
    actions = [action]
    return lambda *_: actions and actions.pop()()


@pytest.mark.parametrize(
    "take",
    [
        lambda client, stream: stream.random(10),
        lambda client, stream: stream.reserve(10),
        lambda client, stream: stream.reduce(Distribution("normal"), 10, "mean"),
        lambda client, stream: stream.fill("x", Distribution("normal"), 10),
        lambda client, stream: client.draw_many([(stream, Distribution("normal"), 10)]),
    ],
)
def test_a_lost_reply_takes_no_second_range(relay, take):
    with variate.connect(relay.address) as client:
        stream = client.create_stream("job", seed=SEED)
        relay.cut_at(SEED_ON_THE_WIRE)
        take(client, stream)
        assert relay.cuts == 1
        assert (stream.last_range.address.offset, stream.address.offset) == (0, 10)


@pytest.mark.parametrize(
    ("source", "count"),
    [
        (Distribution("bits"), 1_000_000),
        (Program("output long n = row; output float x = normalf();"), 700_000),
        (Distribution("permutation", x=400_000), 1),
    ],
)
def test_a_draw_resumes(client, relay, source, count):
    with variate.connect(relay.address) as relayed:
        stream = relayed.create_stream("job", seed=SEED)
        stream.seek(5)
        relay.cut_at(after=2_500_000)
        values = stream.draw(source, count)
        assert relay.cuts == 1
        assert stream.address.offset == 5 + count
    assert values.tobytes() == client.generator(SEED, offset=5).draw(source, count).tobytes()


def test_a_job_survives_restarts(client, start_server):
    server = start_server()
    rates = np.arange(3_000_000) % 7.0

    def job(rng, fault):
        yield rng.normal(size=3)
        fault()
        yield rng.poisson(4)
        yield rng.draw(Distribution("bits"), 4_000_000, progress=once(fault))
        yield rng.draw(Distribution("poisson", lam=rates), progress=once(fault))
        yield rng.reduce(Distribution("bits"), 10**7, "sum", progress=once(fault)).sum

    with server.connect(connections=2) as restarted:
        stream = restarted.create_stream("job", seed=9)
        calm = client.generator(9)
        for got, expected in zip(job(stream, server.restart), job(calm, bool), strict=True):
            np.testing.assert_array_equal(got, expected)
        assert stream.address == calm.address


def test_pieces_wait_for_room_under_the_tenants_limit(client, start_server):
    bits = Distribution("bits")
    with start_server("--max-queued-requests", "1").connect() as limited:
        values = limited.generator(SEED).draw(bits, 6_000_000)
    np.testing.assert_array_equal(values, client.generator(SEED).draw(bits, 6_000_000))


def test_gives_up_after_retry_for(start_server):
    server = start_server()
    rng = server.connect(retry_for=0.1).generator(1)
    server.kill()
    with pytest.raises(ConnectionError):
        rng.random()
    assert rng.address.offset == 0
    with pytest.raises(variate.Unavailable, match=f"no server answers at {server.address}"):
        server.connect()
    starter = threading.Timer(0.2, server.start)
    starter.start()
    assert server.connect(wait=60).info()["backend"]
    starter.join()


def test_retries_a_call_that_a_stopping_server_drops():
    drops = [False, True, True, False]

    def describe(_, context):
        if drops.pop():
            context.abort(grpc.StatusCode.CANCELLED, "")
        return b""

    methods = {"GetServerInfo": grpc.unary_unary_rpc_method_handler(describe)}
    handler = grpc.method_handlers_generic_handler("variate.v1.ServerService", methods)
    stopping = grpc.server(ThreadPoolExecutor(1), [handler])
    port = stopping.add_insecure_port("127.0.0.1:0")
    stopping.start()
    try:
        variate.connect(f"127.0.0.1:{port}").info()
    finally:
        stopping.stop(0)
    assert not drops


def test_a_cancelled_download_is_not_resumed(client, rng):
    def cancel():
        for job in client.jobs():
            with contextlib.suppress(variate.NotFound):
                client.cancel_job(job["id"])

    with pytest.raises(variate.Cancelled):
        rng.draw(Distribution("bits"), 2**24, progress=once(cancel))


@pytest.fixture
def replicas(start_server):
    servers = [start_server() for _ in range(3)]
    return servers, "ipv4:" + ",".join(server.address for server in servers)


def samples_made(server):
    with server.connect() as direct:
        return direct.info()["activity"]["samples"]


def test_balances_over_replicas_and_fails_over(client, replicas):
    servers, target = replicas
    with variate.connect(target) as balanced:
        rng = balanced.generator(1)
        for _ in range(100):
            rng.random(10_000)
        assert all(samples_made(server) > 0 for server in servers)
        twin = client.generator(rng.address)
        kill_two = once(lambda: [server.kill() for server in servers[:2]])
        values = rng.draw(Distribution("bits"), 8_000_000, progress=kill_two)
    np.testing.assert_array_equal(values, twin.draw(Distribution("bits"), 8_000_000))


def test_stays_with_the_replica_that_holds_its_arrays(replicas):
    servers, target = replicas
    double = Program("input long x[]; output long y = 2 * x[row];")
    x = np.arange(600_000)
    with variate.connect(target) as first, variate.connect(target) as second:
        first.upload("x", x)
        for _ in range(3):
            np.testing.assert_array_equal(second.generator(1).draw(double, len(x)), 2 * x)
            assert second.reduce("x", "max").max == x[-1]
        (home,) = (server for server in servers if server.connect().arrays())
        home.kill()
        first.upload("x", x[:3])
        home.start()
        for _ in range(3):
            np.testing.assert_array_equal(first.array("x"), x[:3])


def test_finds_the_same_replica_as_the_command_line(replicas, monkeypatch):
    _, target = replicas
    for group in "abcdef":
        monkeypatch.setenv("VARIATE_ARRAY_GROUP", group)
        run(BINARIES / "variate", "array", "fill", group, "normal", "--count=3", "--server", target)
        with variate.connect(target) as client:
            assert client.array(group).shape == (3,)

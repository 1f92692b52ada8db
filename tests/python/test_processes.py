"""Pickles, forks and signals."""

import contextlib
import multiprocessing
import os
import pickle
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
import variate
from servers import eventually

ENDLESS = 10**15


def in_forks(work, count):
    """Return what `work` gives, or raises, in each of so many forks."""
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()

    def child():
        signal.alarm(60)
        try:
            results.put(work())
        except variate.Error as error:
            results.put(error)

    children = [context.Process(target=child) for _ in range(count)]
    for process in children:
        process.start()
    for process in children:
        process.join()
    assert [process.exitcode for process in children] == [0] * count
    return [results.get() for _ in children]


def test_forks_get_disjoint_ranges_of_a_stream(client, stream):
    start = stream.address
    values = list(stream.random(600_000))
    for part in in_forks(lambda: [stream.random() for _ in range(20)], 4):
        values += part
    values.append(stream.random())
    assert sorted(values) == sorted(client.generator(start).random(600_081))


def test_a_fork_during_a_call_fails_at_once(client, rng):
    def work():
        with pytest.raises(variate.Cancelled):
            rng.reduce(variate.Distribution("normal"), ENDLESS, "mean")

    thread = threading.Thread(target=work)
    thread.start()
    (job,) = eventually(client.jobs)
    try:
        (error,) = in_forks(client.info, 1)
    finally:
        client.cancel_job(job["id"])
        thread.join()
    assert isinstance(error, variate.FailedPrecondition)
    assert (job["kind"], job["count"]) == ("reduce", ENDLESS)


def test_a_fork_finds_no_generator_locked(rng):
    stop = threading.Event()

    def spawn():
        while not stop.is_set():
            rng.spawn(1)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(spawn)
        try:
            assert in_forks(lambda: rng.reserve(1).count, 4) == [1] * 4
        finally:
            stop.set()


def test_a_pickle_is_a_copy(rng):
    for _ in range(1000):
        rng.normal()
    data = pickle.dumps(rng)
    assert len(data) < 1000
    assert pickle.loads(data).normal(size=3).tolist() == rng.normal(size=3).tolist()


def test_workers_draw_from_pickles(client, rng, stream):
    start = stream.address
    generators = [*rng.spawn(2), stream, stream]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        values = list(pool.map(variate.Generator.random, generators))
    expected = [child.random() for child in client.generator(1).spawn(2)]
    assert values == [*expected, *client.generator(start).random(2)]


def interrupt_when(condition):
    def wait():
        eventually(condition)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=wait).start()


@pytest.fixture
def ctrl_c():
    """A test runner in the background may have been told to ignore the signal."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_cancels_a_reduction(client, rng, ctrl_c):
    interrupt_when(client.jobs)
    with pytest.raises(KeyboardInterrupt):
        rng.reduce(variate.Distribution("normal"), ENDLESS, "mean")
    eventually(lambda: not client.jobs())
    assert rng.random() == client.generator(1).random()


def test_ctrl_c_spares_another_threads_job(server, ctrl_c):
    with server.connect(connections=1) as client, ThreadPoolExecutor(1) as thread:
        normal = variate.Distribution("normal")
        other = thread.submit(client.generator(1).reduce, normal, ENDLESS, "mean")
        interrupt_when(lambda: len(server.connect().jobs()) == 2)
        with pytest.raises(KeyboardInterrupt):
            client.generator(2).reduce(normal, ENDLESS + 1, "mean")
        eventually(lambda: [job["count"] for job in client.jobs()] == [ENDLESS] or other.done())
        assert not other.done()
        while not other.done():
            for job in client.jobs():
                with contextlib.suppress(variate.NotFound):
                    client.cancel_job(job["id"])
        assert isinstance(other.exception(), variate.Cancelled)
        eventually(lambda: not client.jobs())


def test_ctrl_c_cancels_every_part_of_a_draw(client, stream, ctrl_c):
    slow = variate.Program("output double x; for (int i = 0; i < 100000; ++i) x += normal();")
    interrupt_when(lambda: len(client.jobs()) == 8)
    with pytest.raises(KeyboardInterrupt):
        stream.draw(slow, out=np.empty(2**21))
    eventually(lambda: not client.jobs())
    assert stream.address.offset == 2**21


def test_shows_a_bar(server, monkeypatch, capsys):
    monkeypatch.setattr("variate._progress._QUIET_SECONDS", 0)
    with server.connect(progress=True) as client:
        client.generator(1).random(10**5)
    assert "samples" in capsys.readouterr().err

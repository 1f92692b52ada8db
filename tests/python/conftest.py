import itertools
import os

import pytest
from servers import Server

_NAMES = itertools.count()


@pytest.fixture(scope="session", autouse=True)
def _environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("VARIATE_") and not name.startswith("VARIATE_TEST_"):
                patch.delenv(name)
        patch.setenv("MPLBACKEND", "agg")
        yield


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server that the tests share."""
    started = Server(tmp_path_factory.mktemp("state"))
    yield started
    started.kill()


@pytest.fixture
def start_server(tmp_path):
    """Starts servers of the test's own."""
    servers = []

    def start(*flags, state=None, **options):
        servers.append(Server(state or tmp_path / f"state-{len(servers)}", *flags, **options))
        return servers[-1]

    yield start
    for started in servers:
        started.kill()


@pytest.fixture(scope="session")
def client(server):
    with server.connect(retry_for=5) as connected:
        yield connected


@pytest.fixture
def rng(client):
    return client.generator(1)


@pytest.fixture
def stream(client):
    number = next(_NAMES)
    return client.create_stream(f"stream-{number}", seed=10**6 + number)


@pytest.fixture
def calls(client, monkeypatch):
    """The methods that the shared client has called, in order."""
    made = []
    route = client._session._route
    monkeypatch.setattr(
        client._session, "_route", lambda method, *rest: made.append(method) or route(method, *rest)
    )
    return made

"""TLS, tokens and the environment."""

import pickle
import sys

import pytest
import variate
from servers import BINARIES, run
from variate._settings import Settings


@pytest.fixture
def secured(start_server, tmp_path):
    run(BINARIES / "variate-server", "init", "--state", tmp_path)
    return start_server(state=tmp_path)


def test_needs_tls_and_a_token(secured):
    certificate, token_file = secured.state / "tls" / "cert.pem", secured.state / "client.token"
    with pytest.raises(variate.Unavailable, match="in plaintext"):
        secured.connect()
    with pytest.raises(variate.Unavailable, match="over TLS"):
        secured.connect(tls=True)
    with pytest.raises(PermissionError):
        secured.connect(tls_ca=certificate, token="wrong")
    token_file.write_text("\ufeff" + token_file.read_text().strip() + "\r\n")
    client = secured.connect(tls_ca=certificate, token_file=token_file)
    assert client.upload("x", [1, 2]).download().tolist() == [1, 2]
    assert len(client.generator(1).random(10**6)) == 10**6


def test_checks_the_certificate_of_listed_replicas(secured):
    files = {"tls_ca": secured.state / "tls/cert.pem", "token_file": secured.state / "client.token"}
    client = variate.connect(f"ipv4:{secured.address},{secured.address}", **files)
    assert client.upload("x", [1, 2]).download().tolist() == [1, 2]


def test_a_pickle_holds_no_token(secured, monkeypatch):
    token = (secured.state / "client.token").read_text().strip()
    rng = secured.connect(tls_ca=secured.state / "tls" / "cert.pem", token=token).generator(1)
    data = pickle.dumps(rng)
    assert token.encode() not in data
    monkeypatch.setenv("VARIATE_TOKEN", token)
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).random())"
    assert float(run(sys.executable, "-c", script, input=data)) == pickle.loads(data).random()


def test_reads_the_environment(secured, monkeypatch):
    monkeypatch.setenv("VARIATE_SERVER", secured.address)
    monkeypatch.setenv("VARIATE_TLS_CA", str(secured.state / "tls" / "cert.pem"))
    monkeypatch.setenv("VARIATE_TOKEN_FILE", str(secured.state / "client.token"))
    assert variate.connect().info()["tenant"] == "default"
    with pytest.raises(variate.Unauthenticated):
        variate.connect(token="goes-before-the-environment")


def test_shows_a_client_certificate(start_server, tmp_path):
    run(BINARIES / "variate-server", "init", "--state", tmp_path)
    certificate, key = tmp_path / "tls" / "cert.pem", tmp_path / "tls" / "key.pem"
    own = {"tls_cert": tmp_path / "client.pem", "tls_key": tmp_path / "client.key"}
    run(
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=team-b"),
        *("-out", own["tls_cert"], "-keyout", own["tls_key"]),
    )
    flags = "--tls-cert", certificate, "--tls-key", key, "--tls-client-ca", own["tls_cert"]
    server = start_server(*flags)
    assert server.connect(tls_ca=certificate, **own).info()["tenant"] == "team-b"
    with pytest.raises(variate.Unavailable):
        server.connect(tls_ca=certificate)


def test_connects_to_a_unix_socket(start_server, tmp_path_factory):
    server = start_server(listen=f"unix:{tmp_path_factory.mktemp('s')}/socket")
    assert server.connect(token="unused").upload("x", [1.5]).shape == (1,)


def test_keeps_a_token_from_plaintext_networks():
    """This opens no connection."""
    for server in ("localhost:1", "127.0.0.2:1", "[::1]:1", "unix:/socket"):
        assert Settings(server, token="secret").metadata()
    for server in ("gpu.invalid:1", "127.0.0.1.invalid:1", "localhost:1,gpu.invalid:1"):
        with pytest.raises(variate.FailedPrecondition, match="plaintext"):
            Settings(server, token="secret").metadata()
        assert Settings(server, token="secret", tls=True).metadata()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"token": "two words"}, "one word"),
        ({"tls_ca": __file__.replace("test_access", "cases")}, "not a PEM file"),
        ({"tls_cert": __file__}, "both"),
        ({"connections": 0}, "from 1 to 64"),
    ],
)
def test_refuses_bad_settings(server, options, message):
    with pytest.raises(ValueError, match=message):
        server.connect(**options)

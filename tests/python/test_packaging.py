"""The package installs into clean environments outside the checkout. This needs a package index."""

import shutil
import sys

import pytest
import tomllib
from servers import CHECKOUT, run

PROJECT = tomllib.loads((CHECKOUT / "client/python/pyproject.toml").read_text())["project"]
OLDEST = [requirement.replace(">=", "==") for requirement in PROJECT["dependencies"]]
USE = """
import multiprocessing, pathlib, sys
import numpy as np
import variate

assert pathlib.Path(variate.__file__).is_relative_to(sys.prefix)
assert pathlib.Path(variate.__file__).with_name("py.typed").exists()
assert pathlib.Path(variate.get_include(), "variate/variate.h").exists()
assert pathlib.Path(variate.get_proto_path(), "variate/v1/samples.proto").exists()
client = variate.connect(sys.argv[1])
stream = client.create_stream(sys.prefix)
twin = client.generator(stream.address)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply(variate.Generator.normal, [stream]) == twin.normal()
assert np.array_equal(stream.normal(size=10**6), twin.normal(size=10**6))
assert client.draw_many([(stream, variate.Distribution("normal"), 1)])[0][0] == twin.normal()
program = variate.Program("param long k; input long x[]; output long y = k * x[row];", {"k": 2}, inputs={"x": [1, 2]})
assert stream.reduce(program, 2, "sum").sum == 6
try:
    client.stream("missing")
except variate.NotFound as error:
    print(error.reason, client.info()["version"])
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository with the working tree's files, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for part in ("client/python", "kernels/include", "proto"):
        shutil.copytree(CHECKOUT / part, folder / part)
    author = (
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "-c",
        "commit.gpgsign=false",
    )
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "All"], ["clean", "-fdx"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository):
    """A wheel that is built by way of a source distribution."""
    run(sys.executable, "-m", "build", "--no-isolation", repository / "client/python")
    (built,) = repository.glob("client/python/dist/*.whl")
    return built


@pytest.mark.parametrize("pins", [OLDEST, []], ids=["oldest", "newest"])
def test_installs_from_a_wheel_and_from_git(server, repository, wheel, tmp_path, pins):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    python = tmp_path / "bin" / "python"
    pip = sys.executable, "-m", "pip", "--python", python
    for package in (wheel, f"git+{repository.as_uri()}#subdirectory=client/python"):
        run(*pip, "install", "--no-compile", package, *pins)
        output = run(python, "-I", "-c", USE, server.address, cwd=tmp_path)
        assert output.decode().split() == ["STREAM_NOT_FOUND", PROJECT["version"]]
        server.connect().stream(str(tmp_path)).delete()
        run(*pip, "uninstall", "--yes", "variate")

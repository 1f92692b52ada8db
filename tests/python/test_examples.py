"""The Python examples of client/examples."""

import ctypes
import os
import re
import sys
from pathlib import Path

import cupy_kernel
import numpy as np
import pytest
import variate
from servers import BACKEND, EXAMPLES, run


@pytest.fixture
def example(server, monkeypatch, tmp_path):
    monkeypatch.setenv("VARIATE_SERVER", server.address)
    monkeypatch.chdir(tmp_path)
    return lambda name, *arguments: run(sys.executable, EXAMPLES / name, *arguments).decode()


def test_plots_poisson_draws(client, example):
    from matplotlib import image

    output = example("poisson_plot.py", "poisson.png")
    assert f"Variate: mean {client.generator(6).poisson(10.7, 1024).mean():.3f}" in output
    picture = image.imread("poisson.png")
    bars = picture[..., 2] - picture[..., 0] > 0.3
    assert [half.mean() > 0.1 for half in np.array_split(bars, 2, axis=1)] == [True, True]


def test_jobs_share_a_stream(example):
    output = example("shared_server.py")
    assert sorted(map(int, re.findall(r"--offset (\d+)", output))) == [0, 200_000, 400_000, 600_000]
    assert abs(float(output.split()[-1]) - np.pi) < 0.02


def test_a_stock_client_needs_only_the_proto_files(client, server, example, monkeypatch):
    proto = Path(variate.get_proto_path())
    Path("variate").mkdir()
    Path("variate/__init__.py").touch()
    outputs = "--python_out=.", "--grpc_python_out=."
    run(sys.executable, "-m", "grpc_tools.protoc", f"-I{proto}", *outputs, *proto.rglob("*.proto"))
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    total = client.generator(6).poisson(10.7, 10**6).sum()
    assert example("stock_client.py", server.address) == f"1000000 counts with the sum {total}\n"


@pytest.mark.skipif(BACKEND != "cuda", reason="it needs a GPU")
def test_a_cupy_kernel_draws_from_a_reservation(example):
    pytest.importorskip("cupy")
    assert "the same bits" in example("cupy_kernel.py")


def test_the_cupy_kernel_gives_the_servers_bits_on_the_host(client, tmp_path):
    text = f"""
    #define __global__
    struct {{ unsigned x; }} blockIdx, blockDim, threadIdx;
    {cupy_kernel.KERNEL}
    static_assert(variate::kValuesVersion == {variate.VALUES_VERSION});
    extern "C" void Launch(const variate::Address* first, unsigned years, double* losses) {{
      for (threadIdx.x = 0; threadIdx.x < years; ++threadIdx.x) Losses(*first, years, losses);
    }}"""
    flags = "-std=c++20", "-shared", "-fPIC", f"-I{variate.get_include()}", "-xc++", "-"
    run(os.environ.get("CXX", "c++"), *flags, "-o", tmp_path / "kernel.so", input=text.encode())
    rng = client.generator(2**63 + 1, offset=2**40, subsequence=7)
    first, losses = rng.address.to_struct(), np.empty(100)
    ctypes.CDLL(tmp_path / "kernel.so").Launch(first.ctypes, len(losses), losses.ctypes)
    np.testing.assert_array_equal(losses, rng.draw(variate.Program(cupy_kernel.PROGRAM), 100))


def test_a_dask_array_equals_a_single_draw(client, stream):
    from dask.distributed import Client as Cluster
    from dask_array import random_array

    source, shape = variate.Distribution("gamma", shape=2.5), (100, 30, 7)
    twin = client.generator(stream.address)
    with Cluster(n_workers=2, host="127.0.0.1", dashboard_address=None):
        for rows in (13, 50):
            values = random_array(client, stream, source, shape, rows).compute()
            np.testing.assert_array_equal(values, twin.draw(source, shape), strict=True)

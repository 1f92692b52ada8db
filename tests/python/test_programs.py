"""Programs, and arrays on the server."""

import pickle

import numpy as np
import pytest
import variate
from servers import EXAMPLES
from variate import Distribution, Program

WALK = """
param float sigma = 1;
param bool mirrored = false;
output long ups;
output float path[3];
for (int i = 0; i < 3; ++i) {
  float step = normalf(0, sigma);
  ups += step > 0;
  path[i] = (i > 0 ? path[i - 1] : 0) + (mirrored ? -step : step);
}"""


def test_equals_the_command_line(server, rng):
    file = EXAMPLES / "asian_option.vc"
    flags = f"--program={file}", "strike=90", "--seed=1", "--count=20", "--format=raw"
    program = pickle.loads(pickle.dumps(Program(file.read_text(), {"strike": 90})))
    assert rng.draw(program, 20).tobytes() == server.command("sample", *flags)


def test_outputs_are_fields(client):
    walks = client.generator(1).draw(Program(WALK, {"sigma": 0.5}), (2, 5))
    assert walks.dtype == np.dtype([("ups", "i8"), ("path", "f4", 3)])
    steps = np.diff(walks["path"], prepend=0)
    np.testing.assert_array_equal(walks["ups"], (steps > 0).sum(-1))
    mirrored = Program(WALK, {"sigma": 0.5, "mirrored": True}, outputs="path")
    out = client.generator(1).draw(mirrored, out=np.empty((2, 5, 3), "f4"))
    np.testing.assert_array_equal(out, -walks["path"])
    assert client.generator(1).draw(Program(WALK, {"sigma": 0.5})) == walks[0, 0]


def test_describes_a_program(client):
    described = client.check_program(WALK)
    assert described["parameters"][1] == {"name": "mirrored", "dtype": bool, "default_value": False}
    assert described["outputs"][1] == {"name": "path", "dtype": np.float32, "shape": [3]}
    with pytest.raises(ValueError, match="nomal") as raised:
        client.check_program("output double x = nomal();")
    assert raised.value.reason == "PROGRAM_INVALID"


def test_reports_the_lowest_fault_of_a_split_draw(rng):
    text = "input long x[]; output long y = x[row == 500000 || row >= 600000 ? 1 : 0];"
    with pytest.raises(variate.OutOfRange, match="500000"):
        rng.draw(Program(text, inputs={"x": [1]}), 1_200_000)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i4", "u8", ">f8", "u1", "f2", bool])
def test_uploads_and_downloads(client, dtype):
    values = (np.arange(1_200_000) % 251).astype(dtype).reshape(400, -1).T
    array = client.upload("values", values)
    assert array == client.array("values") and array in client.arrays()
    np.testing.assert_array_equal(array, values)
    array.delete()
    with pytest.raises(variate.NotFound):
        array.download()


def test_refuses_values_that_would_change(client):
    with pytest.raises(TypeError, match="complex"):
        client.upload("x", [1j])
    with pytest.raises(ValueError, match="masked"):
        client.upload("x", np.ma.masked_equal([1, 2], 1))


def test_a_program_steps_an_array(client, rng):
    first = rng.fill("state", Distribution("normal"), (2, 3))
    step = Program(
        "input double x[][]; output double y = x[row / 3][row % 3] + 1;", inputs={"x": "state"}
    )
    second = rng.fill("state", step, (2, 3))
    np.testing.assert_array_equal(second, client.generator(1).normal(size=(2, 3)) + 1)
    with pytest.raises(variate.FailedPrecondition):
        first.download()
    ups, path = rng.fill(["ups", "path"], Program(WALK), 4)
    assert (ups.shape, path.shape, path.dtype) == ((4,), (4, 3), np.float32)


def test_a_download_never_mixes_versions(server):
    with server.connect(connections=2) as client:
        client.upload("x", np.zeros(600_000))
        exchange = client._session.receive

        def replace_after_the_first(*arguments):
            exchange(*arguments)
            client.upload("x", np.ones(600_000))

        client._session.receive = replace_after_the_first
        with pytest.raises(variate.FailedPrecondition):
            client.generator(1).draw(
                Program("input double x[]; output double y = x[row];"), 600_000
            )


def test_a_files_name_is_not_taken_for_a_text():
    with pytest.raises(TypeError, match=r"pathlib\.Path\('walk\.vc'\)"):
        Program("walk.vc")

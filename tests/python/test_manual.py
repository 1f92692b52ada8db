"""Runs the shell commands and the Python code of the manual, and follows its links."""

import os
import re
import shutil
import sys

import numpy as np
import pytest
from servers import BINARIES, CHECKOUT, run

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

RUN = re.compile(r"(variate|grpcurl|seq) (?!.*--server)")
# These name other machines or start servers. Only their options are checked.
CHECKED = re.compile(r"(?:\w+=\S+ )?(variate|variate-server) ")
# These build, install, deploy or take minutes. tests/deploy and tests/client/package try most.
LEFT = re.compile(r"(\./run|export|pip|python3|docker|kubectl|helm|build/bin/\S+|tests/\S+) ")
# A short run of a few chains may give the status for no convergence.
PRELUDE = 'set -eo pipefail; exec 2>&1; variate() { command variate "$@" || [[ $? == 4 ]]; }\n'


def blocks(page, language):
    """Return each block of a language, with the output that is shown right below it."""
    pattern = rf"^```{language}\n([^`]*)```\n(?:\n```text\n([^`]*)```)?"
    return re.findall(pattern, page.read_text(), re.MULTILINE)


def commands(block):
    """Split a block at the ends of lines that are not continued, or inside quotes or a comment."""
    return re.findall(r"""(?=\S)(?:\\\n|'[^']*'|"[^"]*"| #.*|.)+""", block)


def lightened(command):
    command = re.sub(r"--count 1e([6-9]|\d\d)\b", "--count 1e5", command)
    return command if "--chains" in command else command.replace(" mcmc ", " mcmc --chains 16 ")


@pytest.fixture
def reader(server, client, tmp_path, monkeypatch):
    """A folder with the files that the manual speaks of, and a server with no streams."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VARIATE_SERVER", server.address)
    monkeypatch.setenv("PATH", f"{BINARIES}:{sys.prefix}/bin:{os.environ['PATH']}")
    (tmp_path / "client").symlink_to(CHECKOUT / "client")
    rng = np.random.default_rng(1)
    heights = rng.normal(67, 4, 20)
    people = np.column_stack([heights, 5 * heights - 180 + rng.normal(0, 20, 20)]).round(1)
    np.savetxt("people.csv", people, "%g", ",", header="height,weight", comments="")
    rows = "".join(f'"Doe, J.",{height},{weight}\r\n' for height, weight in people)
    (tmp_path / "sheet.csv").write_text(f"\ufeffName,Height (in),Weight (lb)\r\n{rows}")
    for name, size in ("a", 1000), ("b", 50_000):
        np.savetxt(f"{name}.txt", rng.random(size), "%.6f")
        np.savetxt(f"{name}.csv", rng.random((3, 2) if name == "a" else 3), "%.6f", ",")
        np.save(name, rng.random((3, 4)))
        client.upload(name, rng.random((3, 4)))
    np.save("rates", np.linspace(0, 200, 100))
    for name in client.streams():
        client.stream(name).delete()


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda page: page.name)
def test_commands_run(page, reader, server):
    for block, shown in blocks(page, "sh"):
        script = PRELUDE
        for command in commands(block):
            if RUN.match(command):
                script += lightened(command).replace("127.0.0.1:50051", server.address) + "\n"
            elif found := CHECKED.match(command):
                words = re.findall(r" (init|token|stream \w+)(?= )", command)[:1]
                usage = run(found[1], *" ".join(words).split(), "--help") + run(found[1], "--help")
                for option in re.findall(r"--[\w-]+", command):
                    assert f"{option} " in usage.decode(), command
            else:
                assert LEFT.match(command), f"say in this test whether to run {command}"
        if "grpcurl" in script and not shutil.which("grpcurl"):
            pytest.skip("it needs grpcurl")
        assert shown in run("bash", "-c", script).decode(errors="replace")


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_runs(page, reader):
    run(sys.executable, "-c", "\n".join(code for code, _ in blocks(page, "python")))


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
            assert heading in anchors, f"{path}#{heading}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\(docs/([\w-]+\.md)\)", PAGES[0].read_text())
    assert set(listed) == {page.name for page in PAGES[1:]}

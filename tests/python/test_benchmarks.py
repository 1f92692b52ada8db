"""The script that writes docs/performance.md."""

import re
import shutil
import subprocess
import sys

import pytest
from servers import BINARIES, CHECKOUT, run

BENCHMARKS = CHECKOUT / "tests" / "benchmarks"
REPORT = sys.executable, BENCHMARKS / "report.py"


@pytest.fixture
def page(tmp_path):
    shutil.copy(CHECKOUT / "docs" / "performance.md", tmp_path)
    return tmp_path / "performance.md"


def without(text, *sections):
    return re.sub(rf"<!-- ({'|'.join(sections)}) -->.*<!-- /\1 -->", "", text, flags=re.DOTALL)


def test_pastes_sections_and_ranks_their_rows(page, tmp_path):
    before = page.read_text()
    only = "--only=^normal, float32", "--largest=1", "--seconds=0.001", "--backend=cpu"
    timed = run(sys.executable, BENCHMARKS / "features.py", BINARIES, *only).decode()
    assert re.search(r"\| normal, float32, 1( \| [\d.]+ [mµ]?s){5} \|", timed)
    (tmp_path / "features.md").write_text(timed)
    table = "| Work | Of target |\n|---|--:|\n| slow \\1 | 1% |\n| none | |\n| level | 100% |\n"
    (tmp_path / "python.md").write_text(table)
    run(*REPORT, BINARIES, "--paste", tmp_path, "--page", page)
    after = page.read_text()
    assert timed in after and table in after
    assert "| python | 2 | 1 | 1% | 50% |" in after
    assert "| Missed | Section | Of target |\n|---|---|--:|\n| slow \\1 | python | 1% |" in after
    changed = "features", "python", "ranking"
    assert without(after, *changed) == without(before, *changed)
    assert "CPU Python" in (tmp_path / "charts" / "sizes.svg").read_text()


def test_a_section_that_fails_keeps_its_figures(page, tmp_path):
    before = page.read_text()
    command = *REPORT, tmp_path / "nothing", "kernels", "--page", page
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and done.stderr.endswith("failed: kernels\n")
    assert page.read_text() == before

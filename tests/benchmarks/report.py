#!/usr/bin/env python3
"""Run the benchmarks beside their peers, and write the tables and charts of docs/performance.md.

    report.py build/bin                          every section
    report.py build/bin transport python         only these
    report.py build/bin --save FOLDER            leave the page alone, and keep FOLDER/SECTION.md
    report.py build/bin --paste FOLDER           run nothing, and take the sections from there

A section replaces what stands between <!-- SECTION --> and <!-- /SECTION -->. One that fails leaves
its figures as they were, and the others go on.
"""

import argparse
import contextlib
import os
import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from tables import tables_of
from transport.rig import Rig

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

# Each script, and its arguments. BIN is the folder of the programs.
SECTIONS = {
    "features": "features.py BIN",
    "kernels": "kernels/compare.py BIN/kernel_benchmark",
    "vectors": "kernels/compare_vectors.py BIN/vector_benchmark",
    "reductions": "kernels/reductions.py BIN/reduction_benchmark",
    "mcmc": "mcmc/benchmark.py",
    "programs": "transport/programs.py BIN",
    "transport": "transport/benchmark.py BIN --seconds 0.5",
    "python": "transport/python_client.py BIN",
}
ON_A_GPU_ONLY = {"vectors", "reductions", "mcmc"}


def gpu_name() -> str:
    """Return the first GPU with its driver, or nothing."""
    if not shutil.which("nvidia-smi"):
        return ""
    query = ["nvidia-smi", "--id=0", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    found = subprocess.run(query, capture_output=True, text=True, check=False)
    return "" if found.returncode else "{} (driver {})".format(*found.stdout.strip().split(", "))


def hardware() -> str:
    facts = dict(re.findall(r"(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    vectors = "AVX-512" if "avx512f" in facts["flags"].split() else "no AVX-512"
    cores = f"{len(os.sched_getaffinity(0))} cores of {facts['model name']}, with {vectors}"
    return f"{gpu_name() or 'No GPU'}; {cores}."


def measure(name: str, binaries: Path) -> str:
    """Run a section's script, and return its output under the command and the hardware."""
    script, *arguments = SECTIONS[name].split()
    command = [sys.executable, HERE / script, *(a.replace("BIN", str(binaries)) for a in arguments)]
    environment = os.environ | {"PATH": f"{binaries}{os.pathsep}{os.environ['PATH']}"}
    with contextlib.ExitStack() as stack:
        if name == "mcmc":
            rig = Rig(argparse.Namespace(binaries=binaries, backend="auto", scratch=None), {})
            stack.enter_context(rig.stack)
            environment["VARIATE_SERVER"] = rig.serve("state")
        output = subprocess.check_output(command, cwd=ROOT, env=environment, text=True)
    shown = SECTIONS[name].replace("BIN", "build/bin")
    return f"`tests/benchmarks/{shown}`. {hardware()}\n\n{output.strip()}\n"


class Page:
    """A text with marked sections."""

    def __init__(self, text: str) -> None:
        self.text = text

    def _span(self, name: str) -> slice:
        found = re.search(rf"<!-- {name} -->\n(.*)<!-- /{name} -->", self.text, re.DOTALL)
        if not found:
            sys.exit(f"the page lacks the lines <!-- {name} --> and <!-- /{name} -->")
        return slice(*found.span(1))

    def __getitem__(self, name: str) -> str:
        return self.text[self._span(name)]

    def __setitem__(self, name: str, content: str) -> None:
        span = self._span(name)
        self.text = f"{self.text[: span.start]}\n{content.strip()}\n\n{self.text[span.stop :]}"


def shares_of_target(page: Page) -> dict[str, list[tuple[float, str]]]:
    """Return the percentage and the name of each row that has a target, by table."""
    shares = {}
    for name in SECTIONS:
        for number, table in enumerate(tables_of(page[name]), 1):
            rows = [
                (float(share[1]), next(iter(row.values())))
                for row in table
                if (share := re.match(r"([\d.]+)%", row.get("Of target", "")))
            ]
            if rows:
                shares[f"{name}, table {number}" if number > 1 else name] = rows
    return shares


def ranking(shares: dict[str, list[tuple[float, str]]]) -> str:
    """Return a summary of each table, and all rows that miss, the worst first."""
    lines = ["| Section | Targets | Met | Lowest | Median |", "|---|--:|--:|--:|--:|"]
    for table, rows in shares.items():
        each = [share for share, _ in rows]
        met, median = sum(share >= 100 for share in each), statistics.median(each)
        lines.append(f"| {table} | {len(each)} | {met} | {min(each):.0f}% | {median:.0f}% |")
    ranked = sorted((*row, table) for table, rows in shares.items() for row in rows)
    if missed := [
        f"| {work} | {table} | {share:g}% |" for share, work, table in ranked if share < 100
    ]:
        lines += ["", "| Missed | Section | Of target |", "|---|---|--:|", *missed]
    return "\n".join(lines)


def publish(sections: dict[str, str], path: Path) -> None:
    """Put the sections into the page, and make its ranking and charts from all that it then holds."""
    import charts  # A machine that only measures needs no matplotlib.

    page = Page(path.read_text())
    for name, content in sections.items():
        page[name] = content
    shares = shares_of_target(page)
    page["ranking"] = ranking(shares)
    path.write_text(page.text)
    folder = path.parent / "charts"
    folder.mkdir(exist_ok=True)
    charts.draw_ranking(shares, folder / "ranking.svg")
    charts.draw_sizes(tables_of(page["features"]), folder / "sizes.svg")
    charts.draw_kernels(tables_of(page["kernels"]), folder / "kernels.svg")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binaries", type=Path, help="the folder of the built programs")
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "performance.md")
    way = parser.add_mutually_exclusive_group()
    way.add_argument("--save", type=Path, metavar="FOLDER")
    way.add_argument("--paste", type=Path, metavar="FOLDER")
    options = parser.parse_intermixed_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section is named {', '.join(sorted(unknown))}")

    if options.paste:
        saved = [name for name in SECTIONS if (options.paste / f"{name}.md").exists()]
        if missing := set(options.sections or saved or SECTIONS) - set(saved):
            parser.error(f"{options.paste} lacks {', '.join(f'{n}.md' for n in sorted(missing))}")
        names = options.sections or saved
        return publish({n: (options.paste / f"{n}.md").read_text() for n in names}, options.page)
    failed = []
    for name in options.sections or SECTIONS:
        if name in ON_A_GPU_ONLY and not gpu_name():
            print(f"== {name}: skipped, since it needs a GPU", file=sys.stderr)
            continue
        print(f"== {name}", file=sys.stderr)
        try:
            content = measure(name, options.binaries.resolve())
        except subprocess.CalledProcessError:
            failed.append(name)
            continue
        print(content, flush=True)
        if options.save:
            options.save.mkdir(parents=True, exist_ok=True)
            (options.save / f"{name}.md").write_text(content)
        else:
            publish({name: content}, options.page)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()

"""perf_tests/report.py, on results that are written here."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = """Before.

<!-- table: cuda double -->
| Case | keel, µs | Fastest peer | Ratio | Set-up, µs |
|---|--:|---|--:|--:|
| spmv/mesh | 1 | old | 1.00 | 1 |
| spmv/mesh, unplanned |
| add/without_peer | 2 | old | 2.00 | |
| add/failed | 3 | old | 3.00 | |
| add/not_run | 4 | old | 4.00 | |
<!-- end -->

<!-- table: openmp double -->
| Case | keel, ms |
|---|--:|
| spmv/mesh | 5 |
<!-- end -->

<!-- table: cuda double complex -->
| Case | Ratio |
|---|--:|
| spmv/mesh | 6.00 |
<!-- end -->
"""


def timed(name: str, time: float, **more: object) -> dict[str, object]:
    return {"run_name": f"{name}/manual_time", "run_type": "iteration", "real_time": time, "time_unit": "us", **more}


RUNS = [
    *(timed("spmv/mesh/keel_planned", time, setup_us=10 * time) for time in (9000.0, 1200.0, 1000.0)),
    timed("spmv/mesh/keel_planned", 1e6, run_type="aggregate"),
    timed("spmv/mesh/keel_unplanned", 4.0, time_unit="ms"),
    timed("spmv/mesh/cusparse_csr", 5000.0),
    timed("spmv/mesh/cusparse_sell", 3000.0),
    timed("add/without_peer/keel", 7.0),
    timed("add/failed/keel", 7.0, error_occurred=True),
    timed("add/failed/cusparse", 7.0),
]


def report(folder: Path, page: str, backend: str, *flags: str) -> tuple[subprocess.CompletedProcess[str], str]:
    """Return how the script ended, and the page after it."""
    context = {"kokkos": f"40601 {backend}", "precision": "double"}
    (folder / "results.json").write_text(json.dumps({"context": context, "benchmarks": RUNS}))
    (folder / "page.md").write_text(page, encoding="utf-8")
    command = [sys.executable, str(ROOT / "perf_tests" / "report.py"), "results.json", "--page", "page.md", *flags]
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return ended, (folder / "page.md").read_text(encoding="utf-8")


def test_only_the_rows_that_were_measured_in_full_change(tmp_path: Path) -> None:
    ended, page = report(tmp_path, PAGE, "Cuda", "--table", "ratios.md", "--chart", "ratios.svg")
    assert page == PAGE.replace("| 1 | old | 1.00 | 1 |", "| 1,200 | cusparse_sell | 2.50 | 12,000 |").replace(
        "unplanned |", "unplanned | 4,000 | cusparse_sell | 0.75 | |"
    )
    assert [line.split()[4] for line in ended.stdout.splitlines()] == ["add/without_peer", "add/failed", "add/not_run"]
    assert "| keel_planned | 1,200 | cusparse_sell | 3,000 | 2.50 |" in (tmp_path / "ratios.md").read_text("utf-8")
    assert ">2.50<" in (tmp_path / "ratios.svg").read_text("utf-8")


def test_a_run_writes_its_own_backends_tables(tmp_path: Path) -> None:
    assert report(tmp_path, PAGE, "OpenMP")[1] == PAGE.replace("| 5 |", "| 1.20 |")


@pytest.mark.parametrize(
    ("page", "backend", "reason"),
    [
        (PAGE, "HIP", "no table for hip double"),
        (PAGE.replace("keel, ms", "Speed"), "Cuda", "Speed"),
        (PAGE.replace("<!-- end -->", "", 1), "Cuda", "<!-- end -->"),
    ],
    ids=["backend", "heading", "end"],
)
def test_a_page_that_does_not_fit_is_refused_and_kept(tmp_path: Path, page: str, backend: str, reason: str) -> None:
    ended, after = report(tmp_path, page, backend)
    assert ended.returncode == 1
    assert reason in ended.stderr
    assert after == page


def test_the_manuals_tables_can_be_written(tmp_path: Path) -> None:
    _, page = report(tmp_path, (ROOT / "docs" / "performance.md").read_text(encoding="utf-8"), "OpenMP")
    assert "| spmv/mesh, unplanned | 4.00 | cusparse_sell | 0.75 |" in page

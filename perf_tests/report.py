"""Turn keel_perf's JSON into a table of ratios, a chart of them, and the tables of a page of the manual."""

import argparse
import json
import math
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from pathlib import Path

SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
PEERS = ("cusparse", "cusolver", "cublas", "mkl", "hypre", "kokkoskernels", "openblas", "lapack")
# The form that a user would choose for speed. The table has the others too.
CHARTED = ("keel", "keel_planned")
# A table of the page, after a comment that names the backend and the precision, such as "cuda double complex".
MARKED_TABLE = re.compile(r"<!-- table: (.*) -->\n((?:\|.*\|\n){2,})<!-- end -->")

# For each implementation of one routine/case, its "seconds" and its counters.
Forms = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Comparison:
    """One of keel's forms beside the fastest form of one peer."""

    case: str
    ours: str
    seconds: float
    peer: str
    peer_seconds: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


def read_results(path: Path) -> tuple[str, dict[str, Forms]]:
    """Return the run's backend and precision, and the medians of each routine/case."""
    results = json.loads(path.read_text(encoding="utf-8"))
    samples: dict[tuple[str, str], list[dict[str, float]]] = defaultdict(list)
    for run in results["benchmarks"]:
        if run["run_type"] == "iteration" and not run.get("error_occurred") and not run.get("skipped"):
            routine, case, form = run["run_name"].split("/")[:3]
            figures = {name: value for name, value in run.items() if isinstance(value, (int, float))}
            figures["seconds"] = run["real_time"] * SECONDS[run["time_unit"]]
            samples[f"{routine}/{case}", form].append(figures)
    cases: dict[str, Forms] = defaultdict(dict)
    for (case, form), runs in samples.items():
        cases[case][form] = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    context = results["context"]
    return f"{context['kokkos'].split()[-1].lower()} {context['precision']}", cases


def fastest_peer(forms: Forms) -> str:
    """Return its name, or "" if there is none."""
    return min((name for name in forms if name.startswith(PEERS)), key=lambda name: forms[name]["seconds"], default="")


def compare(cases: dict[str, Forms]) -> list[Comparison]:
    """Set each of keel's forms beside the fastest peer of its case."""
    return [
        Comparison(case, ours, figures["seconds"], peer, forms[peer]["seconds"])
        for case, forms in cases.items()
        for ours, figures in forms.items()
        if ours.startswith("keel") and (peer := fastest_peer(forms))
    ]


def table(comparisons: list[Comparison]) -> str:
    lines = ["| Case | Form | µs | Fastest peer | µs | Ratio |", "|---|---|--:|---|--:|--:|"]
    lines += [
        f"| {c.case} | {c.ours} | {c.seconds * 1e6:,.0f} | {c.peer} | {c.peer_seconds * 1e6:,.0f} | {c.ratio:.2f} |"
        for c in comparisons
    ]
    return "\n".join(lines) + "\n"


def chart(comparisons: list[Comparison]) -> str:
    """Draw bars from 1 on a logarithmic axis, in two columns, so that a loss points left."""
    bars = [c for c in comparisons if c.ours in CHARTED]
    rows = math.ceil(len(bars) / 2)
    width, line, top, per_doubling = 450, 16, 46, 38
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {2 * width} {top + line * rows}" '
        'font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="8" y="20" font-size="14">The fastest peer’s time over keel’s</text>',
    ]
    for index, bar in enumerate(bars):
        one, y = index // rows * width + 220, top + index % rows * line
        length = per_doubling * math.log2(bar.ratio)
        colour = "#1f6fb2" if bar.ratio >= 1 else "#c0392b"
        parts += [
            f'<text x="{one - 212}" y="{y}">{escape(bar.case)}</text>',
            f'<rect x="{one + min(length, 0):.1f}" y="{y - 10}" width="{max(abs(length), 1):.1f}" height="12" '
            f'fill="{colour}"/>',
            f'<text x="{one + max(length, 0) + 4:.1f}" y="{y}">{bar.ratio:.2f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def microseconds(forms: Forms, form: str) -> str:
    return f"{forms[form]['seconds'] * 1e6:,.0f}"


def milliseconds(forms: Forms, form: str) -> str:
    value = forms[form]["seconds"] * 1e3
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def ratio(forms: Forms, form: str) -> str:
    return f"{forms[fastest_peer(forms)]['seconds'] / forms[form]['seconds']:.2f}"


def time_and_ratio(forms: Forms, form: str) -> str:
    return f"{microseconds(forms, form)} ({ratio(forms, form)})"


# The text under each heading, from a case and the row's form of keel. A KeyError means that it was not measured.
COLUMNS: dict[str, Callable[[Forms, str], str]] = {
    "keel, µs": microseconds,
    "keel, ms": milliseconds,
    "Ratio": ratio,
    "Fastest peer": lambda forms, _: fastest_peer(forms),
    "Its time, µs": lambda forms, _: microseconds(forms, fastest_peer(forms)),
    "Planned": lambda forms, _: time_and_ratio(forms, "keel_planned"),
    "Planned, extended": lambda forms, _: time_and_ratio(forms, "keel_extended"),
    "Unplanned": lambda forms, _: time_and_ratio(forms, "keel_unplanned"),
    "Set-up, µs": lambda forms, ours: f"{forms[ours]['setup_us']:,.0f}",
    "Products to repay it": lambda forms, ours: f"{n:,.0f}" if (n := forms[ours]["break_even"]) > 0 else "never",
    "`update_values`, µs": lambda forms, ours: f"{forms[ours]['update_us']:,.0f}",
    "Memory, over CSR's": lambda forms, ours: f"{forms[ours]['memory']:.2f}",
    "Levels": lambda forms, ours: f"{forms[ours]['levels']:,.0f}",
    "By levels, µs": lambda forms, _: microseconds(forms, "by_levels"),
    "`CsrMatrix`": lambda forms, _: f"{forms['keel_csr']['of_copy']:.2f}",
    "`BsrMatrix`": lambda forms, _: f"{forms['keel_bsr']['of_copy']:.2f}",
    "Vector": lambda forms, _: f"{forms['keel_vector']['of_copy']:.2f}",
}


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")[1:-1]]


def measured_row(headings: list[str], line: str, cases: dict[str, Forms]) -> str | None:
    """Return the row with new figures, or None if it would lose any. Its first cell is "routine/case[, form]"."""
    name, *old = cells_of(line)
    case, _, form = name.partition(", ")
    forms = cases.get(case, {})
    ours = f"keel_{form}" if form else "keel" if "keel" in forms else "keel_planned"

    def cell(heading: str) -> str:
        try:
            return COLUMNS[heading](forms, ours)
        except KeyError:
            return ""

    new = [cell(heading) for heading in headings]
    if not any(new) or any(before and not now for before, now in zip(old, new, strict=False)):
        return None
    return "|" + "".join(f" {text} |" if text else " |" for text in [name, *new])


def with_tables(page: str, runs: dict[str, dict[str, Forms]]) -> str:
    """Write the marked tables of these runs' backends and precisions, and name the rows that stay as they were."""
    if len(MARKED_TABLE.findall(page)) != page.count("<!-- table:"):
        sys.exit("error: each <!-- table: ... --> must be followed by a table and <!-- end -->, with no blank line")
    if missing := runs.keys() - {run for run, _ in MARKED_TABLE.findall(page)}:
        sys.exit(f"error: the page has no table for {' or '.join(sorted(missing))}")

    def rewritten(match: re.Match[str]) -> str:
        run, (header, rule, *lines) = match[1], match[2].splitlines()
        headings = cells_of(header)[1:]
        if unknown := [heading for heading in headings if heading not in COLUMNS]:
            sys.exit(f"error: the headings {unknown} are not among {list(COLUMNS)}")
        if run not in runs:
            return match[0]
        rows = []
        for line in lines:
            row = measured_row(headings, line, runs[run])
            if row is None:
                print(f"not measured in full: {cells_of(line)[0]} ({run})")
            rows.append(row or line)
        return "\n".join([f"<!-- table: {run} -->", header, rule, *rows, "<!-- end -->"])

    return MARKED_TABLE.sub(rewritten, page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="a later file's case replaces an earlier one's")
    parser.add_argument("--table", type=Path, help="write every ratio here, as Markdown")
    parser.add_argument("--chart", type=Path, help="draw the ratios here, as SVG")
    parser.add_argument("--page", type=Path, help="write the figures into this page's marked tables")
    arguments = parser.parse_args()
    runs: dict[str, dict[str, Forms]] = defaultdict(dict)
    for run, cases in map(read_results, arguments.results):
        runs[run].update(cases)
    if not (arguments.table or arguments.chart or arguments.page):
        parser.error("give --table, --chart or --page")
    if len(runs) > 1 and (arguments.table or arguments.chart):
        parser.error(f"--table and --chart take one backend and precision, and these are {' and '.join(runs)}")
    if arguments.page:
        arguments.page.write_text(with_tables(arguments.page.read_text(encoding="utf-8"), runs), encoding="utf-8")
    for path, write in ((arguments.table, table), (arguments.chart, chart)):
        if path:
            path.write_text(write(compare(*runs.values())), encoding="utf-8")


if __name__ == "__main__":
    main()

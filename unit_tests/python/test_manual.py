import inspect
import os
import re
import subprocess
import tomllib
from pathlib import Path

import pytest

import keel

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
RELEASES = (ROOT / "unit_tests" / "package" / "releases.txt").read_text().split()


def run_examples(page: str) -> None:
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert examples
    exec("".join(examples), {})


def test_the_examples_run_in_order(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    run_examples(PAGE)


@pytest.mark.parametrize("commit", RELEASES)
def test_a_releases_examples_still_run(commit: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    page = subprocess.run(["git", "show", f"{commit}:docs/python.md"], cwd=ROOT, capture_output=True, check=False)
    if page.returncode != 0:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"release {commit} is not in git's history")
    run_examples(page.stdout.decode())


def test_the_distribution_has_its_own_name_and_the_manual_gives_it() -> None:
    name = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["name"]
    assert name != "keel"
    assert f"`{name}`" in PAGE


@pytest.mark.parametrize("name", keel.__all__)
def test_a_public_name_is_documented(name: str) -> None:
    assert re.search(rf"`(keel\.)?{name}\b", PAGE)
    assert inspect.getdoc(getattr(keel, name))

"""Relapse as users get it: a wheel, installed far from the checkout and never written to."""

import os
import shutil
import subprocess
import sys
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for name in ("src", "repros", "results", "tests"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("*.egg-info"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    return site


def test_the_wheel_has_one_package_and_no_pytest_entry_point(site):
    assert sorted(path.name.split("-")[0] for path in site.iterdir()) == [
        "relapse",
        "torch_relapse",
    ]
    assert "pytest11" not in next(site.glob("*.dist-info/entry_points.txt")).read_text()


def test_the_wheel_has_every_file_of_the_source_and_the_suite(site):
    def files(folder):
        found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(folder) for path in found}

    assert files(ROOT / "src" / "relapse") <= files(site / "relapse")
    for part in ("repros", "results", "tests/regressions"):
        assert files(ROOT / part) == files(site / "relapse" / "bundled" / part)


@pytest.mark.parametrize("there", ["2.8.0", "2.8.0a0+gitabc1234", "2.17.0.dev20261201+cu130"])
def test_a_torch_that_is_already_there_satisfies_the_wheel(site, there):
    metadata = message_from_bytes(next(site.glob("*.dist-info/METADATA")).read_bytes())
    (torch,) = (r for r in map(Requirement, metadata.get_all("Requires-Dist")) if r.name == "torch")
    assert torch.specifier.contains(there)


def test_the_installed_cases_run_from_a_strangers_project(site, relapse, tmp_path):
    (tmp_path / "conftest.py").write_text("raise SystemExit('this project has no say')")
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
    before = set(site.rglob("*"))
    env = {"PYTHONPATH": os.fspath(site), "PYTHONDONTWRITEBYTECODE": "1"}
    ran = relapse("run", "-m", "cpu", "--issue", "181512", "-n", "1", "-v", env=env)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "5 passed" in ran.stdout or "4 passed, 1 xfailed" in ran.stdout
    assert f"rootdir: {site}" in ran.stdout
    assert set(site.rglob("*")) == before


@pytest.mark.long
def test_the_cases_run_inside_a_clone_of_pytorch(relapse, tmp_path):
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch" / "__init__.py").write_text(
        "raise ImportError('this clone was never built')"
    )
    ran = relapse("run", "-m", "cpu and control", "--issue", "198364", "-n", "1")
    assert (ran.returncode, "1 passed" in ran.stdout) == (0, True), ran.stdout + ran.stderr

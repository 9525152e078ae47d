"""Imports run one way, and the code that runs beside a bare torch needs nothing else."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import relapse

PACKAGE = Path(relapse.__file__).parent
FLOORS = ["model", "execution", "builds", "workflows", "reports", "plugin", "cli"]


def imports(folder):
    for file in (PACKAGE / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((file, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((file, f"{node.module}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize("floor", FLOORS[:-1])
def test_no_floor_imports_one_above_it(floor):
    above = tuple(f"relapse.{name}" for name in FLOORS[FLOORS.index(floor) + 1 :])
    assert [(file.name, name) for file, name in imports(floor) if name.startswith(above)] == []


@pytest.mark.parametrize(
    ("folder", "allowed"), [("model", ()), ("execution/child", ("torch", "triton"))]
)
def test_the_interpreter_under_test_needs_torch_alone(folder, allowed):
    known = {*sys.stdlib_module_names, "relapse", *allowed}
    assert {name.split(".")[0] for _, name in imports(folder)} <= known


def test_torch_and_the_childs_code_are_imported_in_the_child_alone():
    inside = ("torch", "relapse.execution.child")
    assert [
        (f.name, n) for f, n in imports("") if n.startswith(inside) and "child" not in f.parts
    ] == []


def test_the_command_line_starts_without_torch():
    probe = "import sys, relapse.cli.app; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", probe], cwd=PACKAGE.parent).returncode == 0


def test_a_broken_install_is_not_read_as_a_bad_commit(relapse, tmp_path):
    (tmp_path / "typer.py").write_text("raise ImportError('typer is damaged')")
    done = relapse("check", "181512", env={"PYTHONPATH": f"{tmp_path}:{PACKAGE.parent}"})
    assert done.returncode == 128
    assert "typer is damaged" in done.stderr

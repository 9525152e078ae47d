"""The command starts quickly and fails safely. `lint-imports` checks what may import what."""

import ast
import subprocess
import sys
from pathlib import Path

import relapse

PACKAGE = Path(relapse.__file__).parent


def test_no_floor_imports_what_it_must_not():
    command = [sys.executable, "-c", "from importlinter import cli; cli.lint_imports_command()"]
    done = subprocess.run(
        [*command, "--no-cache"], cwd=PACKAGE.parents[1], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_package_above_a_commands_code_for_the_child_imports_anything():
    """The child runs these files too, which the contracts do not see."""
    found = [*PACKAGE.glob("workflows/*/in_child.py"), *PACKAGE.glob("workflows/*/in_child")]
    packages = {PACKAGE / "workflows", *(one.parent for one in found), *filter(Path.is_dir, found)}
    assert found
    for package in packages:
        statements = ast.parse((package / "__init__.py").read_bytes()).body
        assert [type(statement) for statement in statements] == [ast.Expr], package


def test_the_command_line_starts_without_torch():
    probe = "import sys, relapse.cli.app; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", probe], cwd=PACKAGE.parent).returncode == 0


def test_a_broken_install_is_not_read_as_a_bad_commit(relapse, tmp_path):
    (tmp_path / "typer.py").write_text("raise ImportError('typer is damaged')")
    done = relapse("check", "181512", env={"PYTHONPATH": f"{tmp_path}:{PACKAGE.parent}"})
    assert done.returncode == 128
    assert "typer is damaged" in done.stderr

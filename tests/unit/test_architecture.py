"""The command starts quickly and fails safely. `lint-imports` checks what may import what."""

import ast
import subprocess
import sys
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import relapse

PACKAGE = Path(relapse.__file__).parent
TREES = {
    file.relative_to(PACKAGE): ast.parse(file.read_bytes())
    for file in sorted(PACKAGE.rglob("*.py"))
    if "bundled" not in file.relative_to(PACKAGE).parts
}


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


def test_no_folder_of_source_has_over_22_files():
    counts = Counter(file.parent for file in TREES)
    assert {folder: count for folder, count in counts.items() if count > 22} == {}


def imported_by(file, modules):
    """Yields the modules of ours that a file imports, at its top or inside a function."""
    for node in ast.walk(TREES[file]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in modules)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            for whole in (f"{node.module}.{alias.name}" for alias in node.names):
                yield from [name for name in (whole, node.module) if name in modules][:1]


def test_no_modules_import_each_other_in_a_circle():
    names = (".".join(("relapse", *file.with_suffix("").parts)) for file in TREES)
    modules = dict(zip((name.removesuffix(".__init__") for name in names), TREES, strict=True))
    imports = {name: set(imported_by(file, modules)) for name, file in modules.items()}
    assert "relapse.model.case" in imports["relapse.model.program"]
    TopologicalSorter(imports).prepare()  # its error names the circle


def test_no_class_name_is_used_twice():
    files = defaultdict(list)
    for file, tree in TREES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                files[node.name.lstrip("_")].append(str(file))
    assert {name: where for name, where in files.items() if len(where) > 1} == {}


def is_literal(node):
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    return is_text or isinstance(node, ast.JoinedStr | ast.List | ast.Tuple)


def is_count(node):
    """Syntax cannot show that a name is a boolean, so a count must look like one."""
    match node:
        case ast.Constant(value):
            return type(value) is int
        case ast.Call(func=ast.Name("len" | "min" | "max" | "sum")):
            return True
        case ast.BinOp(left, _, right):
            return is_count(left) or is_count(right)
        case ast.Name(name) | ast.Attribute(attr=name):
            return name.endswith(("count", "depth", "jobs", "level", "size", "width", "N"))
    return False


def test_no_string_or_list_is_multiplied_by_a_boolean():
    found = [
        f"{file}:{node.lineno}"
        for file, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)
        for one, other in ((node.left, node.right), (node.right, node.left))
        if is_literal(one) and not is_count(other)
    ]
    assert found == [], "Write `x if condition else ...`, or name the number `..._count`."

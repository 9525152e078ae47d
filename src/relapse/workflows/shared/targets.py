"""This module finds the programs that a command line names."""

import ast
import importlib.util
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from relapse.model.entries import Entry, Module, Notebook, Script, Surroundings
from relapse.model.errors import RelapseError
from relapse.model.parsing import parse
from relapse.model.program import Program, Target
from relapse.model.settings import Settings
from relapse.process.environment import compiler_settings
from relapse.workflows import suite

MAX_SCRIPT_BYTES = 2**20
MAX_NOTEBOOK_BYTES = 256 * 2**20  # a notebook's stored outputs count towards this


def resolve(text: str, arguments: Sequence[str] = ()) -> Target:
    """Finds a TARGET: a case's number or name, the path of its test module, or any program's."""
    path = Path(text)
    if not path.is_file():
        if path.suffix.lower() in (".py", ".ipynb") or path.is_dir():
            raise RelapseError(f"{text} is not a file. Give a script's path, or a case's number.")
        cases = suite.find(text)
    elif path.name.startswith("test_") and suite.MODULES.as_posix() in path.resolve().as_posix():
        cases = suite.load_module(path.resolve())
    else:
        entry = (_notebook if path.suffix.lower() == ".ipynb" else script)(path, tuple(arguments))
        return Target(str(path), (_users_program(entry, str(path)),), entry.path)
    if arguments:
        raise RelapseError(
            f"{text} is a case, and takes no script arguments: {' '.join(arguments)}"
        )
    if not cases:
        raise RelapseError(f"{text} declares no case. Give it a `test_x = regression(...)`.")
    return Target.of(cases, text)


def module(name: str, arguments: Sequence[str] = ()) -> Target:
    """Returns the target of `-m NAME`.

    Whether there is such a module, only the build's own interpreter can say.
    """
    if not re.fullmatch(r"\w+(\.\w+)*", name) or name.endswith(".py"):
        raise RelapseError(f"-m takes a module's name, such as package.train, not {name!r}.")
    entry = Module(name=name, folder=str(Path.cwd()), arguments=tuple(arguments))
    return Target(f"-m {name}", (_users_program(entry, f"-m {name}"),), f"--module={name}")


def _users_program(entry: Entry, name: str) -> Program:
    return Program.at(entry, name).under(Settings(env=compiler_settings()))


def surrounded(target: Target, surroundings: Surroundings) -> Target:
    """Gives a user's program the command's standard input, and its leave to write."""
    programs = (
        replace(program, entry=replace(program.entry, surroundings=surroundings))
        for program in target.programs
    )
    return replace(target, programs=tuple(programs))


def script(path: Path, arguments: tuple[str, ...] = ()) -> Entry:
    parse_script(path)
    return Script(path=str(path.absolute()), folder=str(path.resolve().parent), arguments=arguments)


def parse_script(path: Path) -> ast.Module:
    if path.stat().st_size > MAX_SCRIPT_BYTES:
        raise RelapseError(f"{path} is over the limit of 1 MiB for a script. Move its data out.")
    try:
        return parse(path.read_bytes(), path)
    except (SyntaxError, ValueError) as error:
        raise RelapseError(f"{path} does not parse as Python: {error}. Mend that first.") from None


def _notebook(path: Path, arguments: tuple[str, ...]) -> Entry:
    ipython = importlib.util.find_spec("IPython")
    if not (ipython and ipython.origin and importlib.util.find_spec("nbformat")):
        raise RelapseError(
            "Notebooks need nbformat and IPython. Install Relapse with its extra: "
            "pip install '.[notebook]'."
        )
    import nbformat

    if path.stat().st_size > MAX_NOTEBOOK_BYTES:
        raise RelapseError(f"{path} is over the limit of 256 MiB. Clear its outputs.")
    try:
        notebook = nbformat.reads(json.dumps(json.loads(path.read_bytes())), as_version=4)  # type: ignore[no-untyped-call]
        stated = notebook.metadata.get("kernelspec", {}), notebook.metadata.get("language_info", {})
        numbered = enumerate(notebook.cells, 1)
        cells = tuple((n, str(cell.source)) for n, cell in numbered if cell.cell_type == "code")
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError) as error:
        said = str(error).partition("\n")[0]
        raise RelapseError(
            f"{path} is not a notebook ({said}). Save it again from Jupyter."
        ) from None
    language = stated[0].get("language") or stated[1].get("name") or "python"
    if not str(language).lower().startswith("python"):
        raise RelapseError(
            f"{path} is a notebook in {language}, not Python. Only Python can be run."
        )
    return Notebook(
        path=str(path.absolute()),
        folder=str(path.resolve().parent),
        arguments=arguments,
        cells=cells,
        ipython=str(Path(ipython.origin).parents[1]),
    )

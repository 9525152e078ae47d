"""This module runs a program by its entry, as the user would.

This module does not import torch: the program does, after whatever variables it sets first.
"""

import ast
import importlib.util
import multiprocessing.util
import runpy
import sys
import threading
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from relapse.model.entries import Entry, Module, Notebook, Repro
from relapse.model.errors import NoSuchProgram
from relapse.model.failure import Failure
from relapse.observe import exceptions
from relapse.observe.session import Session
from relapse.observe.tasks import RunPlainly


def perform(task: RunPlainly) -> Failure | None:
    return run(task.entry)


def run(entry: Entry, *, asserts: bool = True) -> Failure | None:
    """Runs the program, and returns how it failed, if it did."""
    try:
        if isinstance(entry, Module):
            _run_module(entry)
        elif isinstance(entry, Notebook):
            session = Session.inherited()
            run_notebook(entry, session.write if session else lambda note: None)
        else:
            run_script(entry, optimize=0 if asserts else 1)
    except NoSuchProgram:
        raise
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):
            return exceptions.describe(error)
    _await_workers()
    return None


def run_script(
    entry: Entry, tree: ast.Module | None = None, *, optimize: int = 0, **names: object
) -> None:
    """Runs a script as `__main__`.

    `tree` takes the place of the file's own code, and `names` are given to it.
    """
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(main).update(names, __file__=entry.path)
    _prepare(entry)
    source = tree or Path(entry.path).read_bytes()
    exec(compile(source, entry.path, "exec", dont_inherit=True, optimize=optimize), vars(main))


def run_notebook(notebook: Notebook, write: Callable[[object], None], folder: str = "") -> None:
    _prepare(notebook)
    importlib.import_module("relapse.observe.enter.notebooks").run(notebook, write, folder)


def _run_module(module: Module) -> None:
    _prepare(module)
    try:
        found = importlib.util.find_spec(module.name)
    except ModuleNotFoundError as error:
        if not f"{module.name}.".startswith(f"{error.name}."):
            raise
        found = None
    if found is None:
        raise NoSuchProgram(
            f"There is no module named {module.name}, in this folder or in the build. Run from "
            "the folder that holds its package, or install it there, as with --with PACKAGE."
        )
    sys.modules["__main__"] = types.ModuleType("__main__")
    runpy._run_module_as_main(module.name)  # type: ignore[attr-defined]


def load(repro: Repro) -> Callable[..., Any]:
    # A file that is also a module has a name: Triton and Dynamo look their globals up by it.
    spec = importlib.util.spec_from_file_location(Path(repro.path).stem, repro.path)
    assert spec
    sys.argv = [repro.path]
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    exec(compile(Path(repro.path).read_bytes(), repro.path, "exec"), vars(module))
    function: Callable[..., Any] = getattr(module, repro.function)
    return function


def _prepare(entry: Entry) -> None:
    sys.argv = [entry.path, *entry.arguments]
    # Beside a PyTorch clone's own torch/, the program must still get the build under test.
    in_clone = Path(entry.folder, "torch", "__init__.py").exists()
    sys.path.insert(len(sys.path) if in_clone else 0, entry.folder)


def _await_workers() -> None:
    """Waits for the program's threads and processes, as the interpreter does before it exits.

    The idle workers of an executor, and the server of a manager, end only when the interpreter
    does, so nothing waits for those.
    """
    for thread in threading.enumerate():
        pooled = thread.name.startswith("ThreadPool") or "Executor" in type(thread).__name__
        if not (thread.daemon or pooled or thread is threading.current_thread()):
            thread.join()
    executors = (t for t in threading.enumerate() if "Executor" in type(t).__name__)
    idle = [process for t in executors for process in getattr(t, "processes", {}).values()]
    finalizers = multiprocessing.util._finalizer_registry.values()  # type: ignore[attr-defined]
    idle += [argument for finalizer in list(finalizers) for argument in finalizer._args or ()]
    for process in multiprocessing.active_children():
        if not process.daemon and not any(process is other for other in idle):
            process.join()

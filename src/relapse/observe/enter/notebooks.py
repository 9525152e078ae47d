"""This module runs a notebook's cells in IPython, as its kernel would."""

import os
import re
import sys
import tempfile
from collections.abc import Callable
from typing import Any

from relapse.model.entries import Notebook
from relapse.model.trace import Note
from relapse.observe import whereabouts

_INSTALLS = re.compile(r"\b(pip3?|conda|mamba|micromamba|uv|apt|apt-get)\b.*\b(un)?install\b")


def run(notebook: Notebook, write: Callable[[object], None], folder: str = "") -> None:
    """Runs the cells in order, and raises what the first one to fail raised.

    `write` hears of what is left out, and IPython keeps its own files in `folder`.
    """
    # The build need have nothing but torch. IPython is pure Python, so Relapse's own copy serves.
    try:
        from IPython.core.interactiveshell import InteractiveShell
    except ImportError:
        sys.path.append(notebook.ipython)
        from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    os.environ["IPYTHONDIR"] = folder or tempfile.mkdtemp()  # or it would be in the home folder
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    _stay_harmless(shell, write)
    name_code = shell.compile.get_code_name

    def named(*args: Any, **kwargs: Any) -> str:
        return f"<{whereabouts.stage()} of {notebook.path}, {name_code(*args, **kwargs)[-7:-1]}>"

    shell.compile.get_code_name = named
    for number, source in notebook.cells:
        os.environ[whereabouts.CELL] = f"cell {number}"
        shell.run_cell(source, store_history=False).raise_error()


def _stay_harmless(shell: Any, write: Callable[[object], None]) -> None:
    """Turns off a notebook's installers and `%matplotlib`.

    Relapse changes no install, and has no screen.
    """
    system = shell.system

    def leave_out(command: str) -> None:
        write(Note(f"{whereabouts.stage()} installs packages, and that was left out"))

    shell.system = lambda command: (leave_out if _INSTALLS.search(command) else system)(command)
    for installer in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(leave_out, magic_name=installer)
    shell.register_magic_function(lambda line: None, magic_name="matplotlib")

"""This module runs a notebook's cells in IPython, as its kernel would."""

import os
import re
import sys
import tempfile
from typing import Any

from relapse.model.entries import Notebook
from relapse.model.trace import Note
from relapse.observe import whereabouts
from relapse.observe.session import Session

_INSTALLS = re.compile(r"\b(pip3?|conda|mamba|micromamba|uv|apt|apt-get)\b.*\b(un)?install\b")


def run(notebook: Notebook) -> None:
    """Runs the cells in order, and raises what the first one to fail raised."""
    # The build need have nothing but torch. IPython is pure Python, so Relapse's own copy serves.
    try:
        from IPython.core.interactiveshell import InteractiveShell
    except ImportError:
        sys.path.append(notebook.ipython)
        from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    os.environ["IPYTHONDIR"] = tempfile.mkdtemp()  # or IPython would make one in the home folder
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    _stay_harmless(shell)
    name_code = shell.compile.get_code_name

    def named(*args: Any, **kwargs: Any) -> str:
        return f"<{whereabouts.stage()} of {notebook.path}, {name_code(*args, **kwargs)[-7:-1]}>"

    shell.compile.get_code_name = named
    for number, source in notebook.cells:
        os.environ[whereabouts.CELL] = f"cell {number}"
        shell.run_cell(source, store_history=False).raise_error()


def _stay_harmless(shell: Any) -> None:
    """Turns off a notebook's installers and `%matplotlib`.

    Relapse changes no install, and has no screen.
    """
    system = shell.system

    def leave_out(command: str) -> None:
        if session := Session.inherited():
            session.write(Note(f"{whereabouts.stage()} installs packages, and that was left out"))

    shell.system = lambda command: (leave_out if _INSTALLS.search(command) else system)(command)
    for installer in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(leave_out, magic_name=installer)
    shell.register_magic_function(lambda line: None, magic_name="matplotlib")

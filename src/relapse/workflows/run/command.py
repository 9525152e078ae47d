"""This module is the command `relapse run`."""

import importlib.util
import os
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from relapse.process.environment import cache_folder
from relapse.storage.digests import short_hash
from relapse.workflows import suite


def command(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[PYTEST ARGUMENTS]")] = None,
) -> None:
    """Run the installed cases from any folder, as in `relapse run -m cuda -n 4`."""
    exec_pytest(arguments or [])


def exec_pytest(arguments: list[str]) -> NoReturn:
    """Replaces this process with pytest, run on the installed cases.

    The project that the user happens to be in has no say, and the install is not written to.
    """
    root = suite.bundled_root()
    memory = cache_folder("pytest") / short_hash(str(root))  # --lf and --sw keep failures here
    fixed = [
        *("-p", "relapse.plugin", "--noconftest", f"--override-ini=cache_dir={memory}"),
        *(f"--config-file={os.devnull}", f"--rootdir={root}", "--import-mode=importlib"),
        f"--installed-cases={root / suite.MODULES}",
    ]
    # `-m pytest` would put the current folder first, and that may be a PyTorch clone.
    pytest = importlib.util.find_spec("pytest")
    assert pytest and pytest.origin
    main = os.fspath(Path(pytest.origin).with_name("__main__.py"))
    os.execv(sys.executable, [sys.executable, main, *fixed, *arguments])

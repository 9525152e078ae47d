"""This module removes a folder of our own, whatever permissions a run has left in it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def remove_tree(folder: Path | str) -> None:
    """Removes what it can. An overlay's work folders, for one, are left with mode 000."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, names, _ in os.walk(folder):
        for inner in (Path(parent, name) for name in names):
            if not inner.is_symlink():
                with suppress(OSError):
                    inner.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)

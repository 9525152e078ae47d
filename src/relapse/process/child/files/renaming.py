"""This module makes Python's renames work in a private view, where the kernel may answer EXDEV.

It does so between two of the view's mounts, and for a folder that was there before the run.
"""

import errno
import functools
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

IN_VIEW = "RELAPSE_PRIVATE_FILES"  # is set for every process that has such a view


def allow_across_mounts() -> None:
    if os.environ.get(IN_VIEW):
        os.rename, os.replace = _or_copying(os.rename), _or_copying(os.replace)


def _or_copying(rename: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(rename)
    def renaming(src: Any, dst: Any, **folders: int | None) -> None:
        try:
            return rename(src, dst, **folders)
        except OSError as error:
            if error.errno != errno.EXDEV or any(f is not None for f in folders.values()):
                raise
        source, target = Path(os.fsdecode(src)), Path(os.fsdecode(dst))
        is_folder = source.is_dir() and not source.is_symlink()
        with tempfile.TemporaryDirectory(dir=target.parent) as beside:
            if is_folder:
                shutil.copytree(source, Path(beside, "copy"), symlinks=True)
            else:
                shutil.copy2(source, Path(beside, "copy"), follow_symlinks=False)
            rename(Path(beside, "copy"), target)
        return shutil.rmtree(source) if is_folder else source.unlink()

    return renaming

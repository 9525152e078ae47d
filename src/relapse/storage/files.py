"""Write a file whole, or not at all."""

import errno
import os
from pathlib import Path

from relapse.model.errors import RelapseError


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that a kill or a full disk leaves the old one."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(text, encoding="utf-8", errors="replace")
        partial.replace(path)
    except OSError as error:
        step = "Free some space, or choose" if error.errno == errno.ENOSPC else "Choose"
        raise RelapseError(
            f"Cannot write {path}: {error.strerror}. {step} another place."
        ) from None
    finally:
        if os.path.lexists(partial):
            partial.unlink()

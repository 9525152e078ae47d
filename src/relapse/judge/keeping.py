"""This module serves --keep: it saves what a failed run printed and generated."""

import re
import shutil
from pathlib import Path

from relapse.model.errors import RelapseError
from relapse.model.failure import Failure

_SOURCES = (".py", ".cpp", ".ttir", ".ptx")


def keep(destination: Path, name: str, run: Path, failure: Failure | None, output: str) -> None:
    """Writes `destination/name/output.txt`, with the sources from the folder `run` beside it."""
    folder = destination / re.sub(r"[^\w.-]+", "-", name).strip("-")
    said = (failure.traceback or failure.message or str(failure)) if failure else ""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "output.txt").write_text(
            f"{output}\n{said}\n", encoding="utf-8", errors="replace"
        )
        for cache in ("inductor", "triton"):
            for source in (run / cache).rglob("*"):
                if source.suffix in _SOURCES:
                    (folder / cache).mkdir(exist_ok=True)
                    shutil.copyfile(source, folder / cache / source.name)
    except OSError as error:
        raise RelapseError(f"Cannot keep the failure: {error}. Choose another --keep.") from None

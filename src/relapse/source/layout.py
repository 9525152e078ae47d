"""This module formats source, by way of ruff."""

import subprocess
import sys

from relapse.model.errors import RelapseError
from relapse.source.syntax import WIDTH


def formatted(source: str) -> str:
    """Formats source and sorts its imports.

    A trailing comma keeps a call's arguments a line each.
    """
    settings = ("--isolated", "--no-cache", "--quiet", f"--line-length={WIDTH}")
    ours = "--config=lint.isort.known-first-party = ['relapse']"
    for action in (("check", "--select=I001", "--fix-only", ours), ("format",)):
        command = [sys.executable, "-m", "ruff", *action, *settings, "-"]
        done = subprocess.run(command, input=source, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise RelapseError(f"ruff could not format a script: {done.stderr.strip()}")
        source = done.stdout
    return source


def count_lines(source: str) -> int:
    return sum(bool(line.strip()) for line in source.splitlines())

"""This module runs git."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from relapse.builds import web
from relapse.model.errors import RelapseError

# A hook or an alias sets these, and they would win over the folder that we name.
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def attempt(
    folder: Path, *arguments: str, input: bytes = b"", env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    ours = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY}
    if web.is_offline():  # a partial clone would fetch what it lacks
        ours |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "file"}
    try:
        return subprocess.run(
            ["git", "-C", folder, "-c", "core.quotePath=false", *arguments],
            input=input,
            env={**ours, "LC_ALL": "C", **(env or {})},
            capture_output=True,
        )
    except FileNotFoundError:
        raise RelapseError("This needs git, which is not on PATH. Install it.") from None


def output(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> bytes:
    done = attempt(folder, *arguments, env=env)
    if done.returncode:
        raise RelapseError(f"git {arguments[0]} failed in {folder}: {complaint(done)}")
    return done.stdout


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return " ".join(os.fsdecode(done.stderr).split())


def records(listing: bytes) -> list[str]:
    """Returns what a command printed under `-z`."""
    return [os.fsdecode(record) for record in listing.split(b"\0") if record]

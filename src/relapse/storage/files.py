"""This module writes a file whole or not at all, and reads one within a limit."""

import errno
import itertools
import os
import re
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from relapse.model.errors import RelapseError

_MOST_LINKS = 40  # as Linux has it


def write_whole(path: Path, text: str) -> None:
    """Replaces a file in one step, so that a kill or a full disk leaves the old one.

    A link stays, and its target is replaced. A stream gets the text after what it has had.
    """
    content = text.encode("utf-8", "replace")
    try:
        if is_stream(path):
            number = descriptor(path)
            with path.open("ab") if number is None else os.fdopen(os.dup(number), "wb") as stream:
                stream.write(content)
        else:
            _replace(Path(os.path.realpath(path)), content)
    except OSError as error:
        step = "Free some space, or choose" if error.errno == errno.ENOSPC else "Choose"
        raise RelapseError(
            f"Cannot write {path}: {error.strerror}. {step} another place."
        ) from None


def set_aside(file: Path) -> Path:
    """Copies a file that is about to be replaced to a free name beside it, which it returns."""
    names = (file.with_name(f"{file.name}.kept-{number}") for number in itertools.count(1))
    copy = next(name for name in names if not os.path.lexists(name))
    try:
        return Path(shutil.copy2(file, copy))
    except OSError as error:
        raise RelapseError(
            f"Cannot keep a copy of {file}, so it is left as it is: {error.strerror}. "
            "Choose another place."
        ) from None


def read_at_most(path: Path, limit: int) -> bytes | None:
    """Reads a file or a pipe. Returns None if it holds more than `limit` bytes."""
    content = bytearray()
    with path.open("rb") as stream:
        while len(content) <= limit and (chunk := stream.read(2**20)):
            content += chunk
    return bytes(content) if len(content) <= limit else None


def is_stream(path: Path) -> bool:
    """Says whether it is a pipe, a device or one of our own descriptors.

    Those can be neither replaced nor read back.
    """
    return descriptor(path) is not None or (path.exists() and not (path.is_file() or path.is_dir()))


def descriptor(path: Path) -> int | None:
    """Returns the descriptor that a name like /dev/stdout stands for.

    The shell may have a file behind it.
    """
    for _ in range(_MOST_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if ours := re.fullmatch(rf"/proc/{os.getpid()}/fd/(\d+)", str(path)):
            return int(ours[1])
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _replace(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".relapse-{os.urandom(8).hex()}")
    try:
        old = file.stat()
    except FileNotFoundError:
        old = None
    try:
        partial.touch(0o600 if old else 0o666, exist_ok=False)
        partial.write_bytes(content)
        if old:
            with suppress(OSError):  # only root can give a file away
                os.chown(partial, old.st_uid, old.st_gid)
            partial.chmod(stat.S_IMODE(old.st_mode))
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)

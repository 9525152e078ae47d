"""This module has the kernel hold each call that names a file, until the parent rules on it.

This is seccomp's user notification. It needs no privilege, and it covers every language and every
process that the program starts. It guards against accidents, and not against a hostile program.
"""

import ctypes
import errno
import fcntl
import os
import platform
import re
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

LIBC = ctypes.CDLL(None, use_errno=True)


class Act(Enum):
    """This is what a call does to a path."""

    LOOK = auto()  # asks whether it is there, or for its size
    READ = auto()  # opens a file or a folder for reading alone
    UPDATE = auto()  # opens it for writing, in a way that depends on what is there
    APPEND = auto()
    REPLACE = auto()
    MAKE = auto()  # a folder, a link, a node or a socket, which must not be there yet
    REMOVE = auto()
    TOUCH = auto()  # changes its length, mode, owner, times or links


@dataclass(frozen=True)
class Use:
    act: Act
    path: Path
    may_create: bool = False


class _Name(NamedTuple):
    """This says which arguments of a call name a file."""

    act: Act | None  # None where the flags after the path say
    path: int | None
    folder: int | None = None  # the descriptor that the path starts from
    is_address: bool = False  # the path is inside a socket's address, whose length comes next


def _plain(*acts: Act | None) -> tuple[_Name, ...]:
    return tuple(_Name(act, index) for index, act in enumerate(acts))


def _at(*acts: Act | None) -> tuple[_Name, ...]:
    return tuple(_Name(act, 2 * index + 1, 2 * index) for index, act in enumerate(acts))


_BY_DESCRIPTOR = (_Name(Act.TOUCH, None, 0),)
# Each call has its number on x86-64, its number on AArch64, and the files that it names.
_CALLS: dict[str, tuple[int, int | None, tuple[_Name, ...]]] = {
    "open": (2, None, _plain(None)),
    "openat": (257, 56, _at(None)),
    "creat": (85, None, _plain(Act.REPLACE)),
    "truncate": (76, 45, _plain(Act.TOUCH)),
    "rename": (82, None, _plain(Act.REMOVE, Act.REPLACE)),
    "renameat": (264, 38, _at(Act.REMOVE, Act.REPLACE)),
    "renameat2": (316, 276, _at(Act.REMOVE, Act.REPLACE)),
    "mkdir": (83, None, _plain(Act.MAKE)),
    "mkdirat": (258, 34, _at(Act.MAKE)),
    "mknod": (133, None, _plain(Act.MAKE)),
    "mknodat": (259, 33, _at(Act.MAKE)),
    "bind": (49, 200, (_Name(Act.MAKE, 1, is_address=True),)),
    "rmdir": (84, None, _plain(Act.REMOVE)),
    "unlink": (87, None, _plain(Act.REMOVE)),
    "unlinkat": (263, 35, _at(Act.REMOVE)),
    "link": (86, None, _plain(Act.TOUCH, Act.MAKE)),
    "linkat": (265, 37, _at(Act.TOUCH, Act.MAKE)),
    "symlink": (88, None, (_Name(Act.MAKE, 1),)),
    "symlinkat": (266, 36, (_Name(Act.MAKE, 2, 1),)),
    "chmod": (90, None, _plain(Act.TOUCH)),
    "fchmod": (91, 52, _BY_DESCRIPTOR),
    "fchmodat": (268, 53, _at(Act.TOUCH)),
    "fchmodat2": (452, 452, _at(Act.TOUCH)),
    "chown": (92, None, _plain(Act.TOUCH)),
    "fchown": (93, 55, _BY_DESCRIPTOR),
    "lchown": (94, None, _plain(Act.TOUCH)),
    "fchownat": (260, 54, _at(Act.TOUCH)),
    "utime": (132, None, _plain(Act.TOUCH)),
    "utimes": (235, None, _plain(Act.TOUCH)),
    "futimesat": (261, None, _at(Act.TOUCH)),
    "utimensat": (280, 88, _at(Act.TOUCH)),
    "setxattr": (188, 5, _plain(Act.TOUCH)),
    "lsetxattr": (189, 6, _plain(Act.TOUCH)),
    "fsetxattr": (190, 7, _BY_DESCRIPTOR),
    "setxattrat": (463, 463, _at(Act.TOUCH)),
    "removexattr": (197, 14, _plain(Act.TOUCH)),
    "lremovexattr": (198, 15, _plain(Act.TOUCH)),
    "fremovexattr": (199, 16, _BY_DESCRIPTOR),
    "removexattrat": (466, 466, _at(Act.TOUCH)),
    "stat": (4, None, _plain(Act.LOOK)),
    "lstat": (6, None, _plain(Act.LOOK)),
    "newfstatat": (262, 79, _at(Act.LOOK)),
    "statx": (332, 291, _at(Act.LOOK)),
    "access": (21, None, _plain(Act.LOOK)),
    "faccessat": (269, 48, _at(Act.LOOK)),
    "faccessat2": (439, 439, _at(Act.LOOK)),
}
# io_uring_setup and openat2 would go unseen. Their users do without them, as on an older kernel.
_UNSEEN = (425, 437)
_FIRST_X32_CALL = 0x40000000
# Each machine has its column in _CALLS, its name to seccomp, and the number of seccomp itself.
_MACHINES = {"x86_64": (0, 0xC000003E, 317), "aarch64": (1, 0xC00000B7, 277)}

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x50000
_NO_NEW_PRIVILEGES, _SET_FILTER, _NEW_LISTENER, _UNINTERRUPTED = 38, 1, 8, 32
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_AT_FDCWD, _LONGEST_PATH = -100, 4096


def checked(result: int, doing: str) -> int:
    """Raises OSError if a call into libc failed."""
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{doing}: {os.strerror(ctypes.get_errno())}")
    return result


def _numbered() -> dict[int, tuple[_Name, ...]]:
    column = _MACHINES[platform.machine()][0]
    rows = (((x86, arm)[column], names) for x86, arm, names in _CALLS.values())
    return {number: names for number, names in rows if number is not None}


def hold_calls(*, reads_too: bool) -> int:
    """Returns the descriptor on which the calls of this process and its children are reported."""
    release = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    if platform.machine() not in _MACHINES or release < (5, 5):
        raise OSError(errno.ENOSYS, "seccomp: it takes Linux 5.5, on x86-64 or AArch64")
    _, architecture, seccomp = _MACHINES[platform.machine()]
    missing, notify = (_RETURN, 0, 0, _FAIL | errno.ENOSYS), (_RETURN, 0, 0, _NOTIFY)
    allow = (_RETURN, 0, 0, _ALLOW)
    steps = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), missing]
    steps += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _FIRST_X32_CALL), missing]
    for number in _UNSEEN:
        steps += [(_IF_EQUAL, 0, 1, number), missing]
    for number, (name, *_) in _numbered().items():
        if name.act is None and name.path is not None and not reads_too:
            flags = (_LOAD, 0, 0, 16 + 8 * (name.path + 1))
            steps += [(_IF_EQUAL, 0, 4, number), flags, (_IF_ANY_BIT, 0, 1, _WRITING)]
            steps += [notify, allow]
        elif reads_too or name.act is not Act.LOOK:
            steps += [(_IF_EQUAL, 0, 1, number), notify]
    steps.append(allow)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    checked(LIBC.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0))), "prctl")
    flag_bits = _NEW_LISTENER | (_UNINTERRUPTED if release >= (5, 19) else 0)
    return checked(LIBC.syscall(seccomp, _SET_FILTER, flag_bits, program), "seccomp")


class Listener:
    """This answers the held calls, in the parent.

    `rule` gives the errno with which a call fails, or 0 to let it go on.

    It gets None for a call whose paths could not be read.
    """

    def __init__(self, descriptor: int, rule: Callable[[list[Use] | None], int]) -> None:
        self._descriptor, self._rule, self._calls = descriptor, rule, _numbered()

    def answer_one(self) -> None:
        """Rules on one call. An error in the rule is ours, so it is raised and not passed on."""
        try:
            fcntl.ioctl(self._descriptor, _RECEIVE, notice := bytearray(80))
        except (FileNotFoundError, InterruptedError):  # the caller has been killed
            return
        key, pid, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", notice)
        try:
            uses = [use for name in self._calls[number] if (use := _use(pid, name, arguments))]
        except PermissionError:
            error = self._rule(None)
        except OSError as trouble:  # a bad address or descriptor, which the kernel refuses too
            error = trouble.errno or errno.EFAULT
        else:
            error = self._rule(uses)
        answer = struct.pack("QqiI", key, 0, -error, 0 if error else _CONTINUE)
        with suppress(FileNotFoundError, InterruptedError):
            fcntl.ioctl(self._descriptor, _SEND, answer)


def _use(pid: int, name: _Name, arguments: list[int]) -> Use | None:
    """Returns None where the call is about no file, or only looks at one that is open already."""
    text = _path_in(pid, name, arguments)
    act, may_create = name.act, name.act in (Act.REPLACE, Act.MAKE)
    follows_links = act in (None, Act.LOOK, Act.TOUCH) or name is _CALLS["creat"][2][0]
    if act is None:
        flags = arguments[(name.path or 0) + 1]
        if flags & os.O_TMPFILE == os.O_TMPFILE:  # it has no name until it is linked
            return None
        act, may_create = _act_of_opening(flags), bool(flags & os.O_CREAT)
    if not text and act is not Act.TOUCH:
        return None
    if not text.startswith("/"):
        folder = _AT_FDCWD if name.folder is None else ctypes.c_int(arguments[name.folder]).value
        start = Path(f"/proc/{pid}/cwd" if folder == _AT_FDCWD else f"/proc/{pid}/fd/{folder}")
        if not (known := start.readlink()).is_absolute():  # a pipe or a socket
            return None
        text = str(known / text)
    text = re.sub(r"^/dev/fd/", "/proc/self/fd/", text)
    path = Path(re.sub(r"^/proc/(thread-)?self/", f"/proc/{pid}/", text))
    if follows_links or path.name == "..":
        return Use(act, Path(os.path.realpath(path)), may_create)
    return Use(act, Path(os.path.realpath(path.parent), path.name), may_create)


def _act_of_opening(flags: int) -> Act:
    if not flags & _WRITING:
        return Act.READ
    if flags & os.O_EXCL:
        return Act.UPDATE
    if flags & os.O_TRUNC:
        return Act.REPLACE
    return Act.APPEND if flags & os.O_APPEND and flags & os.O_WRONLY else Act.UPDATE


def _path_in(pid: int, name: _Name, arguments: list[int]) -> str:
    """Returns the path that a call was given, or "" if it was given none."""
    if name.path is None or not arguments[name.path]:
        return ""
    content = _memory_at(pid, arguments[name.path])
    if name.is_address:
        is_file = content.startswith(struct.pack("H", socket.AF_UNIX))
        content = content[2 : ctypes.c_uint(arguments[name.path + 1]).value] if is_file else b""
    return os.fsdecode(content.partition(b"\0")[0])


def _memory_at(pid: int, address: int) -> bytes:
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, _LONGEST_PATH, address)
    except OverflowError:
        raise OSError(errno.EFAULT, "The address is not in the process.") from None
    finally:
        os.close(memory)

"""This module gives this process a view of the files in which whatever it changes is its own.

The view is a new root. A folder is overlaid whole where the kernel allows that. In a user namespace
it does not if there is a mount below, so such a folder is rebuilt, one entry at a time.
"""

import ctypes
import os
import re
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from relapse.process.child.files.calls import LIBC, checked
from relapse.process.tasks import Access

_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_BIND, _MOVE, _RECURSIVE, _PRIVATE = 0x1000, 0x2000, 0x4000, 0x40000
_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE = 442, -100, 0x8000
_CAPABILITIES_V3 = 0x20080522

# Each entry of a rebuilt folder costs every run a mount or a copy.
_MOST_ENTRIES = 100
_MOST_BYTES_COPIED = 2**20
_OF_THE_SYSTEM = {Path("/", name) for name in ("boot", "etc", "lost+found", "root", "snap", "usr")}


def enter(access: Access, map_users: Callable[[], None]) -> tuple[Path, ...]:
    """Returns the places that had to be made read-only. Raises OSError if there can be no view."""
    is_privileged = LIBC.unshare(_NEW_MOUNTS) == 0
    if not is_privileged:
        checked(LIBC.unshare(_NEW_MOUNTS | _NEW_USERS), "unshare")
        map_users()
    _mount("none", Path("/"), flags=_RECURSIVE | _PRIVATE)
    here, view = Path.cwd(), _View(access, is_privileged)
    view.build()
    os.chdir(view.root)
    _mount(".", Path("/"), flags=_MOVE)
    os.chroot(".")
    os.chdir(here)
    if not is_privileged and os.getuid():  # the program gets no right that its user lacks
        header = (ctypes.c_uint32 * 2)(_CAPABILITIES_V3, 0)
        checked(LIBC.capset(header, (ctypes.c_uint32 * 6)()), "capset")
    return tuple(view.read_only)


def map_users(pid: int) -> None:
    """Lets a process keep its identity in its new namespace. Only root may map others as well."""
    process = Path("/proc", str(pid))
    for name, own in (("uid_map", os.geteuid()), ("gid_map", os.getegid())):
        ranges = map(str.split, Path("/proc/self", name).read_text().splitlines())
        try:
            (process / name).write_text("".join(f"{a} {a} {count}\n" for a, _, count in ranges))
        except PermissionError:
            if name == "gid_map":
                (process / "setgroups").write_text("deny")
            (process / name).write_text(f"{own} {own} 1\n")


def cannot_take(path: Path, access: Access, read_only: tuple[Path, ...]) -> bool:
    """Says, from outside a view, whether a write that the user may make would fail inside it."""
    if any(path.is_relative_to(place) for place in read_only):
        return True
    if not os.getuid():
        return False
    likely = [Path(place) for place in (*access.own, *access.likely)]
    for place in (path, *path.parents):
        with suppress(OSError):  # it is not there, or the user could not reach it either
            status = place.lstat()
            is_copied = len(place.parts) <= 2 or any(p.is_relative_to(place) for p in likely)
            if is_copied or place.is_mount():
                return False
            if (status.st_uid, status.st_gid) != (os.geteuid(), os.getegid()):
                return True
    return False


class _View:
    def __init__(self, access: Access, is_privileged: bool) -> None:
        self.read_only: list[Path] = []
        self._layers = Path(access.layers)
        self.root = self._layers / "root"
        self._passing = [Path(place) for place in access.passing]
        self._own = [Path(place) for place in access.own]
        likely = [*self._own, *map(Path, access.likely)]
        self._on_the_way = sorted({folder for p in likely for folder in (p, *p.parents)})
        self._mounts = _mount_points()
        # Without "volatile", the end of each run would wait for the whole disk to be synced.
        self._options = "volatile," + ("redirect_dir=on" if is_privileged else "userxattr")
        self._count = 0

    def build(self) -> None:
        self._choose_where_writes_go()
        self.root.mkdir()
        _mount(self.root, self.root, flags=_BIND)
        self._add(Path("/"))
        for place in sorted({*self._passing, *self._own}):
            if not place.exists():
                continue
            if place in self._passing:
                _mount(place, self._inside(place), flags=_BIND | _RECURSIVE)
            elif any(place.is_relative_to(passing) for passing in self._passing):
                self._overlay(place, self._inside(place))

    def _choose_where_writes_go(self) -> None:
        """Uses memory only if the disk cannot take them, as a container's own overlay cannot."""

        def try_an_overlay() -> None:
            (trial := self._layers / "trial").mkdir()
            self._overlay(trial, trial)

        try:
            try_an_overlay()
        except OSError:
            _mount("tmpfs", self._layers, "tmpfs")
            try_an_overlay()

    def _inside(self, place: Path) -> Path:
        return self.root / place.relative_to("/")

    def _add(self, place: Path) -> None:
        """Shows a file or folder, and all that is mounted below it, at its mount point."""
        if place in self._passing:
            return
        if place in _OF_THE_SYSTEM and os.getuid() and not self._is_likely(place):
            self._add_read_only(place)  # which is much quicker, and there are many of them
            return
        start = f"{str(place).rstrip('/')}/"
        below = [m for m in self._mounts if m != place and str(m).startswith(start)]
        try:
            self._overlay(place, self._inside(place))
        except OSError:
            if below and self._is_worth_rebuilding(place):
                self._rebuild(place)
                return
            self._add_read_only(place)
        for mount in below:
            if not any(parent in below for parent in mount.parents) and os.access(mount, os.F_OK):
                self._add(mount)

    def _overlay(self, lower: Path, target: Path) -> None:
        status = lower.stat()
        if not stat.S_ISDIR(status.st_mode) or os.statvfs(lower).f_flag & os.ST_RDONLY:
            raise NotADirectoryError(lower)
        upper, work = self._new_folder(), self._new_folder()
        _copy_attributes(status, upper)
        # The kernel cannot copy up a folder whose owner has no name in the namespace.
        for folder in self._on_the_way:
            if folder != lower and folder.parts[: len(lower.parts)] == lower.parts:
                with suppress(OSError):
                    inner, found = upper / folder.relative_to(lower), folder.stat()
                    inner.mkdir()
                    _copy_attributes(found, inner)
        # A descriptor's name needs no quoting, whatever commas and colons the path has.
        opened = [os.open(folder, os.O_PATH) for folder in (lower, upper, work)]
        try:
            layers = "lowerdir={},upperdir={},workdir={}".format(
                *(f"/proc/self/fd/{descriptor}" for descriptor in opened)
            )
            _mount("overlay", target, "overlay", options=f"{layers},{self._options}")
        finally:
            for descriptor in opened:
                os.close(descriptor)

    def _new_folder(self) -> Path:
        self._count += 1
        (folder := self._layers / str(self._count)).mkdir()
        return folder

    def _is_likely(self, folder: Path) -> bool:
        return folder in self._on_the_way

    def _is_worth_rebuilding(self, folder: Path) -> bool:
        if not os.access(folder, os.R_OK | os.X_OK):
            return False
        return self._is_likely(folder) or len(list(folder.iterdir())) <= _MOST_ENTRIES

    def _rebuild(self, folder: Path) -> None:
        _mount(self._new_folder(), self._inside(folder), flags=_BIND)
        for entry in folder.iterdir():
            inside = self._inside(entry)
            if not os.path.lexists(entry):  # such as a mount whose server has gone
                continue
            with suppress(FileNotFoundError):  # it has just been removed
                status = entry.lstat()
                is_small = stat.S_ISREG(status.st_mode) and status.st_size <= _MOST_BYTES_COPIED
                if stat.S_ISLNK(status.st_mode):
                    inside.symlink_to(entry.readlink())
                elif is_small and os.access(entry, os.R_OK):
                    shutil.copyfile(entry, inside)
                    _copy_attributes(status, inside)
                else:
                    inside.mkdir() if stat.S_ISDIR(status.st_mode) else inside.touch()
                    self._add(entry)
        _copy_attributes(folder.stat(), self._inside(folder))

    def _add_read_only(self, place: Path) -> None:
        inside, attributes = self._inside(place), (ctypes.c_uint64 * 4)(os.ST_RDONLY)
        _mount(place, inside, flags=_BIND | _RECURSIVE)
        arguments = _AT_FDCWD, bytes(inside), _AT_RECURSIVE, attributes, ctypes.c_size_t(32)
        checked(LIBC.syscall(_MOUNT_SETATTR, *arguments), f"making {place} read-only")
        if not os.statvfs(place).f_flag & os.ST_RDONLY:
            self.read_only.append(place)


def _copy_attributes(status: os.stat_result, target: Path) -> None:
    with suppress(OSError):
        os.chown(target, status.st_uid, status.st_gid)
    target.chmod(stat.S_IMODE(status.st_mode))
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def _mount_points() -> list[Path]:
    lines = Path("/proc/self/mountinfo").read_bytes().splitlines()
    escaped = {line.split(b" ")[4] for line in lines}
    names = (re.sub(rb"\\([0-7]{3})", lambda m: bytes([int(m[1], 8)]), name) for name in escaped)
    return sorted(Path(os.fsdecode(name)) for name in names)


def _mount(
    source: Path | str, target: Path, kind: str = "", flags: int = 0, options: str = ""
) -> None:
    arguments = os.fsencode(source), bytes(target), kind.encode(), ctypes.c_ulong(flags)
    checked(LIBC.mount(*arguments, options.encode() or None), f"mounting {target}")

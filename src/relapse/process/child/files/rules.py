"""This module decides what becomes of the calls with which a run uses files."""

import errno
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from relapse.process import journal
from relapse.process.child.files.calls import Act, Use
from relapse.process.tasks import Access, Incident

# Programs carry on when they cannot write these, and do the same whether or not they are there.
_DISPENSABLE = re.compile(r"/(__pycache__|\.pytest_cache|pytest-cache-files-[^/]*)(/|$)")


def is_dispensable(path: Path) -> bool:
    return bool(_DISPENSABLE.search(str(path)))


def passes_through(path: Path, access: Access) -> bool:
    """Says whether a write to this path is made for real."""
    return str(path) in access.outputs or is_in_shared_folder(path, access)


def is_in_shared_folder(path: Path, access: Access) -> bool:
    """Says whether the innermost listed folder that holds the path is written for real."""
    for place in map(str, (path, *path.parents)):
        if place in access.passing or place in access.own:
            return place in access.passing
    return False


def _changes_something(use: Use) -> bool:
    """Says whether the call, if it went ahead, could change a file."""
    if use.act in (Act.LOOK, Act.READ):
        return False
    if not os.path.lexists(use.path):
        return use.may_create and os.access(use.path.parent, os.W_OK)
    if use.act in (Act.UPDATE, Act.APPEND):
        return os.access(use.path, os.W_OK) and os.path.isfile(use.path)  # noqa: PTH113
    return use.act is not Act.MAKE


class Refusing:
    """Refuses every change to a path for which `is_barred` holds, and notes the first."""

    def __init__(self, access: Access, is_barred: Callable[[Path], bool]) -> None:
        self.incident: Incident | None = None
        self._access, self._is_barred = access, is_barred

    def rule(self, uses: list[Use] | None) -> int:
        if uses is None:
            self.incident = self.incident or Incident("refused", "a file")
            return errno.EACCES
        for use in uses:
            if passes_through(use.path, self._access) or not self._is_barred(use.path):
                continue
            if _changes_something(use):
                if not is_dispensable(use.path):
                    self.incident = self.incident or Incident("refused", str(use.path))
                return errno.EACCES
        return 0

    def finish(self) -> Incident | None:
        return self.incident


class Remembering:
    """Lets a run write for real, and notes if it depends on what an earlier run wrote.

    Writing over a file, or to its end, depends on nothing. Nor does making sure that a folder is
    there, if the run goes on to write in it.
    """

    def __init__(self, access: Access) -> None:
        self.incident: Incident | None = None
        self._access, self._record = access, Path(access.written)
        self._earlier: set[Path] = set()
        self._relisted: set[Path] = set()  # the folders in which earlier runs changed something
        self._record_size = 0
        self._written: set[Path] = set()
        self._replaced: set[Path] = set()
        self._asked_for: set[Path] = set()
        self._ensured: set[Path] = set()

    def rule(self, uses: list[Use] | None) -> int:
        if uses is None:
            self.incident = self.incident or Incident("met", "a file")
        self._catch_up()
        for use in uses or ():
            self._note_meeting(use)
            if _changes_something(use) and self._counts(use.path):
                self._note_change(use)
        return 0

    def finish(self) -> Incident | None:
        unexplained = sorted(self._asked_for - self._ensured)
        return self.incident or (Incident("met", str(unexplained[0])) if unexplained else None)

    def _counts(self, path: Path) -> bool:
        return not (is_dispensable(path) or passes_through(path, self._access))

    def _catch_up(self) -> None:
        """Reads the record again if it has grown, since other runs may be under way."""
        if (size := self._record.stat().st_size) != self._record_size:
            self._record_size = size
            records: Iterable[object] = journal.read(self._record)
            others = (r for r in records if isinstance(r, tuple) and r[0] != self._access.layers)
            self._earlier = {Path(path) for _, path in others}
            # Python lists the folders that it imports from, whatever the program does.
            searched = {*self._access.own, *os.environ.get("PYTHONPATH", "").split(os.pathsep)}
            self._relisted = {path.parent for path in self._earlier} - set(map(Path, searched))

    def _note_meeting(self, use: Use) -> None:
        path = use.path
        if use.act is Act.MAKE:
            self._ensured.update((path, *path.parents))
        if path in self._replaced or use.act in (Act.REPLACE, Act.APPEND):
            return
        if path in self._earlier and use.act in (Act.LOOK, Act.MAKE) and os.path.isdir(path):  # noqa: PTH112
            self._asked_for.add(path)
        elif use.may_create and not os.path.lexists(path):
            return  # as with a temporary file that each run makes and renames
        elif (
            path in self._earlier
            or (use.act is Act.READ and path in self._relisted)
            or (use.act is not Act.MAKE and self._was_moved(path))
        ):
            self.incident = self.incident or Incident("met", str(path))

    def _was_moved(self, path: Path) -> bool:
        """Says whether it came or went with a folder that an earlier run renamed."""
        for parent in path.parents if self._earlier else ():
            if parent in self._replaced:
                return False
            if parent in self._earlier:
                return os.path.lexists(path) or not os.path.lexists(parent)
        return False

    def _note_change(self, use: Use) -> None:
        self._ensured.update(use.path.parents)
        if use.act in (Act.REPLACE, Act.MAKE) or not os.path.lexists(use.path):
            self._replaced.add(use.path)
        if use.path not in self._written:
            self._written.add(use.path)
            journal.append(str(self._record), (self._access.layers, str(use.path)))

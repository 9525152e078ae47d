"""This module reads a patch, and has git work out what it does to a wheel's files.

git works in a temporary folder, on copies of the files that the patch names, laid out as they are
in PyTorch's repository. So it never meets a link, and a patch that fails has changed nothing.
"""

import codecs
import glob
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from relapse.builds import git, layout
from relapse.builds.layout import Fate
from relapse.builds.overlay import Edits
from relapse.model.errors import CannotTell, RelapseError
from relapse.process.scratch import Scratch

MAX_BYTES = 32 * 2**20

_MAIL = re.compile(rb"^From ([0-9a-f]{40}) Mon Sep 17 00:00:00 2001$", re.MULTILINE)

Reader = Callable[[str], bytes | None]  # a wheel's file, by its place


@dataclass(frozen=True, kw_only=True)
class Patch:
    label: str
    diffs: tuple[bytes, ...]  # one for each commit
    moves: tuple[tuple[str, str], ...]  # each file's path before and after
    head: str = ""  # the commit that it leads to
    link: str = ""
    # The day of the commit that it was made on. Finding out may cost a request.
    base_date: Callable[[], date | None] = lambda: None
    first_nightly: Callable[[], date | None] = lambda: None  # the first with that commit
    number: int = 0  # the number of its pull request, if it has one
    backwards: bool = False

    def paths(self, fate: Fate) -> list[str]:
        named = dict.fromkeys(path for move in self.moves for path in move)
        return [path for path in named if layout.fate(path) is fate]

    def reversed(self) -> "Patch":
        moves = tuple((new, old) for old, new in reversed(self.moves))
        return replace(self, diffs=self.diffs[::-1], moves=moves, backwards=not self.backwards)


class Conflict(Exception):
    """This says that the patch does not apply. The message names each hunk, one a line."""


def read(file: Path) -> Patch:
    try:
        with file.open("rb") as opened:
            text = opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise RelapseError(f"Cannot read {file}: {error.strerror}. Name a patch file.") from None
    return parse(text, file.name)


def parse(text: bytes, label: str) -> Patch:
    """Reads a diff, or the mail of `git format-patch`, as an editor may have saved it."""
    if len(text) > MAX_BYTES:
        raise RelapseError(f"{label} is over the limit of 32 MiB for a patch. Split it.")
    text = text.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").removesuffix(b"\n") + b"\n"

    with Scratch() as folder:

        def names(*direction: str) -> list[str]:
            listed = _git_apply(folder, text, "--numstat", "-z", *direction)
            if listed.returncode:
                raise RelapseError(
                    f"git cannot read {label} as a patch ({git.complaint(listed)}). "
                    "Make it with `git diff` or `git format-patch`."
                )
            return [record.split("\t", 2)[2] for record in git.records(listed.stdout)]

        moves = tuple(zip(reversed(names("--reverse")), names(), strict=True))
    parts = _MAIL.split(text)
    # A cover letter or an empty commit has no diff.
    diffs = tuple(part for part in parts[::2] if re.search(rb"^(diff --git|\+\+\+) ", part, re.M))
    head = parts[-2].decode() if len(parts) > 1 else ""
    return Patch(label=label, diffs=diffs, moves=moves, head=head)


def apply(patch: Patch, wheel: Reader) -> Edits:
    """Returns what the patch makes of the installed files that it names."""
    installed = patch.paths(Fate.INSTALLED)
    if not installed:
        return {}
    wanted = [new for old, new in patch.moves if {old, new} & set(installed)]
    flags = [f"--include={glob.escape(path)}" for path in wanted]
    flags += ["--reverse"] if patch.backwards else []
    with _copies(installed, wheel) as folder:
        # Given a series at once, git would rename a file as it was before the first commit.
        for diff in patch.diffs:
            done = _git_apply(folder, diff, "--reject", *flags)
            if done.returncode:
                raise Conflict("\n".join(_misfits(folder, done)))
        edits: dict[str, bytes | None] = {}
        for path in installed:
            file = folder / path
            if file.is_symlink():
                raise CannotTell(
                    f"{patch.label} makes {path} a link, which could leave the package. "
                    "A wheel has no links: make it a file."
                )
            content = file.read_bytes() if file.is_file() else None
            edits |= dict.fromkeys(layout.paths_in_wheel(path), content)
        return edits


def applies(patch: Patch, wheel: Reader) -> bool:
    try:
        return bool(apply(patch, wheel))
    except Conflict:
        return False


@contextmanager
def _copies(paths: list[str], wheel: Reader) -> Iterator[Path]:
    with Scratch() as folder:
        for path in paths:
            if (content := wheel(layout.paths_in_wheel(path)[0])) is not None:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(content)
        yield folder


def _git_apply(folder: Path, text: bytes, *flags: str) -> subprocess.CompletedProcess[bytes]:
    # Inside a repository, git would skip paths in silence. Nor have the user's settings any say.
    alone = {"GIT_CEILING_DIRECTORIES": str(folder.parent), "GIT_CONFIG_NOSYSTEM": "1"}
    alone["GIT_CONFIG_GLOBAL"] = os.devnull
    return git.attempt(folder, "apply", "--whitespace=nowarn", *flags, input=text, env=alone)


def _misfits(folder: Path, done: subprocess.CompletedProcess[bytes]) -> list[str]:
    said = os.fsdecode(done.stderr)
    explained = {
        "No such file or directory": "the build has no such file",
        "already exists in working directory": "the build has this file already",
    }
    found = [
        f"{path}: {explained[trouble]}"
        for path, trouble in re.findall(rf"^error: (.+): ({'|'.join(explained)})$", said, re.M)
    ]
    for rejects in sorted(folder.rglob("*.rej")):
        path = rejects.relative_to(folder).with_suffix("")
        hunks = re.findall(r"^@@ .*", rejects.read_text("utf-8", "replace"), re.MULTILINE)
        found += [f"{path}: {hunk}" for hunk in hunks]
    return found or [git.complaint(done)]

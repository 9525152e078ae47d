"""This module reads what a wheel can take from a PyTorch clone, which need not be built."""

import os
import shutil
from dataclasses import dataclass, replace
from datetime import date, datetime, timezone
from pathlib import Path

from relapse.builds import commits, git, layout, patches
from relapse.builds.layout import PACKAGES, Fate
from relapse.builds.overlay import Edits, Overlay
from relapse.builds.patches import Patch
from relapse.model.errors import CannotTell, RelapseError
from relapse.process.scratch import Scratch

_REMOTE_MAINS = ("upstream/main", "origin/main")
_REMOTE_NIGHTLIES = ("upstream/nightly", "origin/nightly")
_DESCRIBES_THE_BINARIES = "torch/version.py"
# These flags give a diff in the usual form, whatever the user's settings say.
_PLAIN_DIFF = (
    *("--no-color", "--no-ext-diff", "--no-textconv", "--unified=3", "--submodule=short"),
    *("--binary", "--find-renames", "--src-prefix=a/", "--dst-prefix=b/"),
)


@dataclass(frozen=True)
class Checkout:
    root: Path
    head: str

    @classmethod
    def at(cls, folder: Path) -> "Checkout":
        asked = git.attempt(folder, "rev-parse", "--show-toplevel", "HEAD")
        if asked.returncode:
            raise RelapseError(
                f"{folder} is not in a git checkout ({git.complaint(asked)}). "
                "Give --checkout a clone of PyTorch."
            )
        root, head = asked.stdout.decode().splitlines()
        if not Path(root, "torch").is_dir():
            raise RelapseError(f"{root} has no folder torch. Give --checkout a clone of PyTorch.")
        return cls(Path(root), head)

    def patch(self, base: str | None) -> Patch:
        """Returns all that was done since the branch left `base`, committed or not."""
        fork = self._fork_point(base)
        text = self._diff(fork)
        if not text:
            raise CannotTell(
                f"{self.root} does not differ from {fork[:10]}. "
                "Give the commit before the change as --base."
            )
        dirty = text != git.output(self.root, "diff", *_PLAIN_DIFF, fork, self.head)
        label = f"{self.root.name} since {fork[:10]}" + (" with uncommitted work" if dirty else "")
        parsed = patches.parse(text, label)
        return replace(
            parsed,
            head=self.head,
            base_date=lambda: self._date(fork),
            first_nightly=lambda: self._first_nightly(fork),
        )

    def edits(self, overlay: Overlay) -> Edits:
        """Returns the edits that give the overlay this checkout's version of each installed file.

        Whole files are taken, so the clone need not have the wheel's commit. A file that only the
        wheel has is generated, and stays, unless the clone's history shows it to be a source.
        """
        files = ("ls-files", "--cached", "--others", "--exclude-standard", "-z", "--", *PACKAGES)
        edits: dict[str, bytes | None] = {}
        for path in git.records(git.output(self.root, *files)):
            if layout.fate(path) is Fate.INSTALLED and (file := self.root / path).is_file():
                edits |= dict.fromkeys(layout.paths_in_wheel(path), file.read_bytes())
        absent = [place for place in overlay.sources() if place not in edits]
        edits |= dict.fromkeys(self._ever_sources(absent))
        edits.pop(_DESCRIBES_THE_BINARIES, None)
        return {place: new for place, new in edits.items() if new != overlay.read(place)}

    def compiled_changes(self, since: str) -> list[str] | None:
        """Returns the compiled files that differ from those of a commit.

        It returns None if the clone lacks it.
        """
        if not self._has(since):
            return None
        names = ("diff", "--name-only", "--no-renames", "--ignore-submodules=dirty", "-z", since)
        changed = git.records(git.output(self.root, *names, "--"))
        return [path for path in changed if layout.fate(path) is Fate.COMPILED]

    def _ever_sources(self, paths: list[str]) -> list[str]:
        asked = "\0".join(paths).encode()
        ignored = git.attempt(self.root, "check-ignore", "--stdin", "-z", input=asked).stdout
        if not (rest := set(paths) - set(git.records(ignored))):
            return []
        log = ("log", "--all", "--full-history", "--root", "--no-renames", "--name-only")
        shown = git.output(self.root, *log, "--format=", "-z", "--", *rest)
        return sorted(rest.intersection(git.records(shown)))

    def _has(self, revision: str) -> bool:
        verify = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        return git.attempt(self.root, *verify).returncode == 0

    def _fork_point(self, base: str | None) -> str:
        """Returns the newest commit that HEAD shares with `base`, or else with upstream's main."""
        # The local main comes last, since the very commits in question may be on it.
        known = [base] if base else list(filter(self._has, _REMOTE_MAINS)) or ["main"]
        if not self._has(known[0]):
            raise RelapseError(
                f"{self.root} has no {known[0]}. Give the commit before the change as --base."
            )
        shared = git.attempt(self.root, "merge-base", self.head, *known)
        if shared.returncode:
            raise RelapseError(
                f"HEAD shares no history with {known[0]}. Deepen the clone, or give another --base."
            )
        return shared.stdout.decode().strip()

    def _diff(self, fork: str) -> bytes:
        """Returns the diff from `fork` to the working tree.

        Stages everything in an index and an object store of our own.
        """

        def in_git_folder(name: str) -> Path:
            said = git.output(self.root, "rev-parse", "--git-path", name)
            return self.root / said.decode().removesuffix("\n")

        submodules = self._submodules()
        with Scratch() as folder:
            (folder / "objects").mkdir()
            env = {
                "GIT_INDEX_FILE": str(shutil.copy2(in_git_folder("index"), folder)),
                "GIT_OBJECT_DIRECTORY": str(folder / "objects"),
                "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(in_git_folder("objects")),
            }
            left_out = (f":(exclude,literal){path}" for path in submodules)
            git.output(self.root, "add", "--all", "--", ".", *left_out, env=env)
            since = ("diff", "--cached", fork, "--raw", "-z", "--no-renames", "--diff-filter=D")
            deleted = git.records(git.output(self.root, *since, env=env))
            # Were a removed submodule in use, the build's files would change too, and say so.
            pairs = zip(deleted[::2], deleted[1::2], strict=True)
            gone = [f":(exclude,literal){path}" for how, path in pairs if how.startswith(":160000")]
            return git.output(
                self.root, "diff", "--cached", *_PLAIN_DIFF, fork, "--", *gone, env=env
            )

    def _submodules(self) -> set[str]:
        """Returns the folders of submodules, which the diff leaves out.

        A submodule that was never updated is no part of a change, nor one that git left behind.
        """
        staged = git.records(git.output(self.root, "ls-files", "--stage", "-z"))
        untracked = git.output(self.root, "ls-files", "--others", "--exclude-standard", "-z")
        folders = {up for path in git.records(untracked) for up in Path(path, "any").parents[:-1]}
        return {entry.split("\t", 1)[1] for entry in staged if entry.startswith("160000")} | {
            str(folder) for folder in folders if os.path.lexists(self.root / folder / ".git")
        }

    def _first_nightly(self, commit: str) -> date | None:
        def has(tip: str) -> bool:
            return not git.attempt(self.root, "merge-base", "--is-ancestor", commit, tip).returncode

        log = ("log", "--format=%s", f"--since={self._date(commit)}T00:00:00Z")
        branches = list(filter(self._has, _REMOTE_NIGHTLIES))
        subjects = git.output(self.root, *log, *branches, "--") if branches else b""
        return commits.first_among(os.fsdecode(subjects).splitlines(), has)

    def _date(self, commit: str) -> date:
        seconds = int(git.output(self.root, "log", "-1", "--format=%ct", commit))
        return datetime.fromtimestamp(seconds, timezone.utc).date()

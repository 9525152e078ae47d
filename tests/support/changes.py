"""Patches and clones, made on the spot from an installed torch."""

import difflib
import hashlib
import importlib.util
import os
import subprocess
from pathlib import Path

INSTALL = Path(importlib.util.find_spec("torch").origin).parents[1]
WRAPPERS = "torch/_functorch/_aot_autograd/runtime_wrappers.py"


def diff(path, old, new):
    """As git writes it. None stands for no file."""
    names = "/dev/null" if old is None else f"a/{path}", "/dev/null" if new is None else f"b/{path}"
    hunks = difflib.unified_diff((old or "").splitlines(True), (new or "").splitlines(True), *names)
    mode = "new file mode 100644\n" * (old is None) + "deleted file mode 100644\n" * (new is None)
    return f"diff --git a/{path} b/{path}\n{mode}{''.join(hunks)}"


def edit(path, old, new, install=INSTALL):
    source = (install / path).read_text()
    assert old in source
    return diff(path, source, source.replace(old, new, 1))


def append(path, lines, install=INSTALL):
    source = (install / path).read_text()
    return diff(path, source, f"{source}{lines}\n")


def fix_for_185372(install=INSTALL):
    return edit(WRAPPERS, "_cc.run", "_cc.copy().run", install)


def fingerprint(folder):
    """Changes with any file that is added, removed or written, bytecode included."""
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    facts = sorted((str(f), (s := f.lstat()).st_size, s.st_mtime_ns) for f in files)
    return hashlib.sha256(repr(facts).encode()).hexdigest()


class Clone:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.org")

    def git(self, *arguments):
        env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        return subprocess.check_output(["git", *arguments], cwd=self.root, env=env, text=True)

    def write(self, files):
        for path, text in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if text is None else file.write_text(text)

    def commit(self, files, subject="A change"):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", subject)
        return self.git("rev-parse", "HEAD").strip()

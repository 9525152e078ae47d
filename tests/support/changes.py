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

    def commit(self, files, subject="A change"):
        write(self.root, files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", subject)
        return self.git("rev-parse", "HEAD").strip()


# What the canary needs of the stand-in, and a `compile` whose faults have a file of their own.
_STAND_IN = """
import importlib

faults = importlib.import_module("torch.faults")
_dynamo.utils = _module("_dynamo.utils", counters={"unimplemented": {}})
zeros = lambda size: 0
_one_with_device = ones
ones = lambda *size, **device: _one_with_device(**device) if device else Nothing("tensor")
Nothing.__matmul__ = lambda self, other: self


def compile(function, backend="inductor"):
    if faults.OFF:
        return function
    wrapped = _Backend()
    wrapped.compiler_name = backend
    wrapped = _dynamo.optimize(wrapped)

    def compiled(argument):
        if argument == 1 and faults.ERROR and _strikes():
            raise RuntimeError(faults.ERROR)
        generated = Path(os.environ["TORCHINDUCTOR_CACHE_DIR"], "ab", "code.py")
        generated.parent.mkdir(parents=True, exist_ok=True)
        generated.write_text("def call(): pass")
        result = wrapped(function)(argument)
        return result + 1 if faults.WRONG else result

    return compiled
"""
FAULTS = "torch/faults.py"


def faults(error="the bug", off=False, wrong=False):
    return f"ERROR = {error!r}\nOFF = {off!r}\nWRONG = {wrong!r}\n"


def stand_in(folder, error="the bug", *, rate=1):
    """Install a torch that takes no time to import, where `compile(f)(1)` raises `error`."""
    files = {
        "torch/__init__.py": Path(__file__).with_name("stand_in_torch.py").read_text() + _STAND_IN,
        "torch/version.py": f"__version__ = '2.13.0'\ngit_version = '{'c' * 40}'\n"
        f"fault = None\nrate = {rate}\n",
        FAULTS: faults(error),
    }
    write(folder, files)
    return files


def shared_folder(tmp_path_factory):
    """One place for every stand-in and its overlay, whose bytecode is then made only once."""
    return tmp_path_factory.getbasetemp() / "stand-in"


def write(folder, files):
    for path, text in files.items():
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink() if text is None else file.write_text(text)

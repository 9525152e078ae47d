import compileall
import os
import py_compile
import shutil
import subprocess
import sys

import pytest

from relapse.builds import patches
from relapse.builds.checkouts import Checkout
from relapse.builds.layout import Fate
from relapse.builds.overlay import overlay_of
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.machine import Build
from support.changes import Clone, fingerprint, write

HEADER = "torch/csrc/inductor/cpp_prefix.h"
SOURCES = {
    "torch/__init__.py": "",
    "torch/a.py": "print(1)\n",
    "torch/old/__init__.py": "old = 1\n",
}
GENERATED = {"torch/version.py": "v = 1\n", "torch/generated.py": "", "torch/include/b.h": "b\n"}


@pytest.fixture
def install(tmp_path, monkeypatch):
    folder = tmp_path / "site packagés"
    write(folder, {**SOURCES, **GENERATED, f"torch/include/{HEADER}": "a\n"})
    monkeypatch.setenv("PYTHONPATH", str(folder))
    monkeypatch.setenv("RELAPSE_CACHE", str(tmp_path / "cache"))
    return folder


def imports(overlay, module):
    env = {**os.environ, **overlay.env, "PYTHONPATH": str(overlay.root)}
    command = [sys.executable, "-S", "-c", f"import {module}"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    return (done.stdout or done.stderr).splitlines()[-1]


@pytest.mark.parametrize("compiled", [False, True])
def test_the_install_is_never_written_to(install, compiled):
    if compiled:
        compileall.compile_dir(install, quiet=1)
    before = fingerprint(install)
    with overlay_of(Build()) as overlay:
        assert imports(overlay, "torch.a") == "1"
        edits = {"torch/a.py": b"print(2)\n", f"torch/include/{HEADER}": b"new\n"}
        overlay.write(edits | {"torch/old/__init__.py": None, "torch/include/c/c.h": b"c\n"})
        assert imports(overlay, "torch.a") == "2"
        assert "No module named 'torch.old'" in imports(overlay, "torch.old")
        assert overlay.read(f"torch/include/{HEADER}") == b"new\n"
        assert overlay.read("torch/include/b.h") == b"b\n"
    assert fingerprint(install) == before
    assert not overlay.root.exists()


def test_stale_bytecode_masks_no_edit(install):
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    compileall.compile_dir(install, quiet=1, invalidation_mode=unchecked)
    for digit in "23":
        with overlay_of(Build()) as overlay:
            assert imports(overlay, "torch.a") == "1"
            overlay.write({"torch/a.py": f"print({digit})\n".encode()})
            os.utime(overlay.root / "torch/a.py", (1e9, 1e9))  # the same size, and the same second
            assert imports(overlay, "torch.a") == digit


def test_an_edits_bytecode_does_not_outlive_it(install):
    with overlay_of(Build()) as overlay:
        overlay.write({"torch/a.py": b"print(2)\n"})
        assert imports(overlay, "torch.a") == "2"
    os.utime(install / "torch/a.py")  # the same size, and as a rule the same second
    with overlay_of(Build()) as overlay:
        assert imports(overlay, "torch.a") == "1"


def test_two_runs_at_once_have_an_overlay_each(install):
    with overlay_of(Build()) as first, overlay_of(Build()) as second:
        first.write({"torch/a.py": b"print(2)\n"})
        assert (imports(first, "torch.a"), imports(second, "torch.a")) == ("2", "1")


def test_bytecode_goes_when_its_install_has_gone(install, tmp_path, monkeypatch):
    with overlay_of(Build()) as first:
        imports(first, "torch.a")
    monkeypatch.setenv("PYTHONPATH", str(shutil.move(install, tmp_path / "moved")))
    with overlay_of(Build()):
        assert not first.slot.exists()


def test_a_clone_in_the_current_folder_is_not_taken_for_the_install(install, tmp_path, monkeypatch):
    write(tmp_path / "clone", SOURCES)
    monkeypatch.chdir(tmp_path / "clone")
    with overlay_of(Build()) as overlay:
        assert overlay.install == install


@pytest.fixture
def clone(tmp_path):
    made = Clone(tmp_path / "pytorch")
    made.commit({**SOURCES, HEADER: "a\n", ".gitignore": "torch/version.py\n", "c10/a.h": "1\n"})
    return made


def test_a_commit_brings_its_own_files_and_leaves_the_generated_ones(install, clone):
    clone.commit(
        {"torch/a.py": "2\n", "torch/old/__init__.py": None, HEADER: "h\n", "c10/a.h": "2"}
    )
    write(clone.root, {"torch/unsaved.py": "3\n", "torch/version.py": "v = 2\n"})
    with overlay_of(Build()) as overlay:
        assert Checkout.at(clone.root / "torch").edits(overlay) == {
            "torch/a.py": b"2\n",
            "torch/old/__init__.py": None,
            "torch/unsaved.py": b"3\n",
            f"torch/include/{HEADER}": b"h\n",
        }


def test_a_file_that_a_later_commit_adds_is_taken_out(install, clone):
    clone.commit({"torch/generated.py": ""})
    clone.git("checkout", "--quiet", "HEAD^")
    with overlay_of(Build()) as overlay:
        assert Checkout.at(clone.root).edits(overlay) == {"torch/generated.py": None}


def test_a_branch_gives_its_commits_and_its_uncommitted_work(install, clone):
    clone.git("checkout", "--quiet", "-b", "fix")
    head = clone.commit({"torch/a.py": "print(2)\n"})
    clone.git("checkout", "--quiet", "main")
    clone.commit({"c10/a.h": "main has moved on\n"})
    clone.git("checkout", "--quiet", "fix")
    clone.git("config", "diff.noprefix", "true")
    write(clone.root, {"torch/new.py": "3\n", "torch/old/__init__.py": None, "repro.py": "4\n"})
    untouched = clone.git("status", "--short"), clone.git("count-objects")

    patch = Checkout.at(clone.root).patch(None)

    with overlay_of(Build()) as overlay:
        assert patches.apply(patch, overlay.read) == {
            "torch/a.py": b"print(2)\n",
            "torch/new.py": b"3\n",
            "torch/old/__init__.py": None,
        }
    assert (patch.head, patch.paths(Fate.DROPPED)) == (head, ["repro.py"])
    assert patch.label.endswith("with uncommitted work")
    assert (clone.git("status", "--short"), clone.git("count-objects")) == untouched


def test_a_submodule_that_was_not_updated_is_no_part_of_the_change(clone):
    inner = Clone(clone.root / "third_party" / "fmt")
    inner.commit({"a.h": "1\n"})
    clone.commit({})
    inner.commit({"a.h": "2\n"})
    write(clone.root, {"torch/a.py": "print(2)\n"})
    assert Checkout.at(clone.root).patch(None).moves == (("torch/a.py", "torch/a.py"),)


@pytest.mark.parametrize("left", ["whole", "without its history", "by the change itself"])
def test_a_submodule_that_was_removed_is_no_part_of_the_change(clone, left):
    inner = Clone(clone.root / "third_party" / "gone")
    inner.commit({"a.h": "1\n"})
    clone.commit({})
    clone.git("rm", "--quiet", "--cached", "third_party/gone")
    if left != "by the change itself":  # git leaves the folder in the clones that pull this
        clone.git("commit", "--quiet", "--message", "Remove a submodule")
    if left == "without its history":
        shutil.rmtree(inner.root / ".git")
        (inner.root / ".git").write_text("gitdir: ../../.git/modules/gone\n")
    write(clone.root, {"torch/a.py": "print(2)\n"})
    assert Checkout.at(clone.root).patch(None).moves == (("torch/a.py", "torch/a.py"),)


def test_a_clone_that_has_the_nightly_branch_says_which_nightly_has_its_base(clone):
    lagging, base = clone.git("rev-parse", "HEAD").strip(), clone.commit({"README.md": "new"})
    clone.git("checkout", "--quiet", "-b", "cut")
    for day, commit in (("2026-05-01", lagging), ("2026-05-02", base), ("2026-05-03", base)):
        clone.commit({"day": day}, f"{day} nightly release ({commit})")
    clone.git("update-ref", "refs/remotes/origin/nightly", "HEAD")
    clone.git("checkout", "--quiet", "main")
    write(clone.root, {"torch/a.py": "print(2)\n"})
    assert str(Checkout.at(clone.root).patch(None).first_nightly()) == "2026-05-02"


def test_base_says_where_a_change_on_main_starts(clone):
    clone.commit({"torch/a.py": "print(2)\n"})
    checkout = Checkout.at(clone.root)
    with pytest.raises(CannotTell, match="--base"):
        checkout.patch(None)
    with pytest.raises(RelapseError, match="has no nonsense"):
        checkout.patch("nonsense")
    assert checkout.patch("HEAD^").paths(Fate.INSTALLED) == ["torch/a.py"]


def test_a_folder_that_is_no_clone_of_pytorch_is_refused(tmp_path):
    with pytest.raises(RelapseError, match="not in a git checkout"):
        Checkout.at(tmp_path / "missing")
    Clone(tmp_path).commit({"README.md": ""})
    with pytest.raises(RelapseError, match="no folder torch"):
        Checkout.at(tmp_path)

"""Real cases, on the installed torch."""

import json
import shutil
from pathlib import Path

import pytest

from relapse.workflows import suite
from support.changes import INSTALL, WRAPPERS, Clone, append, diff, fix_for_185372

pytestmark = pytest.mark.skipif(
    "_cc.run" not in (INSTALL / WRAPPERS).read_text(), reason="this torch lacks 185372"
)

# Of all that runs here, only the control of 198064 asks for static shapes.
NO_STATIC_SHAPES = """
_compile = compile
def compile(*args, **options):
    assert options.get("dynamic") is not False, "static shapes broke"
    return _compile(*args, **options)"""


def test_the_fix_for_185372_is_verified(relapse, tmp_path):
    (tmp_path / "fix.patch").write_text(fix_for_185372() + diff("test/t.py", "1\n", "2\n"))
    done = relapse("verify", "185372", "--patch=fix.patch", "--env=CUDA_VISIBLE_DEVICES=")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith("### Verified")
    for words in ("is already entered` | passes |", "needs a GPU", "`test/t.py`", "Tests on cpu"):
        assert words in done.stdout


def test_a_fix_that_breaks_another_case_is_not_verified(relapse, tmp_path):
    root = suite.bundled_root()
    (case,) = suite.find("198064", root)
    for file in (case.module, case.repro):
        copy = tmp_path / file.relative_to(root)
        copy.parent.mkdir(parents=True)
        shutil.copy(file, copy)
    (tmp_path / "fix.patch").write_text(
        fix_for_185372() + append("torch/__init__.py", NO_STATIC_SHAPES)
    )
    done = relapse("verify", "185372", "--suite", "--patch=fix.patch", "--device=cpu", "--json")
    document = json.loads(done.stdout)
    assert [(test["role"], test["effect"]) for test in document["tests"]] == [
        ("target", "fixed"),
        ("control", "passes"),
        ("suite", "still fails"),
        ("suite", "broke"),
    ]
    (reason,) = document["reasons"]
    assert (done.returncode, "static shapes broke" in reason) == (1, True)


def test_a_clone_that_was_never_built_is_checked(relapse, tmp_path):
    clone = Clone(tmp_path / "pytorch")
    sources = (WRAPPERS, "torch/__init__.py")
    clone.commit({path: Path(INSTALL, path).read_text() for path in sources})
    (tmp_path / "fix.patch").write_text(fix_for_185372())
    clone.git("apply", tmp_path / "fix.patch")
    done = relapse("check", "185372", "--checkout=.", "--device=cpu", cwd=clone.root)
    assert (done.returncode, done.stdout[:7]) == (0, "absent:"), done.stdout + done.stderr

"""Real cases, on the installed torch."""

import json
import shutil
from pathlib import Path

import pytest

from relapse.judge.options import Options
from relapse.model.program import Target
from relapse.workflows import suite
from relapse.workflows.vary.variations import inputs
from relapse.workflows.verify.report import markdown
from relapse.workflows.verify.verifier import Verifier, plan
from support.changes import INSTALL, WRAPPERS, Clone, append, diff, fix_for_185372
from support.programs import script

pytestmark = pytest.mark.pinned_torch

# Of all that runs here, only the control of 198064 asks for static shapes.
NO_STATIC_SHAPES = """
_compile = compile
def compile(*args, **options):
    assert options.get("dynamic") is not False, "static shapes broke"
    return _compile(*args, **options)"""

HALF_FIXED = """
import os, torch

def backend(graph, inputs):
    if not os.getenv("FIXED") or inputs[-1].dtype == torch.float16:
        raise KeyError("the bug")
    return graph

torch.compile(torch.neg, backend=backend)(torch.ones(()))
"""


def test_the_fix_for_185372_is_verified(relapse, tmp_path):
    (tmp_path / "fix.patch").write_text(fix_for_185372() + diff("test/t.py", "1\n", "2\n"))
    done = relapse("verify", "185372", "--patch=fix.patch", "--env=CUDA_VISIBLE_DEVICES=")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith("### Verified")
    for words in ("is already entered` | passes |", "needs a GPU", "`test/t.py`", "Tests on cpu"):
        assert words in done.stdout


@pytest.mark.long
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


@pytest.mark.long
def test_a_clone_that_was_never_built_is_checked(relapse, tmp_path):
    clone = Clone(tmp_path / "pytorch")
    sources = (WRAPPERS, "torch/__init__.py")
    clone.commit({path: Path(INSTALL, path).read_text() for path in sources})
    (tmp_path / "fix.patch").write_text(fix_for_185372())
    clone.git("apply", tmp_path / "fix.patch")
    done = relapse("check", "185372", "--checkout=.", "--device=cpu", cwd=clone.root)
    assert (done.returncode, done.stdout[:7]) == (0, "absent:"), done.stdout + done.stderr


@pytest.mark.long
def test_a_fix_for_one_dtype_alone_is_incomplete(pool, tmp_path):
    """The two sides are one torch, and a variable stands for the change."""
    program = script(tmp_path, HALF_FIXED)
    verifier = Verifier(
        plan([Target("bug", (program,))], (), None), Options(attempts=1), {}, 1, 600
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inputs, "SIZES", ())
        patch.setattr(inputs, "values", lambda _: ())
        found = verifier._after(pool.build, {"FIXED": "1"}, verifier._before(pool.build, {}))
    assert [str(objection).partition(":")[0] for objection in found.objections] == [
        f"{program.name} with float16 in place of float32 still fails, so the fix is incomplete"
    ]
    assert "torch.float16" in markdown(found, None, {}).partition("```python")[2]

from dataclasses import replace
from datetime import date
from itertools import pairwise

import pytest

from relapse.builds import layout, patches
from relapse.builds.layout import Fate
from relapse.model.errors import CannotTell, RelapseError
from relapse.workflows.verify.change import Change, fit, gather
from support.changes import Clone, diff

A = "torch/_dynamo/a.py"
LINES = "".join(f"line {n}\n" for n in range(40))
PREFIX = "torch/csrc/inductor/cpp_prefix.h"
WHEEL = {A: LINES, f"torch/include/{PREFIX}": "int a;\n"}


def on(wheel, *texts, reverse=False, below=(), **facts):
    def parsed(texts):
        return tuple(
            replace(patches.parse(t.encode(), f"#{n}"), **facts) for n, t in enumerate(texts)
        )

    chosen = tuple(patch.reversed() if reverse else patch for patch in parsed(texts))
    fitted = fit(Change(chosen, parsed(below)), lambda p: wheel[p].encode() if p in wheel else None)
    return fitted, {path: new and new.decode() for path, new in fitted.after.items()}


def changed(text, *numbers):
    for n in numbers:
        text = text.replace(f"line {n}\n", f"LINE {n}\n")
    return text


@pytest.mark.parametrize(
    ("fate", "paths"),
    [
        (Fate.INSTALLED, f"{A} {PREFIX} functorch/dim/_wrap.py torch/_inductor/script.ld"),
        (Fate.INSTALLED, "torch/_inductor/kernel/templates/triton_mm.py.jinja"),
        (Fate.INSTALLED, "torch/_inductor/codegen/aoti_runtime/interface.cpp"),
        (Fate.INSTALLED, "torch/_dynamo/graph_break_registry.json torch/testing/_internal/x.py"),
        (Fate.COMPILED, "torch/csrc/dynamo/guards.cpp c10/core/SymInt.h torch/library.h"),
        (Fate.COMPILED, "aten/src/ATen/native/native_functions.yaml torchgen/model.py"),
        (Fate.COMPILED, "tools/autograd/derivatives.yaml aten/src/ATen/cpu/vec/vec_base.h"),
        (Fate.COMPILED, ".ci/docker/ci_commit_pins/triton.txt .ci/docker/triton_version.txt"),
        (Fate.COMPILED, "torch/csrc/inductor/aoti_torch/c/shim.h third_party/fmt"),
        (Fate.DROPPED, "test/dynamo/test_misc.py test/cpp/jit/CMakeLists.txt docs/source/conf.py"),
        (Fate.DROPPED, "aten/src/ATen/test/basic.cpp torch/csrc/README.md torch/_C/_nn.pyi.in"),
        (Fate.DROPPED, "benchmarks/dynamo/common.py functorch/examples/x.py torchvision/a.py"),
        (Fate.OUTSIDE, "torch/../sitecustomize.py /etc/motd ../torch/a.py"),
    ],
)
def test_each_path_of_the_repository_has_its_fate(fate, paths):
    assert {path: layout.fate(path) for path in paths.split()} == dict.fromkeys(paths.split(), fate)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.removesuffix("\n"),
        lambda text: text.partition("\n")[2],  # as plain `diff -u` writes it
    ],
)
def test_a_patch_applies_however_it_was_saved(saved):
    new = changed(LINES, 5)
    assert on(WHEEL, saved(diff(A, LINES, new)))[1] == {A: new}


def test_mail_may_add_delete_and_rename_and_touch_one_file_twice(tmp_path):
    gone, moved, added = "torch/gone.py", "torch/mové d.py", "torch/new/[x].py"
    old = {A: LINES, gone: "1\n", "torch/helper.py": "help\n", "test/t.py": "t\n"}
    clone = Clone(tmp_path)
    clone.commit(old)
    clone.commit({A: changed(LINES, 5), gone: None, added: "2\n", "test/t.py": "u\n"})
    clone.commit({A: None, moved: changed(LINES, 5, 6)})
    head = clone.commit({"torch/helper.py": None, "test/helper.py": "help\n"})
    mail = clone.git("format-patch", "--stdout", "--cover-letter", "HEAD~3")

    fitted, after = on(old, mail.replace("\n", "\r\n"))

    expected = {moved: changed(LINES, 5, 6), added: "2\n"}
    assert after == expected | dict.fromkeys((A, gone, "torch/helper.py"))
    assert fitted.change.dropped == ["test/t.py", "test/helper.py"]
    assert fitted.change.patches[0].head == head


def test_a_series_is_reverted_from_its_last_commit(tmp_path):
    clone = Clone(tmp_path)
    clone.commit({A: LINES})
    clone.commit({A: changed(LINES, 5), "torch/new.py": "1\n"})
    clone.commit({A: changed(LINES, 5, 6)})
    wheel = {A: changed(LINES, 5, 6), "torch/new.py": "1\n"}
    mail = clone.git("format-patch", "--stdout", "HEAD~2")
    assert on(wheel, mail, reverse=True)[1] == {A: LINES, "torch/new.py": None}


def test_a_header_goes_where_the_wheel_keeps_it():
    after = on(WHEEL, diff(PREFIX, "int a;\n", "int b;\n"))[1]
    assert after == {f"torch/include/{PREFIX}": "int b;\n"}


def test_patches_go_in_order():
    first, second = changed(LINES, 5), changed(LINES, 5, 6)
    assert on(WHEEL, diff(A, LINES, first), diff(A, first, second))[1] == {A: second}


def test_a_temporary_folder_inside_a_repository_makes_no_difference(tmp_path, monkeypatch):
    Clone(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / ".git"))
    assert on(WHEEL, diff(A, LINES, changed(LINES, 5)))[1] == {A: changed(LINES, 5)}


def test_each_hunk_that_does_not_apply_is_named_with_the_nightly_to_try():
    theirs = LINES.replace("line 4\n", "other\n").replace("line 34\n", "other\n")
    text = diff(A, theirs, changed(theirs, 5, 20, 35)) + diff("torch/b.py", "1\n", "2\n")
    with pytest.raises(CannotTell) as caught:
        on(WHEEL, text, base_date=lambda: date(2026, 4, 30))
    assert str(caught.value).splitlines()[1:] == [
        "  torch/b.py: the build has no such file",
        f"  {A}: @@ -3,7 +3,7 @@",
        f"  {A}: @@ -33,7 +33,7 @@",
        "Its base is of 2026-04-30. Try --build nightly:2026-05-01, or one a few days later: "
        "nightlies are cut from viable/strict, which lags main.",
    ]


def test_a_change_that_is_in_the_build_is_recognised():
    with pytest.raises(CannotTell, match="in the build already"):
        on(WHEEL, diff(A, changed(LINES, 5), LINES))


def test_a_change_that_is_not_in_the_build_cannot_be_reverted():
    with pytest.raises(CannotTell, match="seems not to have the change"):
        on(WHEEL, diff(A, LINES, changed(LINES, 5)), reverse=True)


def test_of_a_stack_only_what_has_not_landed_goes_on_both_sides():
    steps = [changed(LINES, *range(5, 5 + n)) for n in range(5)]
    *below, top = (diff(A, old, new) for old, new in pairwise(steps))
    fitted, after = on({A: steps[2]}, top, below=below)
    assert [patch.label for patch in fitted.change.below] == ["#2"]
    assert (fitted.before, after) == ({A: steps[3].encode()}, {A: steps[4]})


def test_a_stack_that_cannot_go_on_is_named():
    below = [diff("torch/csrc/a.cpp", "1\n", "2\n")]
    with pytest.raises(CannotTell, match=r"has #0 below it.*torch/csrc/a\.cpp"):
        on(WHEEL, diff(A, LINES, changed(LINES, 5)), below=below)


def test_a_patch_may_not_make_a_link():
    link = diff("torch/out", None, "/tmp\n").replace("100644", "120000")
    with pytest.raises(CannotTell, match="makes torch/out a link"):
        on(WHEEL, link)


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        (diff("test/t.py", "1\n", "2\n"), 125, "Nothing is left.*Dropped: test/t.py"),
        (diff(A, "1\n", "2\n") + diff("c10/a.h", "1\n", "2\n"), 125, "c10/a.h.*--before PYTHON"),
        (diff("torch/../x.py", None, "1\n"), 125, "leaves the package: torch/../x.py"),
        ("<html>Sign in</html>", 128, "git cannot read"),
        ("", 128, "git cannot read"),
        (diff(A, LINES, changed(LINES, 5))[:-30], 128, "corrupt patch"),
    ],
)
def test_what_cannot_be_tested_is_refused_before_any_build(tmp_path, text, status, message):
    (tmp_path / "p.diff").write_text(text)
    with pytest.raises(RelapseError, match=message) as caught:
        gather((), None, None, [tmp_path / "p.diff"], reverse=False)
    assert caught.value.exit_code == status


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**33)
    with pytest.raises(RelapseError, match="limit of 32 MiB"):
        patches.read(tmp_path / "huge")

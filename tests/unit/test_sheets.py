"""What `show` and the page say of a case: its advice, its controls and the script of each form."""

import ast
import importlib
import sys
from types import SimpleNamespace

import pytest

from relapse import Control, CudaRange, Flaky, Raises, Releases, regression
from relapse.model.case import Case
from relapse.source import syntax
from relapse.workflows import suite
from relapse.workflows.listing import advice
from relapse.workflows.show.script import script_of
from relapse.workflows.show.sheet import sheet_of


@pytest.fixture(scope="module")
def sheets():
    forms = [suite.load_module(module) for module in suite.modules(suite.bundled_root())]
    return [(case, sheet_of(case, case.name, own)) for own in forms for case in own]


@pytest.fixture
def form(tmp_path):
    def make(form="test_it", **fields):
        stated = {"fails": Raises("KeyError"), "broken": Releases(), "controls": {}, **fields}
        declared = regression(issue=1, layer="dynamo", **stated)
        files = {"module": tmp_path / "test_a_1.py", "repro": tmp_path / "a_1.py"}
        return Case(declared=declared, form=form, area="made_up", title="", link="", **files)

    return make


def evaluated(text):
    names = {node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)}
    return eval(text, {name: importlib.import_module(name) for name in names & set(sys.modules)})


def test_what_avoids_a_bug_is_spelt_so_that_it_can_be_pasted(sheets):
    for case, sheet in sheets:
        controls = {v.control_name: v.control for v in case.variants()}
        for contrast in (one for one in sheet.controls if not controls[one.control].compile):
            assert evaluated(f"dict({contrast.avoids})") == controls[contrast.control].arguments


def test_each_forms_script_calls_its_own_function_with_its_own_arguments(sheets):
    for case, sheet in sheets:
        declared = case.declared
        others = {c.declared.function for c, _ in sheets if c.repro == case.repro}
        for device, script in sheet.scripts.items():
            body = ast.parse(script).body
            (main,) = filter(syntax.is_main, body)
            assert syntax.reads(main) & others == {declared.function}, case.id
            (function,) = (one for one in body if getattr(one, "name", "") == declared.function)
            defaults = {p.arg: value for p, value in syntax.defaults_of(function.args).items()}
            wanted = {**declared.arguments, **({"device": device} if "device" in defaults else {})}
            assert {name: evaluated(ast.unparse(defaults[name])) for name in wanted} == wanted
            passed = {node.arg for node in ast.walk(main) if isinstance(node, ast.keyword)}
            assert not passed & {"device", *wanted}, case.id


def test_a_repro_that_is_its_forms_script_is_given_as_it_is(sheets):
    (sheet,) = (sheet for case, sheet in sheets if case.declared.issue == 181512)
    assert sheet.scripts["cpu"] == sheet.source
    assert sheet.scripts["cuda"] == sheet.source.replace('device="cpu"', 'device="cuda"')


OURS = """\
\"\"\"Café.\"\"\"
def run(compile, label="é", device="cpu", size=1, **more):
    return calls.append(("run", device, size, more))
def other(compile, device="cpu"):
    return calls.append(("other", device))
if __name__ == "__main__":
    {}
"""


@pytest.mark.parametrize(
    "ending",
    [
        "run(torch.compile, size=7)",
        "for size in (7, 8): run(torch.compile, size=size)",
        "for one in (other, run): one(torch.compile)",
        "other(torch.compile); run(torch.compile, device='cpu')",
    ],
)
def test_any_usual_ending_is_pointed_at_the_form(form, ending):
    forms = [
        form(arguments={"size": 2, "kind": SimpleNamespace}),
        form(function="other", flaky=Flaky(hits=9, tries=9, on="a GPU")),
    ]
    source, found = "import os\n" + OURS.format(ending), []
    for case in forms:
        found.append(calls := [])
        names = {"__name__": "__main__", "calls": calls, "torch": SimpleNamespace(compile=None)}
        exec(script_of(case, forms, "cuda", source), names)
    assert found == [[("run", "cuda", 2, {"kind": SimpleNamespace})], [("other", "cuda")] * 20]


def said(case, *others):
    devices = list(dict.fromkeys(variant.device for variant in case.variants()))
    return list(advice.lines(advice.advice_for(case, [case, *others]), devices))


def test_a_form_gets_the_workarounds_of_the_others_and_is_told_whose_they_are(form):
    other = form("test_other", controls={"a": Control({"a": 1}, workaround="Clone it.")})
    assert said(form(broken=Releases(fixed_in="2.14.0")), other) == [
        "Upgrade to torch 2.14.0 or later.",
        "Clone it. It is tested on the form `test_other`.",
    ]


def test_a_bug_that_came_back_gets_no_advice_to_upgrade(form):
    (only,) = said(form(broken=(Releases(since="2.15.0"), Releases(fixed_in="2.12.0"))))
    assert only.endswith("Stay on a torch from 2.12.0 and before 2.15.0.")
    assert said(form()) == said(form(broken=())) == []


@pytest.mark.parametrize(
    ("known", "caveat"),
    [
        (CudaRange("measured", gpu=("2.11.0", "2.14.0")), None),
        (CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"), "under emulation"),
        (CudaRange("cpu", gpu="2.11.0"), "seen on the CPU"),
    ],
)
def test_a_fix_that_no_gpu_has_seen_is_not_promised_for_one(form, known, caveat):
    *_, last = said(form(devices=("cpu", "cuda"), broken=Releases(fixed_in="2.14.0"), cuda=known))
    if caveat:
        assert last.startswith("On cuda: Upgrade") and caveat in last and "no GPU" in last
    else:
        assert last == "Upgrade to torch 2.14.0 or later."


def test_every_case_with_a_fixed_release_says_to_upgrade(sheets):
    for case, sheet in sheets:
        for device in sheet.devices:
            windows = case.declared.on(device).windows
            upgrades = any(one.kind == "upgrade" and device in one.devices for one in sheet.advice)
            assert upgrades == bool(windows and all(w.fixed_in for w in windows)), case.id

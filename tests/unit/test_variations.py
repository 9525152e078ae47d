"""The edits themselves, on a script that has been surveyed."""

import textwrap
from dataclasses import replace

import pytest
import torch

from relapse.judge.bench import Bench
from relapse.judge.options import Options
from relapse.model.entries import Repro
from relapse.model.program import Program
from relapse.source.candidate import Candidate, source_of
from relapse.workflows.add import devices, near_misses
from relapse.workflows.hunt.fragments import fragments_of, traits_of
from relapse.workflows.hunt.mixtures import Fragment
from relapse.workflows.minimize.surveying import survey
from relapse.workflows.vary.neighbours import Neighbour, changes_of
from relapse.workflows.vary.variations import inputs, operators
from support.programs import script

SOURCE = """
import torch

def backend(graph, inputs, width=4):
    return graph if inputs[0].dtype is torch.int8 else None

def f(x, scale, unused=False):
    if unused:
        x = x.cos()
    x += scale
    return x.sum(dim=1) * 2

x = torch.arange(8.0).view(2, 4)
scale = torch.ones(4, dtype=torch.float32)
torch.compile(f)(x, scale)
"""


@pytest.fixture(scope="module")
def surveyed(pool, tmp_path_factory):
    itself = Neighbour.of(script(tmp_path_factory.mktemp("vary"), SOURCE))
    bench = Bench(pool, Options())
    return survey(bench, itself.program, itself.source)


@pytest.mark.parametrize(
    ("kind", "words", "lines"),
    [
        (inputs.dtypes, "float64 in", ["view(2, 4).to(torch.float64)", "4, dtype=torch.float64"]),
        (inputs.sizes, "size 17 in place of 4", ["arange(34.0).view(2, 17)", "ones(17,"]),
        (inputs.sizes, "size 17 in place of 2", ["view(17, 4)", "sum(dim=1) * 2"]),
        (inputs.layouts, "`x` transposed", ["view(2, 4).mT.contiguous().mT"]),
        (inputs.values, "NaN as the first value of `scale`", ["scale = with_first(torch.nan, "]),
        (inputs.gradients, "a backward pass", ["x = leaf.clone()", "(f)(x, scale), x, scale)"]),
        (operators.siblings, "mean in place of sum", ["x.mean(dim=1)"]),
        (operators.in_place, "`x += scale` out of place", ["x = x + scale"]),
        (operators.constants, "0 in place of 1", ["x.sum(dim=0)"]),
        (operators.constants, "True in place of False in `unused`", ["unused=True"]),
    ],
)
def test_a_change_does_what_its_words_say(surveyed, kind, words, lines):
    (change,) = [change for change in kind(surveyed) if change.words.startswith(words)]
    changed = change.applied_to(surveyed)
    assert [line for line in lines if line not in changed] == [], changed


def test_code_that_eager_never_ran_is_left_alone(surveyed):
    for change in (*inputs.dtypes(surveyed), *inputs.sizes(surveyed)):
        assert "width=4):\n    return graph if inputs[0].dtype is torch.int8" in change.applied_to(
            surveyed
        )
    assert not [change for change in operators.siblings(surveyed) if "cos" in change.words]
    assert traits_of(surveyed) == ({"mul", "sum"}, {"mutation"})


@pytest.mark.parametrize(
    ("function", "given", "found"),
    [
        ("lambda x: op(x)", {}, {"any"}),
        ("lambda x: op(x)", {"op": torch.all}, {"all"}),
        ("lambda x, op=torch.sum: op(x).neg()", {}, {"neg"}),
    ],
)
def test_an_operator_that_a_repro_takes_as_an_argument_is_known_by_name(
    pool, tmp_path, function, given, found
):
    file = tmp_path / "repro.py"
    file.write_text(
        "import torch\n"
        "def run(compile, device='cpu', *, op=torch.any):\n"
        f"    return compile({function})(torch.ones(2))\n"
    )
    itself = Neighbour.of(Program.at(Repro(path=str(file), function="run", keywords=given), "it"))
    bench = Bench(pool, Options())
    assert traits_of(survey(bench, itself.program, itself.source))[0] == found


def test_dynamic_shapes_are_told_apart_from_a_repros_own_numbers_becoming_dynamic(pool, tmp_path):
    file = tmp_path / "repro.py"
    file.write_text(
        "import torch\n"
        "def run(compile, *, rows=slice(1, None), size=4, negate=False):\n"
        "    return compile(lambda x: -x[rows] if negate else x[rows])(torch.ones(size))\n"
    )
    itself = Neighbour.of(Program.at(Repro(path=str(file), function="run"), "it"))
    program = survey(Bench(pool, Options()), itself.program, itself.source)
    changes = changes_of(itself, program, [{}], pool.machine)
    plain, both = (itself.changed(c, program) for c in changes if "dynamic=True" in c.words)
    assert plain.words == "dynamic=True"
    assert "if negate else x[slice(1, None)])(torch.ones(size))" in plain.source
    assert both.words == "dynamic=True, with the numbers in `rows` dynamic too"
    assert both.source == itself.source


def survey_of(source, pool, folder):
    itself = Neighbour.of(script(folder, f"import torch\n{source}"))
    return survey(Bench(pool, Options()), itself.program, itself.source)


@pytest.mark.parametrize(
    ("function", "options", "wired"),
    [
        ("x.view(4)", "dynamic=True", "x.view(17 if other_size else 4)"),
        ("x.view(4)", "dynamic=False", "x.view(size)"),
        ("x.neg()", "dynamic=True", "torch.ones(size)"),
    ],
)
def test_a_drafted_control_leaves_a_literal_that_would_become_dynamic_a_literal(
    pool, tmp_path, function, options, wired
):
    source = f"torch.compile(lambda x: {function}, {options})(torch.ones(4))"
    program = survey_of(source, pool, tmp_path)
    switch = next(s for s in near_misses._proposed(program) if s.control == "size_17")
    assert wired in source_of(program.edited([switch.wiring]))


@pytest.mark.parametrize(
    ("source", "device", "placed"),
    [
        ("torch.ones_like(torch.eye(2))", "cpu", "torch.ones_like(torch.eye(2, device=device))"),
        (
            "torch.nn.Sequential(torch.nn.Tanh())",
            "cpu",
            "torch.nn.Sequential(torch.nn.Tanh()).to(device)",
        ),
        ("device = 'cpu'\ntorch.ones(2, device=device)", "cpu", "torch.ones(2, device=device)"),
        ("torch.ones(2, device='cuda')", "cuda", "torch.ones(2, device=device)"),
        (
            "torch.ones(2).cuda() + torch.ones(())",
            "cuda",
            "torch.ones(2).to(device) + torch.ones(())",
        ),
        ("device = 3\ntorch.ones(device)", "cpu", "device = 3\ntorch.ones(device)"),
    ],
)
def test_a_drafted_repro_makes_its_tensors_and_models_on_the_device_that_it_is_given(
    pool, tmp_path, source, device, placed
):
    program = survey_of(source, pool, tmp_path)
    assert source_of(program.edited(devices.wiring(program, device))) == f"import torch\n{placed}\n"


def test_an_option_is_a_circumstance_so_its_bug_explains_no_program_without_it():
    with_it = Candidate("torch.compile(f, options={'force_shape_pad': True})")
    assert traits_of(with_it)[1] == {"force_shape_pad"}


def test_fragments_keep_their_literals_and_leave_out_what_draws_or_writes_files():
    found = fragments_of(
        "import torch\nimport torch.nn.functional as F\n"
        "def run(compile, *, dim=0):\n"
        "    a[1:] = F.relu(b.flip(dim))\n"
        "    torch.save(torch.rand_like(a), 'file')\n"
    )
    assert {
        Fragment("mutation", "_1[1:] = _2"),
        Fragment("consumer", "torch.nn.functional.relu(_1.flip(0))"),
        Fragment("consumer", "_1.roll(0)"),
    } <= found
    assert not [one for one in found if "save" in one.text or "rand" in one.text]


def test_a_script_that_only_names_cuda_does_not_use_the_gpu(pool, tmp_path):
    source = """
        import torch
        torch.backends.cuda.matmul.allow_tf32 = False
        if torch.cuda.is_available() and False:
            torch.cuda.synchronize("cuda")
        torch.compile(torch.sin, options={"triton.cudagraphs": False})(torch.ones(2))
    """
    itself = Neighbour.of(script(tmp_path, textwrap.dedent(source)))
    bench = Bench(pool, Options())
    surveyed = survey(bench, itself.program, itself.source)
    assert surveyed.ran_to_its_end and not surveyed.uses_gpu
    assert Candidate(itself.source, replace(surveyed._seen, devices={"cuda"})).uses_gpu


@pytest.mark.parametrize(
    ("source", "uses_gpu"),
    [("x.cuda()", True), ("x.to('cuda:1')", True), ("f({'triton.cudagraphs': 0})", False)],
)
def test_the_syntax_tells_the_device_of_a_script_that_killed_its_survey(source, uses_gpu):
    assert Candidate(source).uses_gpu is uses_gpu

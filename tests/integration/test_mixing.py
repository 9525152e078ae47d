"""New programs from fragments, and the quick look that picks out those worth judging."""

import random
import re
from collections import Counter
from dataclasses import replace

import pytest
import torch

from relapse.judge.bench import Bench
from relapse.judge.options import Options
from relapse.workflows.hunt.endings import HuntEnding
from relapse.workflows.hunt.fragments import fragments_for
from relapse.workflows.hunt.mixing import Mixer, narrowed, screened
from relapse.workflows.hunt.mixtures import Fragment, Line, Mixture
from relapse.workflows.hunt.tasks import Compose, ListOperators, Sweep

# Each stands in for a bug. `is_compiling` is true only while Dynamo traces.
WRONG = "t2 = t1 + torch.compiler.is_compiling()"
RAISES = "t1 = torch.bincount((x * 0).long() - int(torch.compiler.is_compiling()))"
FATAL = "t1 = x + (__import__('os')._exit(3) if torch.compiler.is_compiling() else 0)"
ADD = Fragment("consumer", "_1 + _2")


def mixture(*texts, **fields):
    lines = tuple(Line(text, Fragment("consumer", text)) for text in texts)
    inputs = {"x": "torch.randn(33).requires_grad_()"}
    return Mixture(inputs=inputs, lines=lines, returned=(lines[-1].result,), **fields)


@pytest.fixture
def bench(pool):
    return Bench(pool, Options(limit=120))


def test_one_seed_gives_the_same_mixtures_and_eager_runs_them(bench):
    fragments = sorted(fragments_for(bench.perform(ListOperators())))
    texts = {fragment.text for fragment in fragments}
    assert {"torch.cumsum(_1, _dim)", "_1.add_(_2, alpha=_number)"} <= texts
    assert not [text for text in texts if re.search("rand|empty|cauchy|unsafe_", text)]
    task = Compose(dict.fromkeys(random.Random(0).sample(fragments, 200), 1.0), 8, 1, "cpu")
    first, again = bench.perform(task), bench.perform(task)
    assert first == again and any(len(one.lines) > 1 for one in first)
    for one in first:
        exec(one.script.replace(one.compiled, "f"), {})


def test_no_input_that_takes_a_gradient_is_a_view(bench):
    made = bench.perform(Compose({ADD: 1.0}, 40, 0, "cpu"))
    recipes = [recipe for one in made if one.backward for recipe in one.inputs.values()]
    leaves = [eval(recipe, {"torch": torch}) for recipe in recipes if "requires_grad" in recipe]
    assert not all(leaf.is_contiguous() for leaf in leaves)
    assert all(leaf._base is None for leaf in leaves)


@pytest.mark.parametrize("task", [Compose({ADD: 1.0}, 20, 0, "cpu"), Sweep([ADD], False, 0, "cpu")])
def test_programs_for_a_gpu_are_made_without_one_and_differ_only_in_their_device(bench, task):
    for_cpu, for_gpu = bench.perform(task), bench.perform(replace(task, device="cuda"))
    assert for_cpu and not [one for one in for_cpu if "device" in one.function + one.preparation]
    moves = r"\.to\('cuda'\)|, device='cuda'"
    assert [re.sub(moves, "", one.script) for one in for_gpu] == [one.script for one in for_cpu]
    recipes = [recipe for one in for_gpu for recipe in one.inputs.values() if "torch" in recipe]
    assert all("cuda" in recipe for recipe in recipes)


def arguments_of(one):
    made = {}
    exec(one.preparation, {"torch": torch}, made)
    return {name: made[name] for name in one.parameters}


def test_a_sweep_finds_inputs_for_a_choosy_operator_and_each_call_keeps_its_own(bench):
    form = Fragment("consumer", "torch.nn.functional.conv2d(_1, _2)")
    (sweep,) = bench.perform(Sweep([form], False, 0, "cpu"))
    exec(sweep.script.replace(sweep.compiled, "f"), {})
    whole, parts = arguments_of(sweep), [arguments_of(part) for part in sweep.parts()]
    assert len(parts) > 6 and sum(map(len, parts)) == len(whole)
    assert len({value.shape for value in whole.values()}) > 1
    for part in parts:
        torch.testing.assert_close(part, {name: whole[name] for name in part}, equal_nan=True)


@pytest.mark.parametrize(
    "text",
    ["_1.mv()", "torch.cat([_1, _1]).argmax() + _1", "_1.detach()", "torch.igamma(_1, _1)"],
    ids=["refused", "ties", "no gradient", "no derivative"],
)
def test_a_sweep_has_no_call_that_cannot_be_compared(bench, text):
    assert bench.perform(Sweep([Fragment("consumer", text)], True, 0, "cpu")) == []


def test_every_operator_is_swept_once_before_any_is_swept_twice(bench):
    mixer, chance, tries = Mixer([], "cpu", bench), random.Random(0), Counter()
    while max(tries.values(), default=0) < 2:
        tries.update(mixer.least_tried(chance, tries))
    assert len(tries) > 500 and set(mixer.least_tried(chance, tries)) <= set(tries)


def test_a_batch_tells_each_mixture_s_own_ending(bench):
    endings = {
        "agreed": mixture("t1 = x.sin().sum()", dynamic=True, backward=True),
        "differed": mixture("t1 = x.cos()", WRONG),
        "raised": mixture(RAISES),
        "agreed with emulate_precision_casts": mixture("t1 = x.to(torch.bfloat16).sin().cos()"),
        "not valid": mixture("t1 = x.view(2)"),
        "not compared": mixture("t1 = x"),  # it makes no graph
    }
    assert [ending for _, ending in screened(list(endings.values()), bench)] == list(endings)


def test_a_batch_is_not_held_to_the_recompile_limit_of_one_function(bench):
    many = [mixture(f"t1 = x + {number}") for number in range(10)]
    assert {ending for _, ending in screened(many, bench)} == {"agreed"}


def test_a_mixture_that_kills_the_process_is_a_suspect_and_spoils_no_other(bench):
    healthy, fatal = mixture("t1 = x.flip(0)"), mixture(FATAL)
    assert screened([healthy, fatal], bench) == [(fatal, "raised"), (healthy, "agreed")]


@pytest.mark.cuda
@pytest.mark.slow
def test_a_fault_on_the_gpu_spoils_no_other_mixture(pool):
    if pool.machine.gpu is None:
        pytest.skip(f"needs a GPU: {pool.machine.why_no_gpu}")
    healthy = mixture("t1 = x.cuda().flip(0)")
    faulty = mixture("t1 = x.cuda()[x.cuda().long() + 99]")
    bench = Bench(pool, Options(limit=120))
    assert screened([healthy, faulty], bench) == [(faulty, "raised"), (healthy, "agreed")]


def test_an_error_in_one_line_does_not_hide_the_wrong_result_of_another(bench):
    both = mixture(RAISES, "t2 = x + torch.compiler.is_compiling()")
    only_an_error = mixture(RAISES, "t2 = x.cos()")
    found = narrowed([(both, HuntEnding.RAISED), (only_an_error, HuntEnding.RAISED)], bench)
    assert [(part.lines, ending) for part, ending in found] == [
        (both.lines[1:], "differed"),
        (only_an_error.lines[:1], "raised"),
    ]


def test_a_suspect_is_narrowed_to_the_line_that_goes_wrong(bench):
    ((part, ending),) = narrowed(
        [(mixture("t1 = x.cos()", WRONG, "t3 = -t2"), HuntEnding.DIFFERED)], bench
    )
    assert (ending, part.function) == ("differed", f"def f(t1):\n    {WRONG}\n    return t2")
    assert part.preparation.endswith("t1 = x.cos()")

"""`list --for`, `--op` and `--error`, `diff --for`, and `show`."""

import ast
import json
import re
import textwrap

import pytest

from relapse.judge.options import Options
from relapse.model.errors import CannotTell
from relapse.model.failure import Failure, Operator
from relapse.model.program import Subject
from relapse.storage import results as store
from relapse.workflows import suite
from relapse.workflows.listing import lookup
from relapse.workflows.listing.search import search
from relapse.workflows.ranking import ingredients, resembling
from relapse.workflows.ranking.inventory import inventory
from relapse.workflows.ranking.triggers import ESSENTIAL, trigger_of
from support.answers import assert_answers
from support.programs import script

NO_COMPILER = {"CXX": "/no/such/compiler"}
SCATTERS = """
import sys, torch
print("ran", file=open("runs", "a"))
def step(x):
    y = x.slice_scatter(torch.ones(int(sys.argv[2])), end=2)
    x.copy_(y)
    return y
torch.compile(step)(torch.zeros(4))
"""


@pytest.fixture(scope="module")
def cases():
    return suite.installed()


@pytest.fixture(scope="module")
def measured(cases):
    return lookup.stored_for(cases)


@pytest.fixture(scope="module")
def clues(cases, measured):
    return lookup.clues_of(map(Subject.of, cases), cases, measured)


@pytest.fixture
def traced(runner, tmp_path):
    def trace(source, **options):
        program = script(tmp_path, "import torch\n" + textwrap.dedent(source))
        return set(inventory(program, runner, Options(**options)))

    return trace


def test_a_trace_has_what_the_compiled_calls_did_and_not_what_they_passed_over(traced):
    found = traced("""
        def step(x, state):
            try:
                state.mul_(2)
            finally:
                if len(x) > 100:
                    x = x.lgamma()
            return torch.nn.LayerNorm(2)(x.half().cumsum(0).float())
        step = torch.compile(step, mode="reduce-overhead", options=None)
        torch._dynamo.config.capture_scalar_outputs = True
        with torch.no_grad():
            for n in (2, 3):
                step(torch.ones(n, 2).erf(), torch.ones(1))
    """)
    assert found >= {"cumsum", "float16", "float16 → cumsum", "layer_norm", "no_grad", "cudagraphs"}
    assert found >= {ingredients.MUTATES_INPUT, ingredients.DYNAMIC, "capture_scalar_outputs"}
    assert not found & {"lgamma", "erf", ingredients.BACKWARD}


def test_a_trace_goes_through_cond_and_export_and_tells_a_temporary_from_an_input(traced):
    found = traced("""
        class Net(torch.nn.Module):
            def forward(self, x):
                return x.tanh().add_(1)
        torch.export.export(Net(), (torch.ones(2),))
        choose = torch.compile(lambda x: torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,)))
        choose(torch.ones(2))
    """)
    assert found >= {"cond", "export", "tanh", ingredients.IN_PLACE}
    assert ingredients.MUTATES_INPUT not in found


def test_a_trace_knows_the_kinds_of_value_and_the_work_of_other_processes(traced):
    found = traced("""
        import collections, multiprocessing
        class Twice(torch.autograd.Function):
            forward = staticmethod(lambda ctx, x: x * 2)
        def work():
            pair = collections.namedtuple("Pair", "x y")(torch.ones(1), 0)
            torch.compile(lambda pair: Twice.apply(pair.x))(pair)
        multiprocessing.get_context("fork").Process(target=work).start()
    """)
    assert found >= {"namedtuple", "autograd.Function", "mul"} and "ordered_dict" not in found


def test_a_job_that_never_ends_or_that_fails_late_is_ranked_by_what_it_did(traced):
    assert "erf" in traced("while True: torch.compile(torch.erf)(torch.ones(1))", calls=2)
    said = []
    assert "cumsum" in traced("torch.compile(torch.cumsum)(torch.ones(1), 5)", say=said.append)
    assert "IndexError" in said[-1]


@pytest.mark.parametrize(
    ("source", "words"), [("torch.ones(1)", "Wrap the model"), ("import absent", "ModuleNotFound")]
)
def test_a_program_with_no_compiled_call_gets_no_ranking(traced, source, words):
    with pytest.raises(CannotTell, match=words):
        traced(source)


def test_what_the_title_names_or_a_control_removes_is_key_and_a_dead_branch_is_absent():
    def trigger(name):
        (case,) = suite.find(name)
        return trigger_of(case, ast.parse(case.repro.read_bytes()))

    assert trigger("181512")["inference_mode"] > trigger("181512")["matmul"] >= ESSENTIAL
    assert trigger("195451")[ingredients.MUTATES_INPUT] >= ESSENTIAL
    assert "pop" not in trigger("198189") and "manual_seed" not in trigger("181512")


def test_a_failure_resembles_no_case_with_which_it_shares_only_everyday_operators(cases, tmp_path):
    def resembles(name, *nearby, backward=True):
        operator = Operator(name=name, nearby=nearby, backward=backward)
        failure = Failure("mismatch", "value", graph=1, operator=operator, actual="0")
        return [
            one.case.declared.issue for one in resembling.nearest(cases, tmp_path, failure, None)
        ]

    assert resembles("add", "mul", "view", "sum") == []
    assert resembles("diagonal_scatter", "sum") == [182012]
    assert resembles("diagonal_scatter", "sum", backward=False) == []


def test_list_gives_the_shared_answers(cases, clues):
    assert_answers(lambda query: [(cases[h.index].name, h.sure) for h in search(query, clues)])


def test_each_stored_error_finds_its_case_first(cases, measured, clues):
    """They are pasted as another program would raise them, with other numbers and addresses."""
    owners, lines = {}, {}
    for result in (result for run in measured.runs for result in run.results):
        if (failure := result.failure) and failure.kind == "exception" and failure.headline:
            line = "".join(f"torch._dynamo.exc.{name}: " for name in failure.wrappers[:1])
            line += f"{failure.name}: {failure.headline}".replace("<address>", "0x7f00c0ffee")
            # Several cases may raise what differs in its numbers alone, and any of them is right.
            message = failure.name, *sorted(set(re.findall("[A-Za-z]+", failure.headline)))
            if len(message) == 1 or failure.headline == "from user code:":  # any program's error
                continue
            owners.setdefault(message, set()).add(result.subject)
            lines[message] = re.sub(r"\b\d+\b", "77", line)
    for message in sorted(lines):
        first = search(lines[message], clues)[0]
        assert first.sure and cases[first.index].id in owners[message], lines[message]


@pytest.mark.long
def test_list_for_runs_the_program_once_with_no_compiler_and_says_why(relapse, tmp_path):
    (tmp_path / "my job.py").write_text(SCATTERS)
    done = relapse(
        "list", "--for", "'my job.py' --size 2", "--top=3", "--in-place", env=NO_COMPILER
    )
    assert re.search(r"_195451.*\n +score 0\.\d+; shares .*slice_scatter", done.stdout), done.stderr
    assert "not a proof" in done.stdout
    assert (tmp_path / "runs").read_text() == "ran\n"


@pytest.mark.long
def test_diff_for_ranks_each_section_and_keeps_its_exit_status(relapse, tmp_path):
    (tmp_path / "job.py").write_text(
        "import torch; torch.compile(lambda x: x.diagonal_scatter(x[0]).sum())(torch.eye(2))"
    )
    sides = [
        f"{suite.bundled_root() / store.CURRENT}:{version}" for version in ("2.10.0", "2.16.0")
    ]
    done = relapse("diff", *sides, "--for=-m job", "--json")
    gained = json.loads(done.stdout)["gained"]
    assert "diagonal_scatter" in gained[0]["shares"] and done.returncode == 1
    assert [one["score"] for one in gained] == sorted(
        (one["score"] for one in gained), reverse=True
    )


def test_list_narrows_by_operator_and_by_error_together(relapse):
    done = relapse("list", "--op=aten.cumsum.default", "--error=IndexError: tuple index", "--json")
    found = json.loads(done.stdout)["cases"]
    assert 193263 in [case["issue"] for case in found] and 189518 not in [c["issue"] for c in found]
    assert found[0]["why"].startswith("matches: IndexError")


def test_show_gives_the_repro_the_controls_and_where_it_was_measured(relapse):
    shown = relapse("show", "https://github.com/pytorch/pytorch/issues/198095.").stdout
    assert shown.count("def run(") == 1
    for words in (
        "Avoided by    clone=True",
        "Return a clone",
        "run(flatten=True)",
        "On the CPU, it fails",
        "On a real GPU, it fails on 2.11.0\n",
        "On an emulated GPU, it ",
    ):
        assert words in shown
    assert "$ relapse check view_of_aliased_input_misplaced_198095::test_row" in shown
    assert re.search("Found from .*/175855", relapse("show", "sum_skips_overridden_iter").stdout)
    wrong = relapse("show", "view_of_aliased_input_misplace")
    assert wrong.returncode == 128 and "Did you mean" in wrong.stderr


@pytest.mark.long
def test_list_and_show_say_why_a_case_is_of_high_impact(relapse):
    hurt = [case for case in suite.installed() if case.declared.impacts]
    listed = json.loads(relapse("list", "--high-impact", "--json").stdout)["cases"]
    assert [one["id"] for one in listed] == [case.id for case in hurt] != []
    impact = hurt[0].declared.impacts[0]
    assert listed[0]["impact"][0] == vars(impact)
    assert f"Impact    {impact} {impact.link}\n" in relapse("show", hurt[0].name).stdout


@pytest.mark.long
def test_list_gives_the_whole_cases_advice_and_says_where_this_release_was_measured(relapse):
    shown = relapse("list", "--error=cannot enter context").stdout
    (nested,) = re.findall(r"::test_nested_backward .*\n(?: .*\n)+", shown)
    assert "try: Upgrade to torch 2.14.0 or later.\n" in nested
    assert "try: Keep the whole backward on one device. It is tested on the form" in nested
    assert re.search(r"::test_two_functions .* report +(nowhere|cuda|emulated)", shown)
    unknown = relapse("list", "--error=KeyError: 'x'")
    assert "No case matches" in unknown.stderr and "matches:" not in unknown.stdout

import ast

import pytest

from relapse.judge.bug import Across, Bug
from relapse.model.failure import Failure
from relapse.model.outcome import Outcome, State
from relapse.source import deleting, preparing
from relapse.source.candidate import Candidate, Edit
from relapse.workflows.minimize.passes import inlining, values, variables
from relapse.workflows.minimize.search import EditSearch, deepest_cut
from support.properties import given, settings, st
from support.reducing import PlainPython, code


def swept(source, one, oracle):
    program, accepted = Candidate(source), [source]
    EditSearch(program, list(one(program)), oracle, may_grow=False).run(accepted.append)
    return accepted[-1]


def after(one, source):
    program = Candidate(code(source))
    return program.candidate(one(program))


def without_line(source, line):
    program = Candidate(code(source))
    return program.candidate(Edit({s: []}) for s in program.every(ast.stmt) if s.lineno == line)


@settings(max_examples=15)
@given(needed=st.sets(st.integers(0, 19), min_size=1), jobs=st.integers(1, 3))
def test_a_sweep_keeps_exactly_the_statements_that_the_bug_needs(needed, jobs):
    def script(numbers):
        return "log = []\n" + "".join(f"log.append({number})\n" for number in numbers)

    oracle = PlainPython(lambda found: needed <= set(found.get("log", ())), jobs)
    assert swept(script(range(20)), deleting.delete_statements, oracle) == script(sorted(needed))


def test_one_needed_statement_in_sixty_four_takes_few_compiled_runs():
    source = "log = []\n" + "".join(f"log.append({number})\n" for number in range(64))
    oracle = PlainPython(lambda found: 40 in found.get("log", ()))
    assert swept(source, deleting.delete_statements, oracle) == "log = []\nlog.append(40)\n"
    assert len(oracle.compiled) <= 16


def test_no_run_is_spent_on_a_candidate_that_python_would_refuse():
    source = "for n in range(3):\n    if n:\n        break\n    last = n\n"
    oracle = PlainPython(lambda found: found.get("last") == 0)
    swept(source, deleting.unwrap_blocks, oracle)
    assert oracle.ran
    for candidate in oracle.ran:
        compile(candidate, "candidate", "exec")


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_the_deepest_cut_is_found_by_bisection(jobs):
    program = Candidate("".join(f"n{number} = print\n" for number in range(100)))
    cuts = [[Edit({s: [] for s in program.tree.body[:depth]})] for depth in range(1, 100)]
    oracle, accepted = PlainPython(lambda found: "n61" in found, jobs), []
    deepest_cut(program, cuts, oracle, accepted.append)
    assert accepted[-1].startswith("n61 = ")
    assert len(oracle.compiled) <= 7 + 2 * jobs


def test_a_cut_takes_with_it_what_only_the_cut_part_needed():
    source = """
        import math
        import torch
        def helper(x):
            return math.sqrt(x)
        class Net:
            def __init__(self):
                self.unused = helper
                self.used = 1
            def spare(self):
                return self.unused
        x = torch.ones(2)
        x = x + Net().used
        x.add_(1)
        x = x * 2
        print(x, Net().spare)
    """
    assert without_line(source, 15) == code("""
        import torch

        class Net:

            def __init__(self):
                self.used = 1
        x = torch.ones(2)
        x = x + Net().used
        x.add_(1)
    """)


def test_code_that_was_dead_before_a_cut_stays_since_it_may_be_there_for_its_effect():
    assert without_line("import plugin\nprint(1)\n", 2) == "import plugin\n"


def test_a_value_that_a_loop_carries_round_is_not_dead():
    source = "last = 0\nfor n in range(3):\n    print(last)\n    last = n\nprint(last)\n"
    assert without_line(source, 5) == source.removesuffix("print(last)\n")


def test_a_candidate_that_would_die_of_a_missing_name_is_never_made():
    assert without_line("x = 1\nprint(x)\n", 1) is None


def test_edits_that_clash_still_make_a_candidate():
    source = "def f():\n    return (1, 2, 3)\nprint(f())\n"
    program = Candidate(source)
    keep_first, *_, drop_first, _, _ = deleting.drop_returned_values(program)
    assert program.candidate([keep_first, drop_first]) == source.replace("1, ", "")


def test_a_constructor_is_inlined_at_each_of_its_calls():
    source = """
        class Scale:
            def __init__(self, k=2):
                super().__init__()
                self.k = k
        print(Scale().k, Scale(k=7).k)
    """
    assert after(inlining.inline_constructors, source) == code("""
        class Scale:
            pass
        scale = Scale()
        scale.k = 2
        scale_2 = Scale()
        scale_2.k = 7
        print(scale.k, scale_2.k)
    """)


def test_a_block_takes_the_place_of_its_generators_yield():
    source = """
        import contextlib
        @contextlib.contextmanager
        def tagged(tag):
            print(tag)
            try:
                yield tag * 2
            finally:
                print('end')
        with tagged('a') as twice:
            print(twice)
    """
    assert after(inlining.inline_generators, source) == code("""
        print('a')
        try:
            twice = 'a' * 2
            print(twice)
        finally:
            print('end')
    """)


def test_a_context_of_the_scripts_own_is_entered_by_a_call():
    source = (
        "class Own:\n    def __enter__(self):\n        return 1\nwith Own() as n:\n    print(n)"
    )
    assert after(inlining.enter_by_hand, source).endswith("n = Own().__enter__()\nprint(n)\n")


def test_a_mode_moves_from_the_decorator_into_the_body_unless_that_is_a_generators():
    source = """
        import torch
        @torch.no_grad()
        def predict():
            return 1
        @torch.no_grad()
        def stream():
            yield 1
        print(predict(), stream())
    """
    result = after(inlining.enter_modes_inside, source)
    assert "import torch\n\ndef predict():\n    with torch.no_grad():\n        return 1" in result
    assert "@torch.no_grad()\ndef stream():\n    yield 1" in result


def test_a_decorated_function_loses_a_parameter_together_with_its_calls():
    source = "@staticmethod\ndef f(x, unused):\n    return x\nprint(f(1, 2))"
    assert after(deleting.drop_parameters, source).endswith("f(x):\n    return x\nprint(f(1))\n")


@pytest.mark.parametrize(
    ("heading", "kept"),
    [
        ("def backward(x):", True),
        ("@torch.compiler.nested_compile_region\ndef block(x):", True),
        ("@torch.compile(dynamic=True)\ndef model(x):", False),
        ("def helper(x):", False),
    ],
)
def test_a_function_that_torch_calls_keeps_its_result(heading, kept):
    program = Candidate(f"import torch\n{heading}\n    return x")
    deleted = [node for edit in deleting.delete_statements(program) for node in edit.swaps]
    assert any(isinstance(node, ast.Return) for node in deleted) != kept


def test_a_class_that_is_only_a_forward_becomes_a_function():
    source = "class MyNet:\n    def forward(self, x):\n        return x\nprint(MyNet()(1))\n"
    assert after(inlining.replace_modules, source) == (
        "def my_net(x):\n    return x\nprint(my_net(1))\n"
    )


def test_sizes_shrink_together_with_their_multiples():
    oracle = PlainPython(lambda found: found["width"] == 4 * found["head"])
    assert swept("width = 64\nhead = 16\n", values.shrink_sizes, oracle) == "width = 8\nhead = 2\n"


def test_a_swap_is_not_split_into_two_assignments():
    assert after(variables.split_assignments, "a, b = (b, a)\n").count("\n") == 1


def test_a_cheaper_back_end_replaces_the_options_that_it_would_refuse():
    source = """
        from torch import compile as jit
        f = jit(abs, mode="max-autotune", dynamic=True)
        @jit
        def g(): pass
    """
    lowered = after(lambda program: preparing.use_backend(program, "eager"), source)
    assert "jit(abs, backend='eager', dynamic=True)" in lowered
    assert "@jit(backend='eager')" in lowered


def test_a_back_end_of_the_scripts_own_is_left_alone():
    assert preparing.backend_of(Candidate("import torch\ntorch.compile(f, backend=mine)")) is None


def test_a_back_end_that_is_looked_up_is_not_mistaken_for_its_owner():
    assert preparing.backend_of(Candidate("import torch\ntorch.compile(f, backend=a.b)")) is None


def test_torch_goes_by_its_name_and_its_import_outlives_its_last_use():
    source = preparing.normalised(ast.parse("import torch as th\nprint(th.pi)"))
    assert source == "import torch\nprint(torch.pi)\n"
    assert without_line(source, 2) == "import torch\n"


def test_starred_literals_are_spread():
    assert (
        after(variables.spread_arguments, "print(*(1, 2), **{'end': 3})") == "print(1, 2, end=3)\n"
    )


def test_calls_that_destroy_files_are_the_first_to_go():
    source = "import shutil\nshutil.rmtree('out')\nkeep = 1\n"
    assert after(deleting.delete_chatter, source) == "keep = 1\n"


def crash(message="list index out of range", where="lower"):
    return Failure("exception", "IndexError", message, where, ("InductorError",))


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (crash("size 8 of L['x'].w"), crash("size 2 of G['weight']"), True),
        (crash(), crash(where="schedule"), False),
        (crash(), crash("tuple index out of range"), False),
        (
            Failure("mismatch", "value", "", "input"),
            Failure("mismatch", "value", "", "state"),
            True,
        ),
        (
            Failure("mismatch", "value", "", "input"),
            Failure("mismatch", "value", "", "output"),
            False,
        ),
        (
            Failure("mismatch", "value", "", "output"),
            Failure("mismatch", "dtype", "", "output"),
            False,
        ),
        (Failure("signal", "SIGSEGV"), Failure("signal", "SIGFPE"), False),
    ],
)
def test_a_bug_survives_renaming_and_shrinking_but_is_no_other_bug(first, second, same):
    assert Bug(first, Across.REDUCTIONS).is_like(second) is same


def test_a_wrong_number_is_not_traded_for_a_division_by_zero():
    def wrong(eager):
        return Failure(
            "mismatch",
            "value",
            f"output: eager {eager}, compiled 0.25",
            "output",
            expected=str(eager),
        )

    assert Bug(wrong(1), Across.REDUCTIONS).is_shown_by(Outcome(State.BUG, "", wrong(2)))
    assert not Bug(wrong(1), Across.REDUCTIONS).is_shown_by(Outcome(State.BUG, "", wrong("inf")))
    assert Bug(wrong("nan"), Across.REDUCTIONS).is_shown_by(Outcome(State.BUG, "", wrong("inf")))

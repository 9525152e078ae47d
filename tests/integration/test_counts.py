"""Every compiled run counts its graphs, graph breaks and recompiles."""

import pytest

from relapse.model.costs.counts import Counts
from relapse.model.outcome import State
from relapse.workflows.check.report import lines

HELPER = """
def helper(x):
    x = x.sin()
    torch._dynamo.graph_break()
    return x.cos()
"""
PROGRAMS = {
    "one graph": ("f = lambda x: x + 1", Counts(1)),
    "a break in a helper": (HELPER + "f = lambda x: helper(x + 1) + 2", Counts(4, 1)),
    "a helper that two lines call": (
        HELPER + "def f(x):\n    x = helper(x)\n    return helper(x)",
        Counts(2, 2),
    ),
    "a branch on data": (
        "def f(x):\n    if x.sum() > 0:\n        return x + 1\n    return x - 1",
        Counts(2, 1),
    ),
    "a branch on data in a loop": (
        "def f(x):\n    for _ in range(2):\n        if x.sum() > 0:\n            x = x + 1\n"
        "    return x",
        Counts(0, 1, 0, 1),
    ),
    "a compiled function inside another": (
        HELPER + "inner = torch.compile(helper, backend='eager')\nf = lambda x: inner(x + 1) + 2",
        Counts(4, 1),
    ),
    "nothing after the break": (
        "def f(x):\n    x = x + 1\n    torch._dynamo.graph_break()\n    return x",
        Counts(1, 1),
    ),
    "what torch compiles for itself": (
        "torch.cond(torch.tensor(True), torch.sin, torch.cos, (torch.ones(2),))\n"
        "f = lambda x: x + 1",
        Counts(1),
    ),
}
CALL = "\ntorch.compile(f, backend='eager')(torch.ones(2))"
RECOMPILING = """
@torch.compile(backend="eager")
def f(x, name):
    x = x + len(name)
    torch._dynamo.graph_break()
    return x * 2

for number in range(12):
    f(torch.ones(2), f"name {number}")
"""


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_run_counts_what_dynamo_did(judge, name):
    source, counts = PROGRAMS[name]
    assert judge(source + CALL).tally.counts == counts


def test_an_answer_names_the_line_and_the_reason_of_the_first_few_setbacks(judge, tmp_path):
    outcome = judge(RECOMPILING)
    assert outcome.state is State.PASSES
    assert outcome.tally.counts == Counts(graphs=9, graph_breaks=1, recompiles=7, gave_up=1)
    said = list(lines(outcome))
    counts = "9 graphs, 1 graph break, 7 recompiles; Dynamo gave up on 1 function"
    assert f"costs (not judged): {counts}" in said
    script = tmp_path / "script.py"
    line = script.read_text().splitlines().index("    torch._dynamo.graph_break()") + 1
    (at_break,) = (one for one in said if one.startswith("  graph break"))
    assert f"{script}:{line}, in f: " in at_break and "graph_break" in at_break.partition(": ")[2]
    recompiles = [one for one in said if one.startswith("  recompile")]
    assert len(recompiles) == 3 and "name == 'name " in recompiles[0]
    assert any(one.startswith("  gave up") and "recompile_limit" in one for one in said)


def test_a_hidden_error_counts_as_giving_up(judge):
    source = "torch._dynamo.config.suppress_errors = True\n"
    source += "torch.compile(lambda x: x + 1, backend=crashing)(torch.ones(2))"
    assert judge(source).tally.counts == Counts(gave_up=1)


def test_a_torch_that_has_gone_round_a_hook_gets_no_count_and_keeps_its_answer(judge):
    source = "frames = torch._dynamo.convert_frame\n"
    source += "frames.is_recompilation = torch._dynamo.cache_size.is_recompilation\n"
    outcome = judge(source + RECOMPILING)
    assert outcome.state is State.PASSES
    assert outcome.tally.counts is None and "is_recompilation" in outcome.tally.why_not


def test_a_torch_that_lacks_a_hook_gets_no_count(judge):
    source = """
    from types import SimpleNamespace
    from relapse.observe.costs.counting import FrameCounter
    from relapse.observe.session import Session

    kept = torch._dynamo.convert_frame.exceeds_recompile_limit
    del torch._dynamo.convert_frame.exceeds_recompile_limit
    FrameCounter(SimpleNamespace(write=Session.inherited().write))
    torch._dynamo.convert_frame.exceeds_recompile_limit = kept
    torch.compile(lambda x: x + 1, backend="eager")(torch.ones(2))
    """
    outcome = judge(source)
    assert outcome.state is State.PASSES and outcome.tally.counts is None
    assert "has no torch._dynamo.convert_frame.exceeds_recompile_limit" in outcome.tally.why_not

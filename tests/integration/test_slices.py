"""--save-repro cuts a faulty graph down to a few operators that still go wrong."""

import textwrap

import pytest

from relapse.model.outcome import State
from relapse.source.layout import count_lines
from relapse.workflows.check.unsaved import why_not_saved
from relapse.workflows.shared import targets
from support.programs import PLANTED, forked

# Each fault lies in a back end with a name, so that a saved script can be compiled with it too.
BACKENDS = """
import copy

def named(node):
    return getattr(node.target, "__name__", node.target)

def after(graph, node, change):
    with graph.graph.inserting_after(node):
        spoiled = graph.graph.call_function(change, (node,))
    node.replace_all_uses_with(spoiled, lambda user: user is not spoiled)

def register(name, plant):
    def backend(graph, _):
        for name, part in list(graph.named_children()):  # lockstep's eager graph has these too
            setattr(graph, name, torch.fx.GraphModule(part, copy.deepcopy(part.graph)))
        for part in graph.modules():
            for node in list(part.graph.nodes):
                plant(part, node)
            part.recompile()
        return graph
    torch._dynamo.register_backend(backend, name=name)

def fused(graph, node):  # only where nothing else reads what lies between the two
    source = node.args[0] if named(node) == "erf" else None
    if source and named(source) == "sinh" and len(source.users) == 1:
        after(graph, node, lambda y: y * 1.05)

def early(graph, node):
    if named(node) == "add_":
        next(iter(node.args[0].users)).prepend(node)

def rare(y):
    return torch.where(y == 12345, 0, y)

def crashes_on_few(graph, node):
    if named(node) == "erf":
        os.abort() if len(graph.graph.nodes) < 30 else after(graph, node, torch.neg)

class OneGradient(torch.autograd.Function):
    forward = staticmethod(lambda ctx, a, b: a + b)
    backward = staticmethod(lambda ctx, g: ((g := g.clone())[:], g[:]))

def one_gradient(graph, node):
    if node.target is torch.add:
        node.target = lambda a, b: OneGradient.apply(a, b)

def no_copy(graph, node):
    if named(node) == "clone":
        node.target = "detach"

def on(name, change):
    return lambda graph, node: named(node) == name and after(graph, node, change)

register("forward", on("erf", lambda y: y * 1.05))
register("backward", on("erf", steeper))
register("rare", on("abs", rare))
register("mask", on("dropout", lambda y: y.flip(0)))
for plant in (fused, early, crashes_on_few, one_gradient, no_copy):
    register(plant.__name__, plant)
"""
DEEP = """
from torch import nn
from torch.utils.checkpoint import checkpoint

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(16, 16) for _ in range(12))
        self.a, self.b = nn.Parameter(torch.ones(16)), nn.Parameter(torch.ones(16))
        self.register_buffer("previous", torch.zeros(16))
        self.register_buffer("current", torch.ones(16))

    def forward(self, x):
        for at, layer in enumerate(self.layers):
            x = x + layer(x).tanh()
            if at == 7:
{line}
        return x

fast = torch.compile(Net(), backend={backend!r}, dynamic={dynamic})
fast(torch.randn(24, 16)).sum().backward()
"""


@pytest.fixture
def saved(judge, pool, tmp_path):
    """Returns the outcome and the script of a deep net with `line` in it, which must both fail."""

    def saved(backend, line, dynamic=None):
        file, body = tmp_path / "repro é.py", textwrap.indent(line, 16 * " ")
        source = BACKENDS + DEEP.format(backend=backend, line=body, dynamic=dynamic)
        outcome = judge(source, locate=True, save_repro=file)
        assert outcome.state is State.BUG, outcome.reason
        text = file.read_text()
        for start, state in ((backend, State.BUG), ("eager", State.PASSES)):
            file.write_text(PLANTED + BACKENDS + text.replace(f"={backend!r}", f"={start!r}"))
            again = pool.judge(forked(targets.resolve(str(file))))
            assert again.state is state, (again.reason, text)
        return outcome, text

    return saved


def body_of(text):
    return textwrap.dedent(text.partition("def graph")[2].partition("\n\n")[0].partition("\n")[2])


@pytest.mark.parametrize("backend", ["forward", "backward"])
def test_one_wrong_operator_is_saved_alone_with_small_random_inputs(saved, tmp_path, backend):
    outcome, text = saved(backend, "x = x.erf()")
    assert body_of(text) == "return x.erf()"
    assert "torch.randn(5, 4" in text and "assert_close" in text and count_lines(text) <= 12
    assert not list(tmp_path.glob("*.pt"))
    assert "with 1 of the graph's 37 operators" in outcome.notes[-1]


def test_a_slice_is_as_wide_as_a_fusion_needs_and_names_its_line(saved):
    outcome, text = saved("fused", "x = (x / 9).sinh().erf()")
    assert body_of(text).endswith(".sinh().erf()") and count_lines(text) <= 12
    assert (outcome.failure.operator.name, outcome.failure.operator.isolated) == ("erf", False)


def test_a_slice_has_what_writes_to_its_memory_later(saved):
    _, text = saved("early", "self.previous[:] = self.current[:]\nself.current.add_(1)")
    assert body_of(text) == "previous[:] = current[:]\ncurrent.add_(1)"


def test_values_that_the_fault_needs_are_kept(saved, tmp_path):
    outcome, text = saved("rare", "x = x + (x * 0 + 12345).abs() / 12345")
    assert body_of(text).endswith("abs()") and "randn" not in text
    assert "repro é.pt, which holds your weights and data" in outcome.notes[-1]


def test_a_slice_keeps_the_modes_that_its_operators_ran_in(saved):
    line = "with torch.no_grad(), torch.autocast('cpu'):\n    y = x.erf()\nx = x + y"
    _, text = saved("forward", line)
    assert body_of(text).startswith("with torch.autocast('cpu', dtype=torch.bfloat16), torch.no_")


def test_a_slice_is_cut_from_inside_a_checkpoint(saved):
    inner = "lambda y: layer(y).cos().erf().sin()"
    outcome, text = saved("forward", f"x = checkpoint({inner}, x, use_reentrant=False)")
    assert body_of(text).endswith(".erf()") and "cos()" not in text and "sin" not in text
    assert outcome.failure.operator.name == "erf"


def test_a_slice_that_draws_is_given_the_numbers_of_eager(saved):
    _, text = saved("mask", "x = nn.functional.dropout(x, 0.5)")
    assert "dropout" in body_of(text) and "fallback_random = True" in text


def test_a_graph_for_any_size_gives_a_slice_for_one_where_that_fails_too(saved):
    _, text = saved("forward", "x = x.erf()", dynamic=True)
    assert body_of(text) == "return x.erf()" and "dynamic" not in text


@pytest.mark.long
def test_the_whole_graph_is_saved_if_a_slice_kills_the_process(saved):
    outcome, text = saved("crashes_on_few", "x = x.erf()")
    assert body_of(text).count("tanh()") == 12
    assert any("with the whole graph" in note for note in outcome.notes)


def test_two_gradients_in_one_tensor_are_given_a_line_and_a_repro(saved):
    outcome, text = saved("one_gradient", "x = x * torch.add(self.a, self.b)")
    assert outcome.failure.name == "aliasing" and outcome.failure.operator.backward
    assert outcome.failure.operator.frame.function == "forward"
    assert body_of(text) == "return torch.add(a, b)" and "assert compiled == eager" in text


@pytest.mark.parametrize("returned", ["x.sin(), x.clone()", "(y := x.sin()), y.clone()"])
def test_an_output_that_wrongly_shares_memory_is_given_a_line(judge, returned):
    call = f"torch.compile(lambda x: ({returned}), backend='no_copy')(torch.ones(3))"
    failure = judge(BACKENDS + call, locate=True).failure
    assert failure.name == "aliasing" and failure.operator.frame.function == "<lambda>"


def test_temporaries_that_share_across_a_graph_break_are_no_fault(judge):
    outcome = judge(
        BACKENDS
        + textwrap.dedent("""
        def broken(x):
            y = x.sin()
            z = y.clone()
            torch._dynamo.graph_break()
            return y * z
        unrepeatable = torch.tensor(list(os.getrandom(4096))) / 255
        torch.compile(broken, backend="no_copy")(unrepeatable)
        """)
    )
    assert (outcome.failure, outcome.compared.replays) == (None, 2)


@pytest.mark.parametrize(
    ("function", "backend", "why"),
    [
        ("x + 1", "'eager'", "no bug was found"),
        ("x + 1", "crashing", "only a graph that gives wrong values"),
        ("x + torch.compiler.is_compiling()", "'eager'", "no graph went wrong by itself"),
    ],
)
def test_the_answer_says_why_nothing_was_saved(judge, tmp_path, function, backend, why):
    file, call = tmp_path / "repro.py", f"torch.compile(lambda x: {function}, backend={backend})"
    outcome = judge(f"{call}(torch.ones(2))", locate=True, save_repro=file)
    assert not file.exists() and why in why_not_saved(file, outcome)

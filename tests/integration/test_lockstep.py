"""Each graph against eager and float64, on the inputs that it really got."""

import subprocess
import sys
import textwrap

import pytest

from relapse.model.outcome import State
from relapse.workflows.shared import targets
from support.programs import PLANTED, forked

# It is random and in training, so a compiled run agrees with eager in nothing.
TRAINING = """
from torch import nn

class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.norm, self.down = nn.Linear(16, 64), nn.BatchNorm1d(64), nn.Linear(64, 16)

    def forward(self, x):
        hidden = self.norm(self.up(x)).relu_()
        hidden = torch.erf(hidden)  # spoiled
        return x + self.down(nn.functional.dropout(hidden, 0.1))

net = nn.Sequential(Block(), Block())
fast, optimizer = torch.compile(net, backend={backend}), torch.optim.AdamW(net.parameters())
for _ in range(3):
    with torch.autocast("cpu", torch.bfloat16, enabled={half}):
        batch = torch.randint(256, (32, 16)) / 99
        loss = fast(batch).float().square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
"""
FORWARD, BACKWARD = "spoiling('erf', lambda y: y * 1.05)", "spoiling('erf', steeper)"


def training(backend, half=False):
    return TRAINING.format(backend=backend, half=half)


@pytest.mark.parametrize("half", [False, True], ids=["float32", "bfloat16"])
def test_healthy_training_on_random_data_is_absent(judge, half):
    outcome = judge(training("'aot_eager_decomp_partition'", half))
    assert outcome.answer.value == "absent", outcome.reason
    assert (outcome.compared.graphs, outcome.compared.replays) == (1, 3)


# The two best scores are tied and exact, so no disturbed run moves them.
GREEDY = """
table, token = torch.tensor([[0.0, 1, 1], [4, 0, 0], [0, 8, 0]]), torch.tensor([0])
step = torch.compile(lambda table, token: table[token], backend=faulty(lambda y, *_: {}))
for _ in range(3):
    token = step(table, token).argmax(1)
"""


@pytest.mark.parametrize(("error", "answer"), [(2e-7, "absent"), (0.5, "present")])
def test_a_rounding_that_tips_the_programs_own_choice_is_no_fault(judge, error, answer):
    outcome = judge(GREEDY.format(f"y * torch.tensor([1, 1, 1 + {error}])"))
    assert outcome.answer.value == answer, outcome.reason


@pytest.mark.parametrize("half", [False, True], ids=["float32", "bfloat16"])
@pytest.mark.parametrize(("backend", "module"), [(FORWARD, "0"), (BACKWARD, "1")])
def test_the_first_operator_to_go_wrong_is_named_with_its_line_and_module(
    judge, tmp_path, backend, module, half
):
    operator = judge(training(backend, half), locate=True).failure.operator
    assert (operator.name, operator.backward) == ("erf", backend is BACKWARD)
    assert (operator.module, operator.isolated) == (module, True)
    line = (tmp_path / "script.py").read_text().splitlines()[operator.frame.line - 1]
    assert line.endswith("# spoiled")


def test_a_fault_on_a_branch_that_adds_little_to_the_gradient_is_found(judge):
    outcome = judge("""
        def loss(x):
            return torch.nn.functional.dropout(x.tanh() + x.erf() / 3000, 0.1)
        x = torch.tensor(list(os.getrandom(4096))).div(255).requires_grad_()
        torch.compile(loss, backend=spoiling("erf", steeper))(x).sum().backward()
    """)
    assert (outcome.failure.operator.name, outcome.failure.operator.backward) == ("erf", True)


def test_one_wrong_element_of_a_large_tensor_is_found(judge):
    outcome = judge("""
        def spoil(y, x):
            y[777_778] += 0.01
            return y
        x = torch.randn(3 * 2**20) + os.getrandom(1)[0] + os.getrandom(1)[0] / 256
        torch.compile(torch.sin, backend=faulty(spoil))(x)
    """)
    assert outcome.failure.index == (777_778,)


def test_a_suspicion_that_comes_to_nothing_leaves_the_backward_passes_their_numbers(judge):
    outcome = judge("""
        def backend(graph, inputs):
            traced = torch._dynamo.lookup_backend("aot_eager")(graph, inputs)
            def run(*inputs):
                *others, last = traced(*inputs)
                # The default run draws other numbers than eager, as Inductor does.
                torch.rand(1) if torch._inductor.config.fx_graph_cache else None
                return *others, last * (1 + 4e-5 * (torch.arange(4096) % 64 == 0))
            return run
        weight = torch.ones(4096, requires_grad=True)
        step = torch.compile(lambda x: (x * weight + torch.rand_like(x)).exp(), backend=backend)
        for _ in range(3):
            weight.grad = None
            step(torch.rand(4096)).sum().backward()
    """)
    assert outcome.answer.value == "absent", outcome.reason


def test_a_graph_too_big_for_float64_is_judged_without_and_says_so(judge, monkeypatch):
    monkeypatch.setenv("RELAPSE_LOCKSTEP_GB", "0.0003")
    outcome = judge(training(FORWARD))
    assert outcome.state is State.BUG
    assert any("without float64: it is too big" in note for note in outcome.notes)


def test_a_graph_too_big_to_copy_is_named_as_not_compared(judge, monkeypatch):
    monkeypatch.setenv("RELAPSE_LOCKSTEP_GB", "0.00001")
    outcome = judge(training(FORWARD))
    assert outcome.state is State.UNPROVEN
    assert "Sequential was never compared" in outcome.reason and "GiB" in outcome.reason


def test_a_saved_graph_is_a_script_that_shows_the_fault_by_itself(judge, pool, tmp_path):
    """The fault is in a decomposition, which the script's neighbour plants on being imported."""
    plant = textwrap.dedent("""
        import torch
        from torch._inductor.decomposition import decompositions, fast_random_decomps
        decompositions[torch.ops.aten.erf.default] = torch.tanh
        fast_random_decomps.cache_clear()
    """)
    saved = tmp_path / "graph é.py"
    outcome = judge(plant + training("'aot_eager_decomp_partition'"), locate=True, save_repro=saved)
    assert any("graph é.py, with 1 of the graph's" in note for note in outcome.notes)
    assert pool.judge(forked(targets.resolve(str(saved)))).state is State.PASSES
    settings = [line for line in saved.read_text().splitlines() if ".config." in line]
    assert not settings  # those of lockstep are not the program's
    assert "_parameters_" not in saved.read_text()
    saved.write_text(plant + saved.read_text())
    assert pool.judge(forked(targets.resolve(str(saved)))).state is State.BUG


def test_a_saved_graph_runs_in_the_inference_mode_that_it_was_called_in(judge, tmp_path):
    source = """
        x = torch.tensor(list(os.urandom(8))).div(255)
        with torch.inference_mode():
            torch.compile(lambda x: x.erf(), backend=spoiling("erf", lambda y: y + 1))(x)
    """
    saved = tmp_path / "graph.py"
    assert judge(source, locate=True, save_repro=saved).failure.operator.name == "erf"
    exec(saved.read_text().partition("\neager, compiled =")[0], names := {})
    assert names["run"](names["graph"]).is_inference()


WATCHED = """
import contextlib, logging, relapse
from torch.utils.checkpoint import checkpoint

effects = []

@torch.library.custom_op("test::counted", mutates_args=())
def counted(x: torch.Tensor) -> torch.Tensor:
    effects.append(1)
    return x + 1
counted.register_fake(torch.empty_like)

def train(watching, backend="aot_eager"):
    torch.manual_seed(0)
    net = torch.nn.Sequential(
        torch.nn.Linear(4, 8), torch.nn.BatchNorm1d(8), torch.nn.Dropout(), torch.nn.Tanh()
    )
    fast = torch.compile(net, backend=backend)
    with watching as watch:
        for _ in range(3):
            out = checkpoint(fast, torch.randn(6, 4), use_reentrant=False)
            out.sum().backward(retain_graph=True)
    state = [out, torch.get_rng_state(), *net.buffers(), *(p.grad for p in net.parameters())]
    torch.compiler.reset()
    return watch, state

_, plain = train(contextlib.nullcontext())
watch, watched = train(relapse.watch())
assert all(map(torch.equal, plain, watched)) and watch.answer == "absent", watch

try:
    train(relapse.watch(), spoiling("tanh", steeper))
except relapse.CompilerFault as fault:
    print("raised:", fault.failure.operator.backward, str(fault).splitlines()[1])
torch.compiler.reset()
watch, _ = train(relapse.watch(raises=False), scaling(1.01))
print("logged:", watch.answer)

before = torch.compile(lambda x: counted(x), backend="aot_eager")
before(torch.ones(1))
with relapse.watch() as watch:
    before(torch.ones(1))
print("custom:", watch.answer, len(effects))
with relapse.watch() as watch:
    pass
"""


def test_watch_changes_nothing_and_raises_or_logs_in_the_users_own_process(tmp_path):
    (tmp_path / "job.py").write_text(PLANTED + WATCHED)
    done = subprocess.run([sys.executable, tmp_path / "job.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    raised, logged, custom = done.stdout.splitlines()
    assert raised.startswith("raised: True where: the backward of tanh at ")
    assert (logged, custom) == ("logged: present", "custom: untestable 2")
    for said in ("compared: 1 graph, ", "test::counted may have effects", "it compiled nothing"):
        assert said in done.stderr


def test_a_replay_never_steps_an_optimizer_whose_tensors_the_graph_holds(judge):
    outcome = judge("""
        weight = torch.ones(2, requires_grad=True)
        weight.grad = torch.ones(2)
        step = torch.compile(torch.optim.Adam([weight], lr=torch.tensor(0.5)).step, backend="eager")
        for _ in range(3):
            step()
    """)
    assert outcome.state is State.PASSES, outcome.reason

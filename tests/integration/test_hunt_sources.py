"""The hunt's models, sequences of calls and chains through an alias."""

import itertools
import random
import sys
import types
from dataclasses import replace

import pytest
import torch
import torch.utils.checkpoint

from relapse.judge.bench import Bench
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.failure import Failure
from relapse.model.outcome import Answer
from relapse.workflows import suite
from relapse.workflows.hunt import chains, hunting, record, report, sequences, state
from relapse.workflows.hunt.blocks import Habit, ModelBlock
from relapse.workflows.hunt.causes import Cause
from relapse.workflows.hunt.following import Follower
from relapse.workflows.hunt.in_child import architectures
from relapse.workflows.hunt.models import Models
from relapse.workflows.hunt.sources import ProgramSource
from relapse.workflows.hunt.tasks import Compose, FindBlock, ListArchitectures

# This stands in for timm. `is_compiling` plants a bug in its one family that has a small model.
TIMM = """
import torch

class Residual(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.ModuleDict({n: torch.nn.Conv2d(3, 3, 1) for n in "abc"})
    def forward(self, x, scale):
        return x + scale * self.layers["a"](x) + torch.compiler.is_compiling()

class Net(torch.nn.Module):
    default_cfg = {"input_size": (3, 4, 4)}
    def __init__(self, extra):
        super().__init__()
        self.blocks = torch.nn.ModuleList([Residual()])
        self.table = torch.nn.Parameter(torch.empty(extra))
    def forward(self, x):
        return self.blocks[0](x, scale=2)

list_modules = lambda: ["giant", "net"]
list_models = lambda module: [f"{module}_large", f"{module}_tiny"]
create_model = lambda name: Net(1 if name == "net_tiny" else 10**11)
"""


@pytest.fixture
def bench(pool):
    return Bench(pool, Options(limit=120))


@pytest.fixture
def library(tmp_path, monkeypatch):
    (tmp_path / "timm.py").write_text(TIMM)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(architectures, "LIBRARIES", ("timm", "not_installed"))
    yield tmp_path
    sys.modules.pop("timm", None)


@pytest.fixture
def eagerly(monkeypatch):
    """Run a script here with no compiler, and return its variables."""
    monkeypatch.setattr(torch, "compile", lambda function, **_: function)

    def run(script):
        names = {}
        try:
            exec(script.replace("torch._dynamo.reset()", ""), names)
        finally:
            torch.set_default_dtype(torch.float32)
        return names

    return run


def test_a_block_is_found_in_a_familys_small_model_and_in_no_giant(library):
    assert architectures.perform(ListArchitectures()) == ["timm:giant", "timm:net"]
    assert architectures.perform(FindBlock("timm:giant", 0)) is None
    block = architectures.perform(FindBlock("timm:net", 0))
    assert block.build == "model = timm.create_model('net_tiny').get_submodule('blocks.0')"
    assert block.passed == "x, scale=scale" and block.takes_images


def test_a_library_that_does_not_import_is_named(library):
    (library / "timm.py").write_text("raise OSError('built for another torch')")
    with pytest.raises(RelapseError, match=r"timm does not work.*another torch.*--source"):
        architectures.perform(ListArchitectures())


@pytest.mark.parametrize("habit", [None, *Habit])
def test_a_blocks_script_has_each_habit(library, eagerly, habit):
    block = architectures.perform(FindBlock("timm:net", 0))
    ran = eagerly(block.script("cpu", [habit] if habit else []))
    model, output = ran["model"], ran["output"]
    trained = habit not in (Habit.INFERENCE, Habit.EXPORT)
    assert (model.layers["a"].weight.grad is not None) == trained
    assert model.training == output.requires_grad == (trained and habit is not Habit.EVALUATION)
    assert len(output) == (3 if habit is Habit.SECOND_SHAPE else 2)
    assert ran["x"].is_contiguous() != (habit is Habit.CHANNELS_LAST)


def test_a_block_that_calls_too_many_operators_is_left_out(library, monkeypatch):
    monkeypatch.setattr(architectures, "_MOST_OPERATORS", 2)
    assert architectures.perform(FindBlock("timm:net", 0)) is None


@pytest.mark.parametrize(("habits", "batches"), [([], 2), ([Habit.CHECKPOINTING], 0)])
def test_no_running_statistics_are_kept_where_eager_would_update_them_twice(
    eagerly, habits, batches
):
    build, arguments = "model = torch.nn.BatchNorm1d(3)", {"x": "torch.randn(batch, 3)"}
    ran = eagerly(ModelBlock("torch", build, arguments, 1).script("cpu", habits))
    assert ran["model"].num_batches_tracked == batches


def test_a_language_model_is_checkpointed_by_its_own_means(eagerly, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", types.ModuleType("transformers"))
    build = (
        "model, asked = torch.nn.Linear(3, 3), {}\n"
        "model.supports_gradient_checkpointing = True\n"
        "model.gradient_checkpointing_enable = asked.update"
    )
    block = ModelBlock("transformers", build, {"x": "torch.randn(batch, 3)"}, 1)
    ran = eagerly(block.script("cpu", [Habit.CHECKPOINTING]))
    assert ran["asked"] and ran["compiled"] is ran["model"]


@pytest.mark.long
def test_a_model_that_compiles_wrongly_becomes_a_lead(library):
    with Pool(env={"PYTHONPATH": str(library)}, warm_up=False) as pool:
        bench = Bench(pool, Options(limit=120))
        models = Models("cpu", slice(None), bench)
        models.architectures = ["timm:giant", "timm:net"]
        drawn = models.try_one(random.Random(0), {"timm:giant": 1}, bench, silent=True)
    assert drawn.lead.cause == Cause("mismatch", "value", "", "dynamo", (), ("timm:net",))
    assert "relapse" not in drawn.lead.plain


def test_a_source_that_was_asked_for_must_have_programs(pool, tmp_path):
    with pytest.raises(CannotTell, match="--source variations has no programs: no case"):
        hunting.Hunt(
            [], pool, Options(), record.Folder(tmp_path), sources=[ProgramSource.VARIATIONS]
        )


def piece(**fields):
    plain = {"name": "a", "holder": "global", "kind": "int", "first": "2", "use": "x * READ"}
    return sequences.Piece(**plain | {"changes": ("",)} | fields)


def sequence(*pieces, calls=("",), backend="eager"):
    return sequences.CallSequence(pieces=pieces, calls=calls, backend=backend, device="cpu")


@pytest.mark.parametrize("holder", state.HOLDERS)
def test_a_write_to_each_holder_reaches_its_reader(eagerly, holder):
    outside = eagerly(sequence(piece(holder=holder, changes=("3", "3")), calls=("", "")).script)
    inside = eagerly(sequence(piece(holder=holder, own_change="3")).script)
    assert outside["f"](1) == 3 and inside["f"](1) == 9


def test_drawn_sequences_run_in_eager_and_repeat_with_their_seed(eagerly):
    drawn = [sequences.draw(random.Random(seed), lambda _: 1, "cpu") for seed in range(150)]
    assert drawn[0] == sequences.draw(random.Random(0), lambda _: 1, "cpu")
    assert {*state.KINDS, *state.CONSTRUCTS, *state.CALLS} - {""} <= {
        trait for one in drawn for trait in one.traits
    }
    for one in drawn:
        assert isinstance(eagerly(one.script)["x"], torch.Tensor)


def test_a_failing_sequence_is_cut_down_to_its_cause(bench, monkeypatch):
    wrong = state.Holder("NAME = VALUE", "(NAME + torch.compiler.is_compiling())", "NAME = VALUE")
    monkeypatch.setitem(state.HOLDERS, "planted", wrong)
    faulty = piece(name="b", holder="planted", construct="loop", changes=("5",))
    whole = sequence(piece(holder="list"), faulty, calls=("one row",), backend="aot_eager")
    lead = sequences.try_one(whole, bench, silent=True).lead
    assert (lead.cause.layer, lead.cause.circumstances) == ("dynamo", ("int", "planted"))
    assert sequences.try_one(sequence(piece(changes=("5",))), bench, silent=True).ended == "agreed"


def test_a_sequence_with_a_cases_trigger_is_known(pool, tmp_path):
    hook = "READ[0].register_forward_hook(lambda module, args, output: output * 2)"
    first = state.KINDS["module"].values[0]
    late = piece(kind="module", first=first, use="x + READ[0](x)", changes=(hook,))
    lead = record.Lead(
        cause=Cause("mismatch", "value", "", "dynamo"),
        failure=Failure("mismatch", "value", function="f"),
        plain=sequence(late).script,
        origin="",
        cases=(),
        arms=("sequences",),
    )
    follower = Follower(suite.installed(), [], pool, Options(), record.Folder(tmp_path))
    assert follower.follow(lead) == ("known", "late_forward_hook_ignored_117758")


def test_chains_write_through_their_views_and_may_be_given_them(bench, eagerly):
    weights = dict.fromkeys(chains.FRAGMENTS, 1.0)
    made = bench.perform(Compose(weights, 30, 0, "cpu", chains.PATTERNS))
    links = [pair for one in made for pair in itertools.pairwise((*one.before, *one.lines))]
    writes = [
        (a, b) for a, b in links if (a.fragment.role, b.fragment.role) == ("view", "mutation")
    ]
    assert sum(view.result in write.names for view, write in writes) > len(writes) / 2 > 0
    assert any(one.before for one in made)
    for one in made:
        eagerly(one.script)
        for part in one.parts():
            eagerly(replace(part, backward=False).script)


def test_findings_are_ranked_as_a_maintainer_would(pool, tmp_path):
    folder, machine = record.Folder(tmp_path), replace(pool.machine, torch="2.13.0")
    ranked = {
        "silent regression": ("mismatch", ProgramSource.SWEEPS, {"2.9.1": Answer.ABSENT}),
        "silent in a model": ("mismatch", ProgramSource.MODELS, {"2.9.1": Answer.PRESENT}),
        "silent and fixed": ("mismatch", ProgramSource.CHAINS, {"2.16.0": Answer.ABSENT}),
        "loud regression": ("exception", ProgramSource.MODELS, {"2.9.1": Answer.ABSENT}),
    }
    for name, (kind, source, releases) in ranked.items():
        finding = record.Finding(
            cause=Cause(kind, name),
            failure=Failure(kind, name, "wrong"),
            script="",
            origin="",
            cases=(),
            machine=machine,
            source=source,
            releases=releases,
        )
        folder.add(finding)
    assert [finding.cause.name for finding in folder.findings()] == list(ranked)
    assert report.summary(report.document(folder)).count("which is a regression") == 2

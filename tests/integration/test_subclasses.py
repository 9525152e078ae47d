"""Lockstep on tensor subclasses, collectives, float8 and other accelerators."""

import pytest

FAULTS = pytest.mark.parametrize(
    ("backend", "answer"),
    [
        ("'aot_eager_decomp_partition'", "absent"),
        ("spoiling('erf', lambda y: y * 1.01)", "present"),
        ("spoiling('erf', steeper)", "present"),
    ],
    ids=["healthy", "forward", "backward"],
)

TWO_RANKS = """
import tempfile, torch.distributed as dist
from torch import nn
from torch.distributed import _functional_collectives as collectives
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

store = "file://" + tempfile.mktemp()
child = os.fork()
rank = int(child == 0)
dist.init_process_group("gloo", init_method=store, rank=rank, world_size=2)
mesh = dist.init_device_mesh("cpu", (2,))
{}
dist.barrier()
os.waitpid(child, 0) if child else os._exit(0)
"""

TENSOR_PARALLEL = """
class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.down = nn.Linear(16, 64), nn.Linear(64, 16)

    def forward(self, x):
        return x + self.down(nn.functional.dropout(torch.erf(self.up(x)), 0.1))

plan = {{"up": ColwiseParallel(use_local_output=False), "down": RowwiseParallel()}}
block = torch.compile(parallelize_module(Block(), mesh, plan), backend={})
for _ in range(2):
    block(torch.randn(32, 16, requires_grad=True)).square().mean().backward()
"""


@FAULTS
def test_tensor_parallelism_with_dropout_is_judged_and_its_fault_placed(judge, backend, answer):
    backend = f"({backend}) if rank else 'eager'"
    outcome = judge(TWO_RANKS.format(TENSOR_PARALLEL.format(backend)), locate=True)
    assert outcome.answer.value == answer, outcome.reason
    assert outcome.compared.replays
    if answer == "present":
        assert (outcome.failure.operator.name, outcome.failure.place) == ("erf", "rank 1")


@pytest.mark.parametrize(
    ("reduction", "waits", "answer"),
    [("sum", True, "absent"), ("max", True, "present"), ("sum", False, "present")],
)
def test_one_rank_replays_a_collective_alone_and_sees_it_go_wrong(judge, reduction, waits, answer):
    outcome = judge(
        TWO_RANKS.format(f"""
def changing(graph, inputs):
    for node in graph.graph.nodes:
        node.args = tuple({reduction!r} if one == "sum" else one for one in node.args)
        if "wait_tensor" in str(node.target) and not {waits}:
            node.target = torch.clone
    graph.recompile()
    return torch._dynamo.lookup_backend("aot_eager_decomp_partition")(graph, inputs)
def total(x):
    return collectives.all_reduce(nn.functional.dropout(x, 0.5), "sum", mesh) * 2
# Rank 0 compiles nothing, so it takes no part in any replay.
(torch.compile(total, backend=changing) if rank else total)(torch.rand(64) + 1)
""")
    )
    assert outcome.answer.value == answer, outcome.reason
    assert outcome.compared.replays


QUANTIZED = """
class Quantized(torch.Tensor):
    def __new__(cls, levels, scale):
        return torch.Tensor._make_wrapper_subclass(cls, levels.shape, dtype=scale.dtype)
    def __init__(self, levels, scale):
        self.levels, self.scale = levels, scale
    def __repr__(self):
        return "Quantized"
    def __tensor_flatten__(self):
        return ["levels", "scale"], None
    @staticmethod
    def __tensor_unflatten__(held, *_):
        return Quantized(held["levels"], held["scale"])
    @classmethod
    def __torch_dispatch__(cls, op, types, args, kwargs=None):
        if op is torch.ops.aten.detach.default:
            return Quantized(args[0].levels, args[0].scale)
        plain = (x.levels * x.scale if type(x) is cls else x for x in args)
        return op(*plain, **(kwargs or {{}}))

weight = Quantized(torch.randint(-127, 128, (16, 64), dtype=torch.int8), torch.rand(64) / 500)
step = torch.compile(lambda x, w: torch.dropout(torch.erf(x @ w), 0.1, True), backend={})
step(torch.randn(8, 16, requires_grad=True), weight).sum().backward()
"""


@FAULTS
def test_a_quantized_weight_is_replayed(judge, backend, answer):
    outcome = judge(QUANTIZED.format(backend), locate=True)
    assert outcome.answer.value == answer, outcome.reason
    assert outcome.compared.replays


@FAULTS
def test_a_fault_is_found_behind_many_casts_to_float8(judge, backend, answer):
    outcome = judge(
        f"""
        def rounded(x):
            return x + (x.to(torch.float8_e4m3fn).float() - x).detach()
        def deep(x, weight):
            x = torch.erf(x)
            for _ in range(8):
                x = rounded(x) @ weight
            return torch.dropout(x, 0.1, True)
        weight = torch.linalg.qr(torch.randn(64, 64))[0].requires_grad_()
        step = torch.compile(deep, backend={backend})
        step(torch.randn(64, 64, requires_grad=True), weight).sum().backward()
        """,
        locate=True,
    )
    assert outcome.answer.value == answer, outcome.reason
    assert outcome.compared.replays


def test_another_accelerators_autocast_and_generator_are_carried(monkeypatch):
    torch = pytest.importorskip("torch")
    from relapse.observe.lockstep.replay import ReplayThread
    from relapse.observe.noise import generators

    own = torch.Generator()
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: torch.device("xpu"))
    monkeypatch.setattr(torch.accelerator, "current_stream", lambda: None)
    monkeypatch.setattr(torch.xpu, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.xpu, "get_rng_state", own.get_state)
    monkeypatch.setattr(torch.xpu, "set_rng_state", own.set_state)
    before = own.get_state()
    with generators.kept(generators.of_torch()) as drawn:
        torch.rand(1, generator=own)
    assert drawn == {"xpu"} and torch.equal(before, own.get_state())

    torch.set_autocast_enabled("xpu", True)
    try:
        assert ReplayThread()(lambda: torch.is_autocast_enabled("xpu"))
    finally:
        torch.set_autocast_enabled("xpu", False)

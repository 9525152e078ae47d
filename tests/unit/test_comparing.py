"""Reading and comparing values, in this process."""

import collections
import dataclasses
import types

import pytest

from relapse.model.settings import Comparison
from support.properties import given, settings, st

torch = pytest.importorskip("torch")

from relapse.observe.values import snapshot  # noqa: E402
from relapse.observe.values.compare import compare  # noqa: E402
from relapse.observe.values.walking import NAMED_ITEMS, walk  # noqa: E402


@dataclasses.dataclass
class Box:
    held: object
    other: object = None


def taken(value, role="output", **how):
    return snapshot.take({role: dict(walk((role,), value, **how))}, 2**20)


def is_equal(eager, other):
    found = compare(taken(eager), taken(other), Comparison())
    return not found.unread and all(difference.distance <= 1 for difference in found.differences)


def nested(leaf, depth):
    for _ in range(depth):
        leaf = [leaf]
    return leaf


HOLDERS = {
    "list": lambda leaf: [0, leaf],
    "tuple": lambda leaf: (leaf, "x"),
    "dict": lambda leaf: {"a": 1.5, 2: leaf},
    "deque": lambda leaf: collections.deque([leaf]),
    "object": Box,
    "namespace": lambda leaf: types.SimpleNamespace(held=leaf),
    "user dict": lambda leaf: collections.UserDict(held=leaf),
    "iterator": lambda leaf: iter([leaf]),
    "twice": lambda leaf: [leaf, leaf],
    "deep": lambda leaf: nested(leaf, 45),
}
LONG_HOLDERS = {
    "list": lambda leaf: [0.5] * (NAMED_ITEMS + 3) + [leaf, 1],
    "dict": lambda leaf: dict.fromkeys(range(NAMED_ITEMS + 3), 1) | {"last": leaf},
    "deep": lambda leaf: nested(leaf, 3000),
}
NODE = torch.fx.Graph().placeholder("x")
LEAVES = [
    *(None, True, 3, 4, 2.5, 2.51, 1e300, 2e300, float("nan"), 1j, "a", "b", b"a", torch.int8),
    *(torch.tensor([1.0, 2.0]), torch.tensor([1.0, 2.01]), torch.tensor([1, 2]), torch.ones(2, 1)),
    *(torch.tensor([1.0, 2.0]).double(), torch.eye(2).to_sparse(), [], {}, {1}, {2}),
]
STRANGERS = [NODE, torch.fx.Proxy(NODE), lambda: 0, object(), zip((), strict=True)]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(list(HOLDERS.values())), max_size=4),
    st.integers(0, len(LEAVES) - 1),
    st.integers(0, len(LEAVES) + len(STRANGERS) - 1),
)
def test_a_leaf_of_a_result_that_is_changed_never_compares_as_equal(holders, first, second):
    eager, other = LEAVES[first], [*LEAVES, *STRANGERS][second]
    for hold in holders:
        eager, other = hold(eager), hold(other)
    assert is_equal(eager, other) == (first == second)


@pytest.mark.parametrize("hold", LONG_HOLDERS.values(), ids=LONG_HOLDERS)
@pytest.mark.parametrize(
    ("leaf", "changed"),
    [(2.5, 2.51), (1e300, 2e300), (3, 4), ("a", "b"), (3, 3.0), (torch.ones(1), torch.zeros(1))],
)
def test_no_item_lies_too_far_in_to_be_compared(hold, leaf, changed):
    assert not is_equal(hold(leaf), hold(changed))


@pytest.mark.parametrize("hold", LONG_HOLDERS.values(), ids=LONG_HOLDERS)
def test_a_float_far_in_has_its_tolerance_too(hold):
    assert is_equal(hold(2.5), hold(2.500001))


def test_objects_that_share_references_are_read_in_linear_time():
    def ladder(rungs, first=1.0):
        boxes = [Box(first)]
        for _ in range(rungs):
            boxes.append(Box(*boxes[-2:]))
        return boxes[-1]

    sizes = [len(taken(ladder(rungs), "state", most=100)) for rungs in (500, 1000)]
    assert sizes[1] < 2.1 * sizes[0] < 100 * 500
    assert is_equal(ladder(60), ladder(60)) and not is_equal(ladder(60), ladder(60, first=2.0))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(("times", "is_wrong"), [(1, False), (2, True), (0, True), (1.2, True)])
def test_an_update_is_judged_by_its_own_size_and_not_the_weights(dtype, times, is_wrong):
    generator = torch.Generator().manual_seed(0)
    weight, direction = torch.randn(2, 256, dtype=dtype, generator=generator)
    update = direction * (1e-6 if dtype is torch.float32 else 1e-11)

    def after(new):
        return snapshot.with_changes(taken(weight, "state"), taken(new, "state"))

    # The right one is rounded once more, as another order of operations would have it.
    found = compare(after(weight + update), after((weight + times * update) * 3 / 3), Comparison())
    assert any(difference.distance > 1 for difference in found.differences) == is_wrong


def test_a_librarys_object_must_come_back_unless_it_is_the_handle_of_a_triton_launch():
    handle = type("CompiledKernel", (), {"__module__": "triton.compiler.compiler"})()
    assert is_equal(handle, None)
    assert not is_equal(torch.distributions.Bernoulli(0.5), None)


def test_a_small_tensor_is_compared_without_waiting_for_other_threads():
    threads, usual = set(), torch.get_num_threads()
    if usual == 1:
        pytest.skip("torch has one thread here")

    class Counting(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            threads.add(torch.get_num_threads())
            return function(*args, **(kwargs or {}))

    eager, other = taken(torch.ones(2**16)), taken(torch.zeros(2**16))
    with Counting():
        assert compare(eager, other, Comparison()).differences
    assert (threads, torch.get_num_threads()) == ({1}, usual)

"""This module learns from eager replays how the operators of a graph depend on each other."""

import collections
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import torch
from torch.fx import GraphModule, Node
from torch.utils._pytree import tree_leaves

from relapse.observe.lockstep.sample import Sample
from relapse.observe.values.snapshot import unobserved
from relapse.source import operators

Steps = tuple[Node, ...]  # operators, in the order of their graph


class ModesInForce(NamedTuple):
    """This holds the modes that a graph can change as it goes."""

    gradients: bool
    casts: tuple[tuple[str, torch.dtype | None], ...]  # what autocast gives, on each kind of device

    @classmethod
    def on(cls, devices: Iterable[str]) -> "ModesInForce":
        casts = (
            (d, torch.get_autocast_dtype(d) if torch.is_autocast_enabled(d) else None)
            for d in devices
        )
        return cls(torch.is_grad_enabled(), tuple(casts))

    def entered_from(self, outer: "ModesInForce") -> tuple[str, ...]:
        """Returns the context managers that lead from `outer` to these modes."""
        found = [
            f"torch.autocast({device!r}, {f'dtype={dtype}' if dtype else 'enabled=False'})"
            for device, dtype in self.casts
            if (device, dtype) not in outer.casts
        ]
        if self.gradients != outer.gradients:
            found.append("torch.enable_grad()" if self.gradients else "torch.no_grad()")
        return tuple(found)


class Anatomy:
    """This knows each step of a graph, which is an operator that gives or changes a tensor.

    A tensor's memory goes by the node that first gave it, so views have the memory of their base.
    """

    def __init__(self, graph: GraphModule, sample: Sample) -> None:
        self.graph, self._sample = graph, sample
        self._devices = sorted({"cpu", *(x.device.type for x in _tensors(sample.inputs))})
        self.outer_modes = ModesInForce.on(self._devices)
        self.modes: dict[Node, ModesInForce] = {}
        self.tensors: set[Node] = set()  # the nodes that give one tensor
        self.constants: dict[Node, Any] = {}  # what those that give no tensor give
        self.has_integers: set[Node] = set()  # those that give whole numbers on an accelerator
        self.memory: dict[Node, set[Node]] = {}
        self.writes: dict[Node, set[Node]] = {}  # by step
        self._first_input: dict[int, Node] = {}  # by storage
        self._replay(self._note)
        self.steps: Steps = tuple(self.writes)
        self._written = set[Node]().union(*self.writes.values())
        self._position = {node: at for at, node in enumerate(graph.graph.nodes)}

    def in_order(self, nodes: Iterable[Node]) -> Steps:
        return tuple(sorted(set(nodes), key=self._position.__getitem__))

    def whole(self, steps: Iterable[Node]) -> Steps:
        """Adds what is needed for only tensors and constants to pass in and out of these steps.

        A view of what they write to is made by them too, so that their inputs need share nothing.
        """
        found, queue = set(steps), list(steps)
        written = set[Node]().union(*(self.writes[step] for step in found))

        def is_view_of_written(node: Node) -> bool:
            is_view = node in self.writes and not (self.writes[node] or node in self.memory[node])
            return is_view and bool(self.memory[node] & written)

        for step in queue:
            sources = step.all_input_nodes
            needed = [n for n in sources if self._gives_several(n) or is_view_of_written(n)]
            if self._gives_several(step) and not found & step.users.keys():
                needed += [user for user in step.users if user in self.writes]
            queue += [node for node in needed if node not in found]
            found.update(needed)
        return self.in_order(found)

    def around(self, seeds: Sequence[Node], among: Collection[Node]) -> list[Node]:
        """Lists the steps that are connected with `seeds`, the nearest first."""
        sharers = collections.defaultdict(list)
        for step in self.in_order(among):
            for memory in self._touched(step) & self._written:
                sharers[memory].append(step)
        inside, queue, seen = set(among), list(seeds), set(seeds)
        for node in queue:
            near = list(node.users)
            if node in inside:
                near = [n for n in node.all_input_nodes if n not in self.constants] + near
            for memory in self.in_order(self._touched(node) & self._written):
                near += sharers[memory]
            # Inputs of the steps are passed through, since what reads one may be fused.
            near = [n for n in near if n in inside or inside & n.users.keys()]
            queue += [n for n in dict.fromkeys(near) if n not in seen]
            seen.update(near)
        return [node for node in queue if node in inside]

    def behind(self, node: Node, among: Collection[Node]) -> Steps:
        """Returns the steps that the value of `node` may owe something to, once all have run."""
        inside, queue, seen = set(among), [node], {node}
        for one in queue:
            sources = list(one.all_input_nodes) if one in inside else []
            if written := self.memory[one] & self._written:
                sources += [step for step in inside if self.writes[step] & written]
            queue += [source for source in dict.fromkeys(sources) if source not in seen]
            seen.update(sources)
        return self.in_order(seen & inside)

    def ahead(self, nodes: Sequence[Node], among: Steps) -> Steps:
        """Returns the steps that compute something from these nodes."""
        reached = set(nodes)
        for step in among:
            if reached.intersection(step.all_input_nodes):
                reached.add(step)
        return tuple(step for step in among if step in reached)

    def given_to(self, steps: Steps) -> dict[Node, torch.Tensor]:
        """Returns the tensors that these steps take from elsewhere, as they first find them."""
        found: dict[Node, torch.Tensor] = {}
        copied: dict[object, torch.Tensor] = {}

        def keep(node: Node, given: dict[Node, Any], run: Callable[[], Any]) -> Any:
            for source, value in given.items() if node in steps else ():
                if source in self.tensors and source not in steps and source not in found:
                    with unobserved():
                        kept = value.detach()
                        if self.memory[source] & self._written:
                            kept = _copy(kept, frozenset(self.memory[source]), copied)
                    found[source] = kept.requires_grad_(value.requires_grad)
            if node is steps[-1]:
                raise _Reached
            return run()

        self._replay(keep)
        return found

    def _gives_several(self, node: Node) -> bool:
        return node in self.writes and node not in self.tensors and node not in self.constants

    def _touched(self, node: Node) -> set[Node]:
        return self.memory[node].union(*(self.memory[source] for source in node.all_input_nodes))

    def _note(self, node: Node, given: dict[Node, Any], run: Callable[[], Any]) -> Any:
        self.modes[node] = ModesInForce.on(self._devices)
        versions = {source: _versions(value) for source, value in given.items()}
        result = run()
        made = _tensors(result)
        storages = set(map(_storage, made))
        bases = [n for n, value in given.items() if storages & set(map(_storage, _tensors(value)))]
        if node.op == "placeholder" and made:
            self.memory[node] = {self._first_input.setdefault(_storage(made[0]), node)}
        else:
            own = {node} if made and not bases else set()
            self.memory[node] = own.union(*(self.memory[base] for base in bases))
        if isinstance(result, torch.Tensor):
            self.tensors.add(node)
            if not (result.is_cpu or result.is_floating_point() or result.dtype == torch.bool):
                self.has_integers.add(node)
        elif not made:
            self.constants[node] = result
        changed = [n for n, value in given.items() if _versions(value) != versions[n]]
        if operators.writes(operators.spelled_name(node.target)):  # inference keeps no versions
            changed += [n for n in tree_leaves(node.args[:1]) if isinstance(n, Node)]
        written = set[Node]().union(*(self.memory[source] for source in changed))
        if node.op.startswith("call") and (made or written):
            self.writes[node] = written
        return result

    def _replay(self, visit: Callable[[Node, dict[Node, Any], Callable[[], Any]], Any]) -> None:
        def run(*inputs: Any) -> tuple[()]:
            with suppress(_Reached):
                _Visiting(self.graph, visit).run(*inputs)
            return ()

        self._sample.another(self.graph, self._sample.inputs, backward=False).eager(run)


class _Reached(Exception):
    """This ends a replay that has gone as far as it was needed."""


class _Visiting(torch.fx.Interpreter):  # type: ignore[misc]
    def __init__(self, graph: GraphModule, visit: Callable[..., Any]) -> None:
        super().__init__(graph)
        self._visit, self.extra_traceback = visit, False

    def run_node(self, node: Node) -> Any:
        run = super().run_node
        given = {source: self.env[source] for source in node.all_input_nodes}
        return self._visit(node, given, lambda: run(node))


def _tensors(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def _storage(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def _versions(value: Any) -> list[int]:
    return [tensor._version for tensor in _tensors(value) if not tensor.is_inference()]


def _copy(tensor: torch.Tensor, memory: object, copied: dict[object, torch.Tensor]) -> torch.Tensor:
    """Copies a tensor, so that those with the same `memory` share it still."""
    if (key := (memory, tensor.dtype)) not in copied:
        size = tensor.untyped_storage().nbytes() // tensor.element_size()
        copied[key] = tensor.as_strided((size,), (1,), 0).clone()
    return copied[key].as_strided(tensor.shape, tensor.stride(), tensor.storage_offset()).detach()

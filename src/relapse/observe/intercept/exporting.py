"""This module steps between a program and `torch.export` or AOTInductor.

In the eager run, whatever is exported, saved or packaged remains the module that it came from.
"""

import copy
import functools
import os
import tempfile
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only, tree_unflatten

from relapse.model.trace import Compiled, Unseen
from relapse.observe import own_code
from relapse.observe.hooks import Hooks
from relapse.observe.intercept.interception import Interception
from relapse.observe.intercept.tracing import Tracing
from relapse.observe.intercept.unexported import UnexportedModule, UnexportedProgram
from relapse.observe.lockstep.modes import NotReplayable
from relapse.observe.noise import generators

if TYPE_CHECKING:
    from relapse.observe.lockstep.graphs import Checker

_UNLIFT = "torch.export._unlift"  # which makes an exported program's module, and its guards
_MISFIT = "its inputs are not such as the model was exported for"
_UNCHECKED = "was given a shape that it was not exported for, which AOTInductor does not check"
_EDITED = "had its graph edited by the program, so that no eager module stands for it"


@dataclass(frozen=True)
class _ExportOrigin:
    module: torch.nn.Module  # as it was when it was exported, with the program's own weights
    args: Any  # copies of the example inputs
    kwargs: Any
    is_edited: bool = False  # the program has changed the exported graph since
    # The sizes of each tensor that a package takes, with None for a dynamic one.
    sizes: tuple[tuple[int | None, ...], ...] = ()

    def is_given_other_sizes(self, args: Any, kwargs: Any) -> bool:
        inputs = tree_leaves((args, [kwargs.get(name) for name in self.kwargs]))
        shapes = [given.shape for given in inputs if isinstance(given, torch.Tensor)]
        return len(shapes) == len(self.sizes) and any(
            len(shape) != len(sizes) or any(b not in (a, None) for a, b in zip(shape, sizes))  # noqa: B905
            for shape, sizes in zip(shapes, self.sizes, strict=True)
        )


class Exporting:
    """This replaces the functions that export, save, load and package a model."""

    def __init__(
        self, interception: Interception, tracing: Tracing, checker: "Checker | None"
    ) -> None:
        self._interception, self._tracing, self._checker = interception, tracing, checker
        self._latest = threading.local()
        self._graphs: dict[int, str] = {}  # as each exported program had it at first, by its id
        self._compiler = interception.compiler
        # By an exported program's id, or by the file that it went into. It is held, to keep its id.
        self._origins: dict[object, tuple[object, _ExportOrigin]] = {}
        self._uncalled: dict[int, Callable[[], Any]] = {}
        Hooks(interception.write).on_import("torch.export", self._step_into_export)
        Hooks(interception.write).on_import("torch._inductor", self._step_into_inductor)

    def _step_into_export(self, export: Any) -> None:
        self._replace(export, export=self._export, save=self._save, load=self._load)
        self._replace(
            export.ExportedProgram, module=self._module, run_decompositions=self._decompose
        )

    def _step_into_inductor(self, inductor: Any) -> None:
        self._replace(
            inductor, aoti_compile_and_package=self._package, aoti_load_package=self._load_package
        )

    def call_the_rest(self) -> None:
        """Calls what the program exported and never ran, on its example inputs."""
        while self._uncalled:
            self._uncalled.popitem()[1]()

    def _replace(self, owner: Any, **handlers: Callable[..., Any]) -> None:
        def replacement(real: Any, handler: Callable[..., Any]) -> Any:
            @functools.wraps(real)
            def intercepted(*args: Any, **kwargs: Any) -> Any:
                if self._interception.is_busy:  # torch's own use of it
                    return real(*args, **kwargs)
                return handler(real, *args, **kwargs)

            return intercepted

        for name, handler in handlers.items():
            setattr(owner, name, replacement(getattr(owner, name), handler))

    def _step(
        self, verb: str, origin: _ExportOrigin, real: Callable[[], Any], eager: Callable[[], Any]
    ) -> Any:
        """Makes it a call that has no values, so that its exception is weighed against eager's."""
        made = []

        def step() -> None:
            if self._compiler:
                self._compiler.configure()
            made.append(real() if self._compiler else eager())
            if self._compiler:
                self._compiler.graphs += 1

        name = self._interception.name_for(origin.module, verb + "({})")
        self._interception.watched(step, None, name)()
        return made[0]

    def _export(
        self, real: Any, mod: Any, args: Any = (), kwargs: Any = None, **options: Any
    ) -> Any:
        export = functools.partial(real, mod, args, kwargs, **options)
        if not isinstance(mod, torch.nn.Module):
            return export()  # which says so
        self._interception.write(Compiled(None, own_code.caller()))
        origin = _ExportOrigin(_copy_of(mod, weights=False), *_copied((args, kwargs or {})))

        def try_out() -> UnexportedProgram:
            with generators.kept(generators.in_use()):
                _copy_of(mod, weights=True)(*_copied(args), **_copied(kwargs or {}))
            return self._stand_in(lambda: self._interception.unwatched(export))

        return self._remember(self._step("export", origin, export, try_out), origin)

    def _stand_in(self, export: Callable[[], Any]) -> UnexportedProgram:
        return UnexportedProgram(export, lambda program: self._module(None, program))

    def _remember(self, program: Any, origin: _ExportOrigin) -> Any:
        self._origins[id(program)] = program, origin
        if self._compiler:
            self._graphs[id(program)] = str(program.graph)
        self._uncalled[id(origin.args)] = lambda: program.module()(*origin.args, **origin.kwargs)
        return program

    def _origin_of(self, program: Any) -> _ExportOrigin | None:
        origin = self._origins.get(id(program), (None, None))[1]
        if (
            origin
            and id(program) in self._graphs
            and self._graphs[id(program)] != str(program.graph)
        ):
            return replace(origin, is_edited=True)
        return origin

    def _decompose(self, real: Any, program: Any, *args: Any, **kwargs: Any) -> Any:
        decompose = functools.partial(real, program, *args, **kwargs)
        if (origin := self._origin_of(program)) is None:
            return decompose()
        # Eager's stand-in has no such step, so an exception here is the program's own failure.
        return self._remember(self._interception.unwatched(decompose), origin)

    def _module(self, real: Any, program: Any, **options: Any) -> Any:
        if (origin := self._origin_of(program)) is None:
            return real(program, **options)
        unwatched = self._interception.unwatched
        module = unwatched(lambda: real(program, **options)) if real else None
        return self._runnable(
            module,
            origin,
            "exported {}",
            None if real else lambda: _real_module(program, unwatched),
        )

    def _save(self, real: Any, ep: Any, f: Any, **options: Any) -> None:
        if origin := self._origin_of(ep):
            self._remember_file(f, origin)
        if not isinstance(ep, UnexportedProgram):
            self._interception.unwatched(lambda: real(ep, f, **options))

    def _load(self, real: Any, f: Any, **options: Any) -> Any:
        load = functools.partial(real, f, **options)
        if (origin := self._origin_in_file(f)) is None:
            return load()
        return self._remember(
            self._interception.unwatched(load) if self._compiler else self._stand_in(load), origin
        )

    def _package(self, real: Any, exported_program: Any, *args: Any, **options: Any) -> Any:
        package = functools.partial(real, exported_program, *args, **options)
        if (origin := self._origin_of(exported_program)) is None:
            return package()
        path = options.get("package_path")
        path = self._step("package", origin, package, lambda: path or tempfile.mkstemp(".pt2")[1])
        sizes = _input_sizes(exported_program) if self._compiler else ()
        self._remember_file(path, replace(origin, sizes=sizes))
        load = torch._inductor.aoti_load_package
        self._uncalled[id(origin.args)] = lambda: load(path)(*origin.args, **origin.kwargs)
        return path

    def _load_package(self, real: Any, path: Any, *args: Any, **options: Any) -> Any:
        load = functools.partial(real, path, *args, **options)
        if (origin := self._origin_in_file(path)) is None:
            return load()
        return self._runnable(
            self._interception.unwatched(load) if self._compiler else None, origin, "packaged {}"
        )

    def _remember_file(self, file: Any, origin: _ExportOrigin) -> None:
        """Remembers which module went into a file, with its weights as they are now.

        The eager run makes an empty file in its place, but overwrites none.
        """
        frozen = replace(origin, module=_copy_of(origin.module, weights=True))
        self._origins[_key(file)] = file, frozen
        if not self._compiler and isinstance(_key(file), str):
            Path(file).touch()

    def _origin_in_file(self, file: Any) -> _ExportOrigin | None:
        if _key(file) not in self._origins:  # made elsewhere: there is nothing to compare it with
            self._interception.write(Unseen(f"the model ({file})"))
        return self._origins.get(_key(file), (None, None))[1]

    def _runnable(
        self, real: Any, origin: _ExportOrigin, template: str, exported: Any = None
    ) -> Any:
        """Returns what the program calls to run an exported or packaged model.

        `exported` makes the real module, for a program that asks an eager run about its graph.
        """
        name, graph = (
            self._interception.name_for(origin.module, template),
            self._tracing.new_graph(),
        )
        code = getattr(real, "code", None) if isinstance(real, torch.nn.Module) else None
        checks = _take_input_checks(real)

        def called(run: Any, *args: Any, **kwargs: Any) -> Any:
            self._uncalled.pop(id(origin.args), None)
            if not self._compiler:
                return run(*args, **kwargs)
            self._tracing.runs(graph)
            if origin.is_edited or (code and real.code != code):
                self._interception.write(Unseen(name, _EDITED))
                self._latest.why = f"it {_EDITED}"
                run = origin.module if self._checker else run
            elif origin.sizes and origin.is_given_other_sizes(args, kwargs) and _runs_unchecked():
                self._interception.write(Unseen(name, _UNCHECKED))
                self._latest.why, run = f"it {_UNCHECKED}", origin.module
            is_unlike = _outline((args, kwargs)) != _outline((origin.args, origin.kwargs))
            try:
                for check in checks:
                    check(real, args, kwargs)
                return run(*args, **kwargs)
            except Exception as error:
                if is_unlike and _comes_from_a_guard(error):
                    self._latest.why = _MISFIT
                raise

        runnable = real
        if real is None or self._checker:
            runnable = UnexportedModule(origin.module, exported or (lambda: real))
        if not isinstance(runnable, torch.nn.Module):
            return self._interception.watched(
                functools.wraps(real)(functools.partial(called, real)), None, name
            )
        # The class's, since FX replaces it when the program edits the graph.
        forward: Any = lambda *args, **kwargs: type(runnable).forward(runnable, *args, **kwargs)  # noqa: E731
        if self._checker:
            forward = in_lockstep(self._checker, origin.module, real, origin.module)
        runnable.forward = functools.wraps(runnable.forward)(functools.partial(called, forward))
        return self._interception.watched(runnable, None, name)

    def why_incomparable(self) -> str:
        """Says, once, why eager is no measure of the call that this thread has just made."""
        return str(vars(self._latest).pop("why", ""))


def _real_module(program: UnexportedProgram, unwatched: Callable[[Any], Any]) -> Any:
    return unwatched(program.exported().module)


def _input_sizes(program: Any) -> tuple[tuple[int | None, ...], ...]:
    names = set(program.graph_signature.user_inputs)
    inputs = (n.meta["val"] for n in program.graph.find_nodes(op="placeholder") if n.name in names)
    return tuple(
        tuple(size if isinstance(size, int) else None for size in given.shape)
        for given in inputs
        if isinstance(given, torch.Tensor)
    )


def _runs_unchecked() -> bool:
    return os.environ.get("AOTI_RUNTIME_CHECK_INPUTS", "0") == "0"


def _take_input_checks(module: Any) -> list[Any]:
    """Takes an exported module's hooks that check its inputs, to run them as part of the call."""
    hooks = module._forward_pre_hooks if isinstance(module, torch.nn.Module) else {}
    own = [key for key, hook in hooks.items() if getattr(hook, "__module__", "") == _UNLIFT]
    return [hooks.pop(key) for key in own]


def _comes_from_a_guard(error: Exception) -> bool:
    modules = (
        frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)
    )
    return _UNLIFT in modules or str(error).startswith("Guard failed")


def _outline(inputs: Any) -> Any:
    leaves, structure = tree_flatten(inputs)
    return structure, [x.shape if isinstance(x, torch.Tensor) else repr(x) for x in leaves]


def in_lockstep(
    checker: "Checker", module: torch.nn.Module, exported: Any, used: Any
) -> Callable[..., Any]:
    """Returns a function that compares `exported` with `module`, and then calls `used`."""
    by_structure: dict[str, Callable[..., Any]] = {}

    def stateless(*args: Any, **kwargs: Any) -> Any:
        spare = _copy_of(module, weights=False, buffers=True)
        versions = [buffer._version for buffer in spare.buffers()]
        returned = spare(*args, **kwargs)
        if versions != [buffer._version for buffer in spare.buffers()]:
            raise NotReplayable("it changes buffers of its own")
        return returned

    def call(*args: Any, **kwargs: Any) -> Any:
        inputs, structure = tree_flatten((args, kwargs))

        def flat(function: Any) -> Callable[..., Any]:
            def run(*inputs: Any) -> Any:
                args, kwargs = tree_unflatten(inputs, structure)
                return function(*args, **kwargs)

            return run

        if str(structure) not in by_structure:
            by_structure[str(structure)] = checker.checking(*map(flat, (used, stateless, exported)))
        return by_structure[str(structure)](*inputs)

    return call


def _copy_of(module: torch.nn.Module, *, weights: bool, buffers: bool = False) -> torch.nn.Module:
    """Copies a module. The copy shares its tensors, unless `weights` or `buffers` is set."""
    shared = [] if weights else [*module.parameters(), *([] if buffers else module.buffers())]
    try:
        return copy.deepcopy(module, {id(tensor): tensor for tensor in shared})
    except (RuntimeError, TypeError):  # it holds something that has no copy
        return module


def _copied(inputs: Any) -> Any:
    return tree_map_only(torch.Tensor, lambda tensor: tensor.detach().clone(), inputs)


def _key(file: Any) -> object:
    return os.path.abspath(file) if isinstance(file, (str, os.PathLike)) else id(file)  # noqa: PTH100

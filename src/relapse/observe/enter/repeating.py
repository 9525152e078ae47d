"""This module makes a program repeatable: each run gets the seeds that its eager run got.

A difference between two runs that were given different data can never be settled.
"""

import collections
import functools
import inspect
import os
import pkgutil
import random
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from relapse.observe import own_code, whereabouts
from relapse.observe.hooks import Hooks
from relapse.observe.session import Session
from relapse.process import journal
from relapse.process.child.imports import once_imported

_MOST_READINGS = 1000  # of the clock, at one line
# These call a patched function on the program's behalf.
_GO_BETWEENS = (__name__, "random", "secrets", "uuid", "torch._compile", "torch._dynamo.eval_frame")


def seed_generators() -> None:
    def seed_numpy(numpy: Any) -> None:
        numpy.seed(0)
        numpy.bit_generator.randbits = random.Random(0).getrandbits  # for `default_rng()`

    random.seed(0)
    once_imported("numpy.random", seed_numpy)
    once_imported("torch", lambda torch: torch.manual_seed(0))


class Repeater:
    """Writes down, in the eager run, what chance gave the program, and gives that to later runs.

    That is each seed, the bytes that its own code takes from `os.urandom`, and the time of day
    until its first compiled call. From then on the clock runs as usual, from where it stood.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._file = Path(session.task.record, "chance")
        self._counts: collections.Counter[tuple[object, ...]] = collections.Counter()
        self._patches: list[tuple[Any, str, Any, Any]] = []
        self._has_compiled = False
        self._lag = 0.0  # of the program's clock behind the real one, in seconds

    def start(self, hooks: Hooks) -> None:
        self._patch(time, "time", functools.partial(self._clock, 1))
        self._patch(time, "time_ns", functools.partial(self._clock, 10**9))
        self._patch(os, "urandom", self._entropy)
        self._patch(random, "_urandom", self._entropy)
        self._patch(random, "seed", self._seed)
        self._patch(random.Random, "seed", self._seed_of_instance)
        hooks.on_import("numpy.random", self._step_into_numpy)
        hooks.on_import("torch", self._step_into_torch)

    def _step_into_numpy(self, numpy: Any) -> None:
        self._patch(numpy, "seed", self._seed)
        self._patch(numpy, "default_rng", self._seed)

    def _step_into_torch(self, torch: Any) -> None:
        def seed_afresh(real: Any, site: Any) -> Any:
            torch.random.manual_seed(seed := self._as_in_eager(site, real()))
            return seed

        for owner in (torch.random, torch.cuda):
            self._patch(owner, "manual_seed", self._seed)
        self._patch(torch.cuda, "manual_seed_all", self._seed)
        self._patch(torch, "seed", seed_afresh)
        self._patch(torch.random, "seed", seed_afresh)
        if "torch._dynamo" in sys.modules:
            self._patch(torch, "manual_seed", self._seed)
        else:  # Dynamo wraps it on being imported, but only if it finds the two alike
            self._patches.append(
                (torch, "manual_seed", torch.manual_seed, torch.random.manual_seed)
            )
            torch.manual_seed = torch.random.manual_seed

    @contextmanager
    def withdrawn(self) -> Iterator[None]:
        """Puts the real functions back during a compiled call, since Dynamo knows some by sight."""
        self._has_compiled = True
        patches = [patch for patch in self._patches if getattr(patch[0], patch[1]) is patch[3]]
        for owner, name, real, _ in patches:
            setattr(owner, name, real)
        try:
            yield
        finally:
            for owner, name, real, patched in patches:
                if getattr(owner, name) is real:
                    setattr(owner, name, patched)

    def _patch(self, owner: Any, name: str, handler: Callable[..., Any]) -> None:
        """Has `handler` take the program's calls of a function.

        It is given the real function, the file and line of the call, and then the arguments.
        """
        real = getattr(owner, name)

        @functools.wraps(real)
        def patched(*args: Any, **kwargs: Any) -> Any:
            if _is_traced():
                return real(*args, **kwargs)
            frame: Any = sys._getframe(1)
            while frame.f_back and frame.f_globals.get("__name__") in _GO_BETWEENS:
                frame = frame.f_back
            if own_code.is_machinery(frame.f_code.co_filename):
                return real(*args, **kwargs)
            return handler(real, (frame.f_code.co_filename, frame.f_lineno), *args, **kwargs)

        stand_in = _Builtin(patched, real) if inspect.isbuiltin(real) else patched
        self._patches.append((owner, name, real, stand_in))
        setattr(owner, name, stand_in)

    def _seed(self, real: Any, site: Any, *args: Any, **kwargs: Any) -> Any:
        given = [*args, *kwargs.values()]
        if site and len(given) <= 1:
            seed = given[0] if given else None
            if seed is None:
                seed = int.from_bytes(os.getrandom(4), "big")
            if isinstance(seed, int | float | str) or type(seed).__module__ == "numpy":
                return real(self._as_in_eager(site, seed))
        return real(*args, **kwargs)

    def _seed_of_instance(self, real: Any, site: Any, instance: Any, *args: Any, **kw: Any) -> Any:
        site = site if own_code.is_own(site[0]) else None
        return self._seed(functools.partial(real, instance), site, *args, **kw)

    def _entropy(self, real: Any, site: Any, size: int) -> Any:
        if not own_code.is_own(site[0]):
            return real(size)
        return self._as_in_eager((*site, size), real(size))

    def _clock(self, per_second: int, real: Any, site: Any) -> Any:
        now = real()
        if not own_code.is_own(site[0]):
            return now
        site = (*site, per_second)
        if self._has_compiled or self._counts[site] >= _MOST_READINGS:
            return now - type(now)(self._lag * per_second)
        then = self._as_in_eager(site, now)
        self._lag = (now - then) / per_second
        return then

    def _as_in_eager(self, site: tuple[object, ...], value: Any) -> Any:
        """Gives what this line got in the eager run, the same number of times in."""
        self._counts[site] += 1
        key = (whereabouts.place(self._session.is_main).name, *site, self._counts[site])
        if self._session.is_recording:
            journal.append(str(self._file), (key, value))
            return value
        return self._recorded.get(key, value)

    @functools.cached_property
    def _recorded(self) -> dict[Any, Any]:
        """Leaves out what two processes of one name both wrote, or they would be seeded alike."""
        records: Any = journal.read(self._file)
        counts = collections.Counter(key for key, _ in records)
        return {key: value for key, value in records if counts[key] == 1}


class _Builtin:
    """This stands in for a built-in function.

    Like that function, it does not become a method when it is a class's attribute.
    """

    def __init__(self, function: Callable[..., Any], real: Any) -> None:
        self._function = function
        self.__name__, self._path = real.__name__, f"{real.__module__}.{real.__name__}"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    def __reduce__(self) -> Any:
        return pkgutil.resolve_name, (self._path,)


def _is_traced() -> bool:
    is_compiling = getattr(sys.modules.get("torch.compiler"), "is_compiling", None)
    return is_compiling is not None and is_compiling()

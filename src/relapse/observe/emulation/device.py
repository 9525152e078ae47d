"""This module is the Python half of the emulated driver: it finds kernels and launches them."""

import ctypes
import importlib
import os
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

from relapse.observe.emulation import gaps
from relapse.observe.emulation.kernels.errors import KernelFault, Uninterpretable
from relapse.observe.emulation.kernels.parsing import Kernel, parse

_NOT_SUPPORTED = 801
_ELF_HEADER = 64  # bytes, which say how long the rest is


class Device:
    """Loading this ahead of torch makes its definitions win over those of NVIDIA's libraries."""

    def __init__(self, library: Path) -> None:
        self.launches = 0
        self.kept: list[object] = []  # what C and C++ use without holding a reference
        self._library = ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)
        self._kernels: list[Kernel] = []
        self._caches: dict[str, None] = {}
        self._left_out: set[str] = set()
        self._work = 0  # that this process has spent on interpreting
        self._rehearsal = threading.local()

    def attach(self) -> None:
        """Connects the driver's callbacks, once torch is imported."""
        self._host = importlib.import_module("relapse.observe.emulation.host")
        self._interpreter = importlib.import_module("relapse.observe.emulation.kernels.interpreter")
        launch = CFUNCTYPE(c_int, c_int, c_uint, c_uint, c_uint, POINTER(c_void_p), c_void_p)
        self._connect("refuse", CFUNCTYPE(None, c_char_p), self._refuse, None)
        self._connect("find", CFUNCTYPE(c_int, c_char_p, c_void_p, c_char_p), self._find, 0)
        self._connect("launch", launch, self._launch, _NOT_SUPPORTED)
        os.register_at_fork(after_in_child=self._left_out.clear)

    def _connect(self, name: str, kind: Any, answer: Callable[..., Any], failed: object) -> None:
        def callback(*arguments: Any) -> Any:
            try:
                return answer(*arguments)
            except Uninterpretable as error:
                gaps.refuse(str(error))
            except BaseException as error:  # C would go on as if nothing had happened
                traceback.print_exc()
                gaps.refuse(f"the emulation broke with {error!r}")
            return failed

        self.kept.append(pointer := kind(self._host.hidden_from_dynamo(callback)))
        slot = c_void_p.in_dll(self._library, f"relapse_{name}")
        slot.value = ctypes.cast(pointer, c_void_p).value

    @contextmanager
    def rehearsing(self) -> Iterator[None]:
        """Has this thread's launches checked and counted, but not run."""
        before, self._rehearsal.is_on = getattr(self._rehearsal, "is_on", False), True
        try:
            yield
        finally:
            self._rehearsal.is_on = before

    def leave_out(self, what: str) -> None:
        if what not in self._left_out:
            self._left_out.add(what)
            gaps.leave_out(what)

    def note_stream(self, stream: int | None) -> None:
        if stream:
            self.leave_out("work on a side stream was done in order, so no race could show")

    def _refuse(self, what: bytes) -> None:
        gaps.refuse(f"it needs {what.decode()}")

    def _find(self, file: bytes | None, image: int, name: bytes) -> int:
        """Numbers a kernel. Triton keeps the IR that it compiled beside the binary."""
        loaded = Path(os.fsdecode(file)).read_bytes() if file else None

        def is_loaded(binary: bytes) -> bool:
            if loaded is not None:
                return binary == loaded
            sizes = _ELF_HEADER, len(binary)
            return all(ctypes.string_at(image, size) == binary[:size] for size in sizes)

        self._caches[os.environ.get("TRITON_CACHE_DIR", "")] = None
        for cache in filter(None, reversed(self._caches)):
            for binary in Path(cache).glob(f"*/{name.decode()[:100]}*.cubin"):
                source = binary.with_suffix(".ttir")
                if source.exists() and is_loaded(binary.read_bytes()):
                    self._kernels.append(parse(source.read_text(encoding="utf-8")))
                    return len(self._kernels)
        raise Uninterpretable(f"Triton's cache has no IR for the kernel {name.decode()}")

    def _launch(self, number: int, x: int, y: int, z: int, given: Any, stream: int | None) -> int:
        self.launches += 1
        if getattr(self._rehearsal, "is_on", False):
            return 0
        self.note_stream(stream)
        start = c_size_t.in_dll(self._library, "relapse_arena").value
        size = c_size_t.in_dll(self._library, "relapse_used").value
        launch = self._interpreter.Launch(self._kernels[number - 1], (x, y, z), start, size)
        try:
            with self._host.plainly():
                self._work = launch.run(given, self._work)
        except KernelFault as fault:
            os.write(2, f"{fault}\n".encode())
            return fault.code
        for what in sorted(launch.left_out):
            self.leave_out(what)
        return 0

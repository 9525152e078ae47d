"""This module stores each call's values in the eager run, and compares them in any other."""

import ctypes
import hashlib
import os
import time
from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

from relapse.model.trace import Call, Note
from relapse.observe import exceptions
from relapse.observe.noise import unwritten
from relapse.observe.sampling import COARSE, Detail, Sampling, detail_for
from relapse.observe.session import Session
from relapse.observe.values import snapshot
from relapse.observe.values.compare import compare
from relapse.observe.values.snapshot import Snapshot

_GPU_LAG = 2.0  # seconds for which copies wait on the GPU, so that a race keeps its chance
_MOST_WAITING = 2**28  # bytes of such copies
_SAMPLED = "of large tensors and lists, and of large weights after two calls, a sample was compared"


class Seen(NamedTuple):
    """This is a call that has ended, with its values from before and after, if they were taken."""

    call: Call
    before: Snapshot | None = None
    after: Snapshot | None = None


class Recorder:
    """This stores or compares the calls that have ended. Its caller holds a lock round each use."""

    def __init__(self, session: Session) -> None:
        self.differed = False  # whether the latest compared call was beyond tolerance
        self.waiting: list[Seen] = []
        self._session, self._task = session, session.task
        self._flushed_at = 0.0
        self._has_sampled = False
        self._sampling, self._stored_bytes = Sampling(session.task.wanted), 0
        self._waiting_bytes = 0

    def detail_of(self, call: Call, number: int, kind: Callable[[], Hashable]) -> Detail | None:
        """Says how a call's values are to be read, if at all. Other runs read as eager did."""
        is_coarse = self._file(f"{call.label}, coarsely")
        if self._session.is_recording:
            detail = self._sampling.chooses(call, number, kind(), self._stored_bytes)
            if detail == COARSE:
                is_coarse.touch()
            return detail
        if not self._file(call.label).exists():
            return None
        return COARSE if is_coarse.exists() else detail_for(number)

    def flush_if_due(self) -> None:
        """Deals with the waiting calls, unless their copies may stay on the GPU a while longer.

        Only the main process lets them wait, since any other may end without warning.
        """
        may_wait = torch.cuda.is_initialized() and self._session.is_main
        for seen in self.waiting[-1:] if may_wait else ():
            leaves = (*(seen.before or {}).values(), *(seen.after or {}).values())
            self._waiting_bytes += sum(leaf.bytes for leaf in leaves)
        if (
            not may_wait
            or self._waiting_bytes > _MOST_WAITING
            or time.monotonic() > self._flushed_at + _GPU_LAG
        ):
            self.flush()

    def flush(self) -> None:
        """Waits for the GPU, whose errors come late, and stores or compares what was copied."""
        if snapshot.is_capturing():
            return
        waiting, self.waiting, self._waiting_bytes = self.waiting, [], 0
        try:
            if torch.cuda.is_initialized():
                torch.cuda.synchronize()
        except RuntimeError as error:  # nothing can be read from a GPU that has faulted
            waiting = [
                Seen(call) for call in _with_late_error([seen.call for seen in waiting], error)
            ]
        with snapshot.unobserved():
            for call, before, after in waiting:
                self._session.write(
                    call if after is None else self._stored_or_compared(call, before, after)
                )
        self._flushed_at = time.monotonic()

    def _stored_or_compared(self, call: Call, before: Snapshot | None, after: Snapshot) -> Call:
        """Stores a call's values or compares them with eager's, and says so in the call."""
        how = self._task.disturbance
        if how and how.labels is not None and call.label not in how.labels:
            return call
        after = snapshot.with_changes(before or {}, after)
        if not self._has_sampled and any(leaf.is_sample for leaf in after.values()):
            self._has_sampled = True
            self._session.write(Note(_SAMPLED))
        file, *by_inputs = self._files(call, before)
        if self._session.is_recording:
            stored = snapshot.for_storing(after)
            snapshot.save(stored, file, *by_inputs)
            self._stored_bytes += sum(leaf.bytes for leaf in stored.values())
            return replace(call, compared=True, values=len(after))
        file = next(filter(Path.exists, by_inputs), file)
        eager, after = snapshot.paired(snapshot.load(file), after)
        if self._task.lockstep or (how and how.overlooks_unwritten):
            after = unwritten.overlooked(eager, after, file)
        elif how:
            unwritten.note(eager, after, file)
        found = compare(eager, after, self._task.comparison)
        self.differed = any(difference.is_beyond_tolerance for difference in found.differences)
        differences, unread = tuple(found.differences), tuple(found.unread)
        return replace(
            call, compared=True, values=found.values, differences=differences, unread=unread
        )

    def _files(self, call: Call, before: Snapshot | None) -> list[Path]:
        """Lists the files that may hold eager's values of this call.

        Work that is shared out may get another number next time, so it is filed by its inputs too.
        """
        names = [call.label]
        if call.concurrent and call.function and before:
            inputs = _digest_of_inputs(before)
            names += f"{call.label} of {inputs}", f"{call.owner} of {inputs}"
        return [self._file(name) for name in names]

    def _file(self, name: str) -> Path:
        return Path(self._task.record, hashlib.sha256(os.fsencode(name)).hexdigest()[:24])


def _digest_of_inputs(leaves: Snapshot) -> str:
    digest = hashlib.sha256()
    for item, leaf in leaves.items():
        if leaf.role == "input" and isinstance(leaf.value, torch.Tensor):
            values = leaf.value.cpu()
            digest.update(ctypes.string_at(values.data_ptr(), values.nbytes))
        elif leaf.role == "input":
            digest.update(ascii((item, leaf.value)).encode())
    return digest.hexdigest()


def _with_late_error(calls: list[Call], error: RuntimeError) -> list[Call]:
    """Lays a late error of the GPU's on the latest compiled call, unless one has raised already."""
    own = [at for at, call in enumerate(calls) if call.kind != "result"] or [0]
    if calls and not any(calls[at].raised for at in own):
        call = calls[own[-1]]
        calls[own[-1]] = replace(call, raised=call.blamed_for(exceptions.describe(error)))
    return calls

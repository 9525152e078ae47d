"""This module makes the runs of one program that a decision asks for."""

import math
import pickle
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from relapse.judge import gpu, placing
from relapse.judge.options import Options
from relapse.judge.traces import AnyRun, DisturbedRun, EagerRun, LockstepRun
from relapse.judge.unreached import unreached
from relapse.model.program import Program
from relapse.model.settings import Settings
from relapse.model.trace import Call, Replayed, StoppedShort, Trace
from relapse.observe.tasks import Lockstep, Observe
from relapse.process import environment, journal
from relapse.process.runner import Runner


class Runs:
    """Makes the runs of one program, starting with its eager run."""

    def __init__(self, program: Program, runner: Runner, options: Options, space: Path) -> None:
        self.program, self.options = program, options
        self.comparison = program.comparison.overruled_by(options.comparison)
        self.compiled_folder = space / "compiled"
        self._runner, self._space = runner, space
        self._task = Observe(
            entry=program.entry,
            record="",
            settings=Settings(device=program.settings.device, env=program.settings.env),
            comparison=self.comparison,
            statements=(*program.claims, *program.preconditions),
            graphless=program.graphless,
            calls=options.calls,
        )
        self._records: dict[EagerRun, Path] = {}
        self.eager = self._first_eager()

    def make(self, run: AnyRun, tries: int = 1) -> Trace:
        """Makes one run. `tries` says how often a compiled run may call a repro."""
        if isinstance(run, EagerRun):
            record = Path(tempfile.mkdtemp(dir=self._space))
            return self._no_further_than(self._eager(run, record))
        task = replace(self._task, record=str(self._records[run.against]))
        if isinstance(run, DisturbedRun):
            return self._run("a disturbed eager run", replace(task, disturbance=run.disturbance))
        if isinstance(run, LockstepRun):
            trace = self._run("the run in lockstep", self._in_lockstep(task, run))
            if run.saves and trace.death and not (trace.was_cut_short or _has_fault(trace)):
                # A slice of the faulty graph may have crashed, so save that graph whole.
                return self._run("the run in lockstep", self._in_lockstep(task, run, slices=False))
            return trace
        task = replace(task, compiled=True, settings=self.program.settings, tries=tries)
        return self._no_further_than(self._run("the compiled run", task, self.compiled_folder))

    def _first_eager(self) -> Trace:
        """Makes the eager run, or reuses the runner's last one if that was of the same task."""
        task, runner = self._task, self._runner
        text = Path(task.entry.path).read_bytes() if task.entry.path else b""
        question = pickle.dumps((text, task, self.options.limit))
        # Controls, retries and triage often need the very eager run of the judgement before them.
        kept = runner.kept_run
        is_same = kept and kept.question == question and self.program.role != "eager"
        if not (kept and is_same) or kept.trace.failure:
            kept = runner.keep_run(question, lambda record: self._eager(EagerRun(), record))
        self._records[EagerRun()] = kept.folder
        return self._no_further_than(kept.trace)

    def _eager(self, run: EagerRun, record: Path) -> Trace:
        self._records[run] = record
        trace = self._run(
            "the eager run", replace(self._task, record=str(record), wanted=run.wanted)
        )
        if trace.failure and (where := unreached(self.program.entry.path, trace, trace.failure)):
            return replace(trace, records=(*trace.records, StoppedShort(where)))
        return trace

    def _in_lockstep(self, task: Observe, run: LockstepRun, *, slices: bool = True) -> Observe:
        save = self.options.save_repro if run.saves else None
        limit = self._limit(saves=run.saves) or math.inf
        plan = Lockstep(
            labels=run.labels,
            every_call_for=2.0,
            may_fill_gpu=True,
            backward=run.backward,
            memory=environment.lockstep_memory(),
            locate=self.options.locate or run.saves,
            save_repro=str(save.absolute()) if save else "",
            slicing_ends_at=time.monotonic() + 0.9 * limit if slices else 0,
            all_sharing=run.all_sharing,
        )
        own = self.program.settings
        given = replace(own, env={**self._runner.env, **own.env})  # it may name other caches
        settings = sharing_kernels(given, self.compiled_folder)
        return replace(task, compiled=True, settings=settings, lockstep=plan)

    def _limit(self, *, saves: bool) -> float | None:
        """Returns a run's limit. One that saves a repro leaves a part of the budget to use that."""
        left = self.options.time_left(None)
        limits = (self.options.limit, left and left * (0.75 if saves else 1))
        return min(filter(None, limits), default=None)

    def _no_further_than(self, trace: Trace) -> Trace:
        """Spares the later runs what the time limit kept this one from reaching."""
        made = sum(call.kind == "call" for call in trace.all(Call))
        if trace.was_cut_short and made:
            self._task = replace(self._task, calls=min(made, self._task.calls or made))
        return trace

    def _run(self, name: str, task: Observe, folder: Path | None = None) -> Trace:
        program, runner, folder = self.program, self._runner, folder or self._space / "other"
        file, started = folder / "journal", time.monotonic()

        def report_progress() -> None:
            so_far = Trace(journal.read(file))
            replays = f", {len(so_far.all(Replayed))} replayed" if task.lockstep else ""
            seconds = time.monotonic() - started
            self.options.say(f"  {name}: {seconds:.0f} s, {len(so_far.all(Call))} calls{replays}")

        standby = gpu.can_stand_by(program, runner, compiled=task.compiled)
        ending = runner.run(
            replace(task, journal=str(file)),
            folder,
            limit=self._limit(saves=bool(task.lockstep and task.lockstep.save_repro)),
            deadline=program.deadline if task.compiled else None,
            env={**(gpu.standby_variables(runner) if standby else {}), **task.settings.env},
            standby=standby,
            meanwhile=report_progress,
        )
        if ending.death:  # if the budget ended it, that must not pass for a hang
            self.options.time_left(None)
        death = placing.with_stack(ending.death, ending.output)
        return Trace(journal.read(file), death, ending.output, started, time.monotonic())


def _has_fault(lockstep: Trace) -> bool:
    return any(one.failure for one in lockstep.all(Replayed))


def sharing_kernels(settings: Settings, folder: Path) -> Settings:
    """Returns settings under which runs share the kernels in `folder`, which are filed by content.

    The graph caches are off, since a stale graph may be the bug.
    """
    caches = {
        "TORCHINDUCTOR_CACHE_DIR": str(folder / "inductor"),
        "TRITON_CACHE_DIR": str(folder / "triton"),
    }
    off = {
        "torch._inductor.config.fx_graph_cache": False,
        "torch._functorch.config.enable_autograd_cache": False,
    }
    return replace(settings, env={**caches, **settings.env}, config={**off, **settings.config})

"""Orders the passes: large, aimed cuts while runs are dear, and then rounds of small ones."""

import ast
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

from relapse.source import deleting, preparing
from relapse.source.candidate import Candidate, Edit, Pass, size_of
from relapse.workflows.minimize.checks import OwnChecks
from relapse.workflows.minimize.passes import cutting, inlining, isolating, loops, values, variables
from relapse.workflows.minimize.search import EditSearch, Oracle, deepest_cut

_DEEPEST_INLINING = 10
_LONGEST_INLINED = 800  # lines
_SHORT_ENOUGH = 14  # lines; there is no need to trade clarity for any fewer

# These may make the script longer, for the sake of what they let the others take out.
_MAY_GROW = (
    values.use_fresh_inputs,
    values.use_fresh_members,
    values.use_fresh_intermediates,
    values.fold_constants,
    loops.unroll_loops,
    loops.halve_loops,
    inlining.inline_helpers,
    inlining.inline_generators,
    inlining.enter_by_hand,
    inlining.enter_modes_inside,
    inlining.inline_constructors,
    variables.split_assignments,
    variables.dissolve_objects,
    variables.pass_as_arguments,
    variables.undecorate,
    variables.define_lambdas,
    loops.unroll_comprehensions,
    loops.unroll_sequentials,
    isolating.wrap_sequentials,
)
_ROUND: tuple[Pass, ...] = (
    deleting.delete_unreached,
    deleting.delete_unused,
    values.use_fresh_inputs,
    deleting.delete_setup,
    loops.run_loops_once,
    deleting.delete_statements,
    deleting.unwrap_blocks,
    deleting.drop_returned_values,
    values.fold_constants,
    values.use_fresh_members,
    variables.spread_arguments,
    deleting.drop_parameters,
    variables.split_assignments,
    values.skip_operations,
    values.use_fresh_intermediates,
    deleting.drop_items,
    deleting.drop_options,
    loops.halve_loops,
    loops.unroll_loops,
    loops.unroll_comprehensions,
    isolating.wrap_sequentials,
    loops.unroll_sequentials,
    inlining.enter_modes_inside,
    inlining.inline_helpers,
    inlining.inline_generators,
    inlining.enter_by_hand,
    inlining.inline_constructors,
    inlining.replace_modules,
    variables.dissolve_objects,
    variables.pass_as_arguments,
    variables.undecorate,
    variables.define_lambdas,
    variables.inline_variables,
)


class Reduction:
    """Reduces one script.

    `report` hears of each step taken: its name, and the source that it led to.
    """

    def __init__(
        self, source: str, oracle: Oracle, checks: OwnChecks, report: Callable[[str, str], None]
    ) -> None:
        self.current = source
        self.history = [source]  # each smaller than all before it
        self._oracle, self._checks, self._report = oracle, checks, report
        self._refused: set[tuple[str, ...]] = set()

    @property
    def best(self) -> str:
        return self.history[-1]

    def program(self, source: str | None = None) -> Candidate:
        source = source or self.current
        return Candidate(source, self._oracle.survey(source))

    def take(self, step: str, source: str) -> bool:
        """Moves to `source` if it shows the bug, whatever its size."""
        if not self._oracle.shows(source):
            return False
        if source != self.current:
            self._accept(step, source)
        return True

    def eagerly(self, source: str, *passes: Pass) -> str:
        """Returns `source` with all the edits of these passes that eager allows.

        Nothing is compiled.
        """
        program = self.program(source)
        edits = [e for e in chain(*(p(program) for p in passes)) if self._checks.allow(program, e)]
        return EditSearch(program, edits, self._oracle, may_grow=True).in_eager()

    def use_cheapest_backend(self) -> None:
        """Moves to the cheapest back end that shows the bug.

        Without Inductor a run takes a fraction of the time, and the result names its layer.
        """
        program = self.program()
        backend = preparing.backend_of(program)
        cheaper = preparing.BACKENDS[: preparing.BACKENDS.index(backend)] if backend else ()

        def shows_with(name: str) -> bool:
            source = program.candidate(preparing.use_backend(program, name))
            if not source or source == self.current:
                return False
            if not self.take(f"use the back end {name}", source):
                return False
            self.history = [source]
            return True

        # If the dearest of them passes, so would those between.
        if cheaper and not shows_with(cheaper[0]):
            all(map(shows_with, reversed(cheaper[1:])))

    def strip_at_once(self, site: int | None) -> None:
        """Strips the script, stops it at the failing call and inlines everything, in one run.

        `site` is that call's index. Where the failure does not say, the first is a fair guess.
        """
        checks = () if self._checks else (deleting.delete_checks,)
        quiet = self.eagerly(
            self.current, deleting.delete_chatter, *checks, preparing.drop_annotations
        )
        quiet = self.eagerly(
            self.eagerly(quiet, deleting.delete_unused), deleting.delete_reference_runs
        )
        for index in dict.fromkeys((None if self._checks else site or 0, site)):
            stripped = self._stripped(quiet, index)
            if index and self._isolate(self._flattened(self._its_turn_alone(stripped, index))):
                return
            for on_loops in (loops.run_loops_once, loops.unroll_loops):
                flat = self._flattened(stripped, on_loops)
                if self._isolate(flat) or self.take("inline everything", flat):
                    return
            if self.take("strip the script", stripped):
                return
        self.take("delete prints and checks", quiet)

    def cut(self) -> None:
        for cuts_of in (cutting.end_early, cutting.begin_late):
            for name in [f.name for f in cutting.compiled_functions(self.program())]:
                program = self.program()
                for function in [f for f in cutting.compiled_functions(program) if f.name == name][
                    :1
                ]:
                    step = partial(self._accept, _title(cuts_of))
                    deepest_cut(program, cuts_of(program, function), self._oracle, step)

    def rounds(self) -> None:
        """Runs rounds of passes until one changes nothing, or two in a row make nothing smaller."""
        idle = 0
        while idle < 2:
            current, best = self.current, self.best
            for one in _ROUND:
                if self._sweep(one) and one is inlining.inline_helpers:
                    self.cut()
            if self.current == current:
                return
            idle = idle + 1 if self.best == best else 0

    def polish(self) -> None:
        """Gives what was refused in other company another chance, and takes out the last lines."""
        self.current = self.best
        self.use_cheapest_backend()  # at first, `torch.compile` may have been a helper's argument
        self._sweep(variables.import_torch_alone)
        self._sweep(values.shrink_sizes)
        self.forget_refusals()
        closing = (deleting.delete_statements, values.skip_operations, deleting.drop_parameters)
        while any([self._sweep(one) for one in (*closing, variables.inline_variables)]):  # noqa: C419
            self._sweep(deleting.delete_unused)
        for squeeze in (variables.use_lambdas, variables.join_assignments, deleting.drop_static):
            if size_of(self.current).lines > _SHORT_ENOUGH:
                self._sweep(squeeze)
        if self.take("tidy names", tidy := self.eagerly(self.current, variables.tidy_names)):
            self.history.append(tidy)

    def forget_refusals(self) -> None:
        self._refused.clear()

    def _isolate(self, source: str) -> bool:
        for forms in () if self._checks else isolating.isolated(self.program(source)):
            tidied = (self.eagerly(form, deleting.delete_unused) for form in forms)
            alone = next(filter(self._oracle.works, tidied), None)
            if alone and self.take("isolate the compiled function", alone):
                return True
        return False

    def _stripped(self, source: str, site: int | None) -> str:
        if site is not None and site < len(self.program(source).sites):
            source = self.eagerly(
                source,
                partial(deleting.delete_unreached, until=site),
                partial(deleting.stop_after, index=site),
                partial(loops.end_loops_at, index=site),
            )
        source = self.eagerly(source, deleting.delete_unreached, deleting.delete_unused)
        return self.eagerly(source, deleting.delete_reference_runs)

    def _its_turn_alone(self, source: str, site: int) -> str:
        """Keeps only the site's own turn of each loop, since other turns may run other models."""
        while site < (before := len(self.program(source).sites)):
            shorter = self.eagerly(source, partial(loops.skip_earlier_turns, index=site))
            site -= before - len(self.program(shorter).sites)
            if shorter == source or site < 0:
                break
            source = self._stripped(shorter, site)
        return source

    def _flattened(self, source: str, on_loops: Pass = loops.unroll_loops) -> str:
        def unroll(program: Candidate) -> Iterator[Edit]:
            passes = (on_loops, loops.unroll_sequentials, loops.unroll_comprehensions)
            edits = chain(*(one(program) for one in passes))
            return (edit for edit in edits if program.is_compiled(next(iter(edit.swaps))))

        source = self.eagerly(source, isolating.wrap_sequentials, inlining.enter_modes_inside)
        for _ in range(_DEEPEST_INLINING):
            flatter = self.eagerly(
                source,
                deleting.delete_unreached,
                deleting.delete_unused,
                deleting.delete_reference_runs,
                unroll,
                inlining.inline_every_call,
            )
            if flatter == source or flatter.count("\n") > _LONGEST_INLINED:
                break
            source = flatter
        return source

    def _sweep(self, one: Pass) -> bool:
        """Runs one pass, and says whether it changed anything."""
        program, name = self.program(), _title(one)

        def key(edit: Edit) -> tuple[str, ...]:
            return name, ast.unparse(next(iter(edit.swaps))), edit.note

        edits = [e for e in one(program) if self._checks.allow(program, e)]
        edits = [edit for edit in edits if key(edit) not in self._refused]
        sweep = EditSearch(program, edits, self._oracle, may_grow=one in _MAY_GROW)
        sweep.run(partial(self._accept, name))
        self._refused.update(map(key, sweep.refused))
        return self.current != program.source

    def _accept(self, step: str, source: str) -> None:
        self.current = source
        if size_of(source) < size_of(self.best):
            self.history.append(source)
        self._report(step, source)


def _title(function: Callable[..., object]) -> str:
    return function.__name__.replace("_", " ")

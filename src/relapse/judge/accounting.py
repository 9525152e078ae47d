"""This module draws up the account, from each call of the eager run and each graph that ran."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from relapse.judge.endings import Endings
from relapse.judge.noise import SortedSuspects, Suspect
from relapse.judge.settling import Settlement, how_it_broke_off
from relapse.model.account import NEVER_COMPARED, Account, Posting, Standing
from relapse.model.outcome import Coverage
from relapse.model.program import Program
from relapse.model.trace import (
    RESULT,
    Begun,
    Call,
    Graph,
    Replayed,
    Suppressed,
    Trace,
    Trouble,
    Unseen,
)

# A call stands as the first of these that one of its values has.
_GRAVEST_FIRST = (Standing.UNPROVEN, Standing.DIFFERED, Standing.UNSAMPLED, Standing.SETTLED)


@dataclass(frozen=True, kw_only=True)
class Bookkeeping:
    """This holds all that the runs of one program have shown, and adds it up."""

    program: Program
    eager: Trace
    compiled: Trace
    endings: Endings
    sorted: SortedSuspects = SortedSuspects()  # the compiled run's differences
    lockstep: Trace | None = None
    residual: SortedSuspects = SortedSuspects()  # those of them that the run in lockstep has too

    @cached_property
    def account(self) -> Account:
        calls = (posting for _, postings in self._calls for posting in postings)
        return Account(
            (
                *self._unseen(),
                *calls,
                *self._runs(),
                *self._unfinished(),
                *self._functions(),
                *self._graphs(),
            )
        )

    @property
    def coverage(self) -> Coverage:
        replays = [one for one in (self.lockstep or Trace()).all(Replayed) if not one.skipped]
        compared = [call for call, postings in self._calls if postings[0].standing.is_compared]
        calls = {id(call) for call in compared if call.kind != "result"}
        values = sum(call.values for call in compared) + sum(one.values for one in replays)
        aside = sum(id(s.call) in calls or s.call.kind == "result" for s in self.sorted.set_aside)
        labels = {call.label for call in compared if id(call) in calls}
        labels |= {one.call.label for one in replays if one.failure}
        return Coverage(self.compiled.graphs, len(labels), max(values - aside, 0), len(replays))

    @cached_property
    def _calls(self) -> list[tuple[Call, list[Posting]]]:
        """Lists each call with its postings.

        The first is the call's own. One follows for each of its values that did not simply agree.
        """
        by_label = defaultdict(list)
        for call in self.compiled.all(Call):
            by_label[call.label].append(call)
        found = []
        for label, reference in self.eager.calls.items():
            made = by_label.pop(label, [])
            found += [(call, self._of_call(call)) for call in made]
            if not made:
                found.append((reference, self._of_lone_call(reference, "the compiled run")))
        for call in (call for calls in by_label.values() for call in calls):
            found.append((call, self._of_lone_call(call, "the eager run")))
        return found

    def _of_lone_call(self, call: Call, other_run: str) -> list[Posting]:
        """Accounts for a call that only one of the two runs made."""
        if call.raised and self.endings.has_failed(call):
            return [Posting(call.label, Standing.DIFFERED)]
        return [Posting(call.label, Standing.UNSAMPLED, f"{other_run} has no such call")]

    def _of_call(self, call: Call) -> list[Posting]:
        def whole(standing: Standing, why: str = "") -> list[Posting]:
            return [Posting(call.label, standing, why)]

        if self.endings.agrees_on(call):
            return whole(Standing.AGREED)
        if call.incomparable:
            return whole(Standing.LEFT_OUT, call.incomparable)
        if self.endings.has_failed(call):
            return whole(Standing.DIFFERED)
        if not call.compared:
            raised = call.raised or self.eager.calls[call.label].raised
            return whole(
                Standing.UNSAMPLED, f"it raised {raised}" if raised else "it was not sampled"
            )
        # A repro returns what it made of such a value, as by running a generator to its end.
        is_read_later = call.kind == "call" and RESULT in self.eager.calls
        unread = Standing.LEFT_OUT if is_read_later else Standing.UNPROVEN
        values = self._values.get(id(call), []) + [
            Posting(call.owner, unread, f"{NEVER_COMPARED} {what}, and could not be read")
            for what in call.unread
        ]
        standings = {posting.standing for posting in values}
        standing = next((one for one in _GRAVEST_FIRST if one in standings), Standing.AGREED)
        if standing in (Standing.UNPROVEN, Standing.UNSAMPLED):
            why = next(posting.why for posting in values if posting.standing is standing)
            return whole(Standing.UNSAMPLED, why) + values
        if standing is not Standing.DIFFERED and self._ran_in_eager(call):
            return whole(Standing.IN_EAGER, "Dynamo had given up on it, or was told to")
        return whole(standing) + values

    def _ran_in_eager(self, call: Call) -> bool:
        was_compiled = call.ran or call.graphs or call.rejected_in_tracing
        return call.kind == "call" and not was_compiled and self._has_graphs

    @cached_property
    def _has_graphs(self) -> bool:
        return bool(self.compiled.all(Graph))

    @cached_property
    def _values(self) -> dict[int, list[Posting]]:
        """Gives, by the id of a call, a posting for each of its values that is beyond tolerance."""
        settlement = Settlement(self.compiled, self.sorted, self.lockstep or Trace(), self.residual)
        found = defaultdict(list)
        for suspect in self.sorted.standing:
            found[id(suspect.call)].append(Posting(suspect.name, Standing.DIFFERED))
        for suspect in self.sorted.set_aside:
            found[id(suspect.call)].append(settlement.posting_for(suspect))
        for suspect in self.sorted.unexamined:
            found[id(suspect.call)].append(self._of_unexamined(suspect))
        return found

    def _of_unexamined(self, suspect: Suspect) -> Posting:
        """Accounts for a difference that the disturbed run did not get as far as."""
        disturbed, aside = self.sorted.unfinished_run, self.sorted.set_aside
        if self.eager.was_cut_short and disturbed.was_cut_short and aside:
            return Posting(suspect.name, Standing.UNSAMPLED, "the time limit came first")
        why = f"differs, and the run that was to test it for noise {how_it_broke_off(disturbed)}"
        return Posting(suspect.name, Standing.UNPROVEN, why)

    def _unseen(self) -> Iterator[Posting]:
        """Objects to code that was compiled out of sight, and to a run that compiled nothing."""
        for hidden in self.compiled.all(Suppressed):
            why = f"was left to eager, since suppress_errors hid a failure: {hidden.failure}"
            yield Posting(hidden.function, Standing.UNPROVEN, why)
        yield from unseen_code(self.eager, self.compiled)
        calls = self.compiled.all(Call)
        if self.compiled.graphs or self.endings.accepted:
            return
        if any(call.rejected_in_tracing for call in calls):
            return
        why = "compiled nothing: torch.compile made no graph"
        if self.program.graphless and any(call.kind == "call" for call in calls):
            why = "" if self.compiled.end.compiler_is_on else "passed, but the compiler was off"
        elif self.compiled.was_cut_short:
            why = "ended no compiled call within the time limit; raise --timeout"
        elif self.program.signatures is None:
            why += "; --match judges it by its failure alone"
        if why:
            yield Posting("it", Standing.UNPROVEN, why)

    def _runs(self) -> Iterator[Posting]:
        """Objects to a run in lockstep that ended sooner than the other runs.

        Such a run leaves open whatever would have come later.
        """
        lockstep, is_long = self.lockstep, self.eager.was_cut_short
        if lockstep is None or (lockstep.was_cut_short and is_long):
            return
        ending = lockstep.failure
        is_the_programs = ending is None or (
            not lockstep.was_cut_short
            and any(ending.is_same_bug(run.failure) for run in (self.eager, self.compiled))
        )
        if lockstep.all(Trouble) or not is_the_programs:
            subject = "the run in lockstep, which was to settle what noise leaves open,"
            yield Posting(subject, Standing.UNPROVEN, how_it_broke_off(lockstep))

    def _unfinished(self) -> Iterator[Posting]:
        """Finds a call in which a child process died or hung, as it did not in eager."""

        def left_open(trace: Trace) -> Counter[str]:
            ended = Counter(call.owner for call in trace.all(Call) if call.is_announced)
            return Counter(begun.owner for begun in trace.all(Begun)) - ended

        if not (self.compiled.was_stopped or self.compiled.was_cut_short):
            for owner in left_open(self.compiled) - left_open(self.eager):
                yield Posting(owner, Standing.UNPROVEN, "has a call that began and never ended")

    def _functions(self) -> Iterator[Posting]:
        """Objects to each function that either run called, unless one of its calls was compared."""
        if getattr(self.program.entry, "eager_keywords", None) or self.endings.ends_as_accepted:
            return  # the runs are meant to part ways, and the result speaks for both
        by_owner = defaultdict(list)
        for call, (posting, *_) in self._calls:
            by_owner[RESULT if call.kind == "result" else call.owner].append(posting)
        for owner, postings in by_owner.items():
            never_compiled = all(posting.standing is Standing.IN_EAGER for posting in postings)
            if not (never_compiled or any(posting.standing.is_compared for posting in postings)):
                why = next(one.why for one in postings if one.standing is not Standing.IN_EAGER)
                yield Posting(owner, Standing.UNPROVEN, f"{NEVER_COMPARED} {why}")

    def _graphs(self) -> Iterator[Posting]:
        """Objects to each graph that ran, unless one of the calls that ran it was compared."""
        compared = {
            graph
            for call, (posting, *_) in self._calls
            for graph in (call.ran if posting.standing.is_compared else ())
        }
        for graph in self.compiled.all(Graph):
            subject = f"the graph that first ran in {graph.call}"
            if graph.id not in compared:
                why = f"{NEVER_COMPARED} none of the calls that ran it was"
                yield Posting(subject, Standing.UNPROVEN, why)


def unseen_code(*traces: Trace) -> list[Posting]:
    """Returns an objection to each piece of code that was compiled where Relapse cannot step in."""
    advice = "so it was never compared; --match judges a program by its failure alone"
    return [
        Posting(unseen.what, Standing.UNPROVEN, f"{unseen.why}, {advice}")
        for trace in traces
        for unseen in trace.all(Unseen)
    ]

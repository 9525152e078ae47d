"""This module says whether lockstep has settled a difference that was set aside as noise.

It takes two things. The run in lockstep, which traces the program but computes as eager does, must
get eager's value there: that clears tracing and guards. And each graph behind the value must have
been replayed: that clears the back end.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from relapse.judge.noise import DRIFT, SLIGHT, SortedSuspects, Suspect
from relapse.model.account import NEVER_COMPARED, Posting, Standing
from relapse.model.trace import SHARED_STATE, Call, Replayed, Trace, Trouble


def calls_to_replay(compiled: Trace, doubted: Iterable[Call]) -> dict[int, list[Call]]:
    """Gives, by the id of a doubted call, the calls whose graphs must be replayed to settle it.

    Each graph of a function is replayed once at least, where it first had a part in a doubt.
    """
    wanted, found = {id(call) for call in doubted}, defaultdict(list)
    covered: set[tuple[str, str]] = set()
    since_backward: dict[str, list[Call]] = defaultdict(list)
    calls = compiled.all(Call)
    for call in calls:
        if call.kind == "call":
            since_backward[call.place].append(call)
            behind = [call]
        else:
            behind = since_backward.pop(call.place, []) if call.kind == "backward" else calls
        for source in behind if id(call) in wanted else ():
            graphs = {(source.owner, graph) for graph in source.ran} - covered
            if graphs and source.kind == "call":
                covered |= graphs
                found[id(call)].append(source)
    return found


class Settlement:
    """This says, of each difference that was set aside, whether lockstep has settled it.

    `residual` has those differences of the compiled run that the run in lockstep has too.
    """

    def __init__(
        self, compiled: Trace, sorted_: SortedSuspects, lockstep: Trace, residual: SortedSuspects
    ) -> None:
        self._lockstep = lockstep
        doubted = (s.call for s in sorted_.set_aside if not s.difference.is_inherited)
        self._required = calls_to_replay(compiled, doubted)
        self._left = {s.key: s for s in residual.set_aside}
        self._by_rounding = residual.by_rounding
        self._unsorted = {s.key for s in (*residual.standing, *residual.unexamined)}
        self._replays: dict[str, list[Replayed]] = defaultdict(list)
        for replayed in lockstep.all(Replayed):
            self._replays[replayed.call.owner].append(replayed)

    def posting_for(self, suspect: Suspect) -> Posting:
        call = suspect.call
        if suspect.difference.is_inherited:
            return Posting(suspect.name, Standing.LEFT_OUT, "the call left it untouched")
        noisy = f"{''.join(suspect.difference.item)} varies between eager runs"
        twin, required = self._lockstep.calls.get(call.label), self._required.get(id(call), ())
        if not (twin and twin.compared):
            if required or (twin and twin.raised):
                ending = how_it_broke_off(self._lockstep)
                why = f"{NEVER_COMPARED} {noisy}, and the run in lockstep {ending}"
                return Posting(call.owner, Standing.UNPROVEN, why)
            return Posting(suspect.name, Standing.UNSAMPLED, "the run in lockstep has no such call")
        for source in required:
            if refusal := self._why_not_replayed(source):
                why = f"{NEVER_COMPARED} {noisy}, and its graph cannot be replayed: {refusal}"
                return Posting(source.owner, Standing.UNPROVEN, why)
        if suspect.key in self._unsorted:
            why = "differs once it is traced, by more than noise has been seen to explain"
            return Posting(suspect.name, Standing.UNPROVEN, why)
        standing = self._of_tracing(suspect, twin)
        if standing is Standing.UNPROVEN:
            why = (
                "differs from run to run even in eager, so a bug in tracing or guards could hide "
                "there. Make the program repeatable, or check its graphs alone with relapse.watch"
            )
            return Posting(suspect.name, standing, why)
        if standing is Standing.SETTLED and not (required or self._was_replayed(call)):
            return Posting(suspect.name, Standing.UNSAMPLED, "this later call was not replayed")
        return Posting(suspect.name, standing, "it varies between eager runs")

    def _of_tracing(self, suspect: Suspect, twin: Call) -> Standing:
        """Says whether the run in lockstep has cleared tracing and guards of this difference.

        `twin` is the suspect's call, as that run made it.
        """
        left = self._left.get(suspect.key)
        if left is None or left.difference.relative <= SLIGHT:
            return Standing.SETTLED
        difference = left.difference
        if not difference.size and difference.role in ("input", "state", SHARED_STATE):
            return Standing.LEFT_OUT  # a plain value that the call can reach, such as a timer
        if left.noise is None and difference.roundings <= DRIFT:
            return Standing.UNSAMPLED  # the runs had drifted apart, as on a GPU two eager ones do
        if not (left.noise and left.noise.relative >= difference.relative / 10):
            return Standing.UNPROVEN
        if suspect.key in self._by_rounding:  # as a sum that cancels is
            return Standing.SETTLED
        # Some gradients are zero but for rounding, and have no size of their own to go by.
        if difference.role == "gradient" and 2 * self._gross[twin.label] <= twin.values:
            return Standing.SETTLED
        return Standing.UNSAMPLED if twin.at > self._parted_at else Standing.UNPROVEN

    @cached_property
    def _gross(self) -> Counter[str]:
        """Counts, by call, the values that are far from eager's in the run in lockstep too."""
        return Counter(s.call.label for s in self._left.values() if s.difference.relative > SLIGHT)

    @cached_property
    def _parted_at(self) -> float:
        """Gives the time at which rounding alone began to part the run in lockstep from eager."""
        outputs = [s for s in self._left.values() if s.difference.role == "output"]
        first = min((s.call.at for s in outputs), default=float("inf"))
        is_slight = all(s.difference.relative <= SLIGHT for s in outputs if s.call.at == first)
        return first if is_slight else float("inf")

    def _why_not_replayed(self, call: Call) -> str:
        replays = self._replays[call.owner]
        done = {replayed.graph for replayed in replays if not replayed.skipped}
        for replayed in replays:
            if replayed.skipped and (
                replayed.graph not in done or replayed.call.label == call.label
            ):
                return replayed.skipped
        return "" if self._was_replayed(call) else f"the run in lockstep passed over {call.label}"

    def _was_replayed(self, call: Call) -> bool:
        if call.kind != "call":  # gradients are replayed with the calls that they are of
            return True
        replays = (one for one in self._replays[call.owner] if not one.skipped)
        return any(call.concurrent or one.call.label == call.label for one in replays)


def how_it_broke_off(trace: Trace) -> str:
    """Completes a sentence about a run that did not get as far as it was needed."""
    if trace.was_cut_short:
        return "outlasted the time limit; raise --timeout, or give --calls"
    cause = next((one.reason for one in trace.all(Trouble)), trace.failure)
    return f"ended early: {cause}" if cause else "took another path"

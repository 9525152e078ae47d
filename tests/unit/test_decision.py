"""The decision on made-up traces. No process runs here."""

from dataclasses import replace

import pytest

from relapse.judge.traces import CompiledRun, DisturbedRun, EagerRun, LockstepRun
from relapse.model.failure import Failure
from relapse.model.outcome import State
from relapse.model.signatures import Mismatch, Raises, Signal
from relapse.model.trace import (
    RESULT,
    BrokenHook,
    Call,
    End,
    Replayed,
    Stopped,
    Suppressed,
    Trouble,
    Unseen,
)
from support.properties import given, settings, st
from support.traces import (
    SCRIPT,
    SEGFAULT,
    TIMEOUT,
    World,
    call,
    compiled_run,
    in_lockstep,
    off,
    run,
)

F1, F2, G1 = call("f", 1), call("f", 2), call("g", 1)
WRONG_F2, UNSAMPLED_F2 = call("f", 2, off()), call("f", 2, compared=False)
ERROR = Failure("exception", "KeyError", "lost")
FAULT = Failure.mismatch([off()], F2.label)
TIMER = off(role="state", item=("self", ".seconds"), size=0)


def noisy(**runs):
    """Call 2 is far off, and other random numbers move it just as far."""
    plain = {"compiled": compiled_run(F1, WRONG_F2), "disturbed": run(F1, WRONG_F2)}
    return World(run(F1, F2), **plain | runs)


def late_graph(*differences):
    late = call("f", 2, compared=False, graph="late")
    anew = World(run(F1, F2), compiled_run(F1, call("f", 2, *differences, graph="late")))
    return World(run(F1, UNSAMPLED_F2), compiled_run(F1, late), recorded_anew=anew)


def unrepeatable(difference, noise=None):
    every_run = run(F1, call("f", 2, noise or difference))
    moved = call("f", 2, difference)
    return World(
        run(F1, F2), compiled_run(F1, moved), *[every_run] * 3, lockstep=in_lockstep(F1, moved)
    )


def between_calls(*later, lockstep=False, **fields):
    """A value differs when call 2 begins, and no disturbed run moves it."""
    second = call("f", 2, off(**{"is_inherited": True, "size": 1024, "count": 1} | fields), *later)
    traced = in_lockstep(F1, second) if lockstep else None
    return World(run(F1, F2), compiled_run(F1, second), lockstep=traced)


WEIGHT, TOKEN = {"role": "state", "item": ("self.w",)}, {"role": "input", "item": ("x",), "size": 1}

TABLE = {
    "an optimizer tips one weight": (between_calls(**WEIGHT), State.PASSES, "agrees"),
    "it tips a row of weights": (between_calls(**WEIGHT, count=64), State.PASSES, "agrees"),
    "most weights are spoilt": (between_calls(**WEIGHT, count=900), State.BUG, "self.w"),
    "a tipped weight hides no wrong output": (between_calls(off(), **WEIGHT), State.BUG, "output"),
    "tracing spoils one weight": (between_calls(**WEIGHT, lockstep=True), State.BUG, "self.w"),
    "another token is picked": (between_calls(off(), **TOKEN), State.PASSES, "agrees"),
    "all agrees": (World(run(F1, F2), compiled_run(F1, F2)), State.PASSES, "agrees"),
    "a value differs": (World(run(F1, F2), compiled_run(F1, WRONG_F2)), State.BUG, "call 2 of f"),
    "nothing is compiled": (World(run(F1), run(call("f", 1, ran=()))), State.UNPROVEN, "no graph"),
    "only eager calls a function": (
        World(run(F1, G1), compiled_run(F1)),
        State.UNPROVEN,
        "g was never compared: the compiled run has no such call",
    ),
    "only compiled calls a function": (
        World(run(F1), compiled_run(F1, call("g", 1, compared=False))),
        State.UNPROVEN,
        "g was never compared: the eager run has no such call",
    ),
    "only eager has a backward pass": (
        World(run(F1, call("", 1)), compiled_run(F1)),
        State.UNPROVEN,
        "the backward pass was never compared",
    ),
    "a later call is not sampled": (
        World(run(F1, UNSAMPLED_F2), compiled_run(F1, UNSAMPLED_F2)),
        State.PASSES,
        "agrees",
    ),
    "a late graph is right": (late_graph(), State.PASSES, "agrees"),
    "a late graph is wrong": (late_graph(off()), State.BUG, "call 2 of f"),
    "a late graph cannot be sampled": (
        replace(late_graph(), recorded_anew=None),
        State.UNPROVEN,
        "the graph that first ran in call 2 of f was never compared",
    ),
    "one call has an unread value": (
        World(run(F1, F2), compiled_run(F1, call("f", 2, unread=("output is a zip",)))),
        State.UNPROVEN,
        "output is a zip",
    ),
    "a second function hangs": (
        World(run(F1, G1), compiled_run(F1, death=TIMEOUT, ended_at=300)),
        State.BUG,
        "timeout",
    ),
    "a second function hangs in a slow job": (
        World(run(F1, call("g", 1, at=40.0)), compiled_run(F1, death=TIMEOUT, ended_at=300)),
        State.UNPROVEN,
        "outlasted the time limit",
    ),
    "the limit cuts both runs": (
        World(run(F1, F2, death=TIMEOUT), compiled_run(F1, death=TIMEOUT)),
        State.PASSES,
        "agrees",
    ),
    "an endless job gets stuck when compiled": (
        World(run(F1, F2, death=TIMEOUT), compiled_run(F1, death=TIMEOUT, ended_at=300)),
        State.UNPROVEN,
        "outlasted the time limit",
    ),
    "eager crashes": (
        World(run(F1, death=SEGFAULT), compiled_run(F1, UNSAMPLED_F2)),
        State.EAGER_FAILS,
        "SIGSEGV",
    ),
    "lockstep settles noise": (noisy(), State.PASSES, "agrees"),
    "lockstep finds a fault": (
        noisy(lockstep=compiled_run(F1, Replayed(graph=1, call=F2, failure=FAULT), Stopped())),
        State.BUG,
        "call 2 of f",
    ),
    "lockstep crashes": (
        noisy(lockstep=in_lockstep(F1, death=SEGFAULT)),
        State.UNPROVEN,
        "SIGSEGV",
    ),
    "lockstep times out": (noisy(lockstep=in_lockstep(F1, death=TIMEOUT)), State.UNPROVEN, "limit"),
    "lockstep has trouble": (
        noisy(lockstep=compiled_run(Trouble("the disk is full"))),
        State.UNPROVEN,
        "the disk is full",
    ),
    "lockstep cannot replay": (
        noisy(lockstep=in_lockstep(F1, F2, skipped="it has a collective")),
        State.UNPROVEN,
        "it has a collective",
    ),
    "the disturbed run times out": (
        noisy(disturbed=run(F1, death=TIMEOUT)),
        State.UNPROVEN,
        "to test it for noise outlasted",
    ),
    "a stale guard lies behind noise": (
        noisy(lockstep=in_lockstep(F1, WRONG_F2)),
        State.BUG,
        "call 2 of f",
    ),
    "the data cannot be repeated": (unrepeatable(off()), State.UNPROVEN, "tracing or guards"),
    "kernels round at random": (unrepeatable(off(3)), State.PASSES, "agrees"),
    "a sum cancels": (replace(unrepeatable(off()), repeated=None), State.PASSES, "agrees"),
    "faint noise lies over a gross error": (
        replace(unrepeatable(off(), noise=off(200)), repeated=None),
        State.UNPROVEN,
        "differs once it is traced",
    ),
    "faint noise lies over one wrong element": (
        unrepeatable(off(50, relative=0.01), noise=off(1)),
        State.UNPROVEN,
        "differs once it is traced",
    ),
    "a timer is within reach": (unrepeatable(TIMER), State.PASSES, "agrees"),
    "code is compiled unseen": (
        World(run(F1, Unseen("torch._inductor.compile")), compiled_run(F1)),
        State.UNPROVEN,
        "torch._inductor.compile was compiled where",
    ),
    "an error is suppressed": (
        World(run(F1), compiled_run(F1, Suppressed("g", ERROR))),
        State.UNPROVEN,
        "suppress_errors",
    ),
    "a hook is gone": (
        World(run(F1), compiled_run(BrokenHook("it has no _compile"), failure=ERROR)),
        State.VOID,
        "_compile",
    ),
    "an export refuses another shape": (
        World(run(F1, F2), compiled_run(F1, call("f", 2, raised=ERROR, incomparable="its shape"))),
        State.PASSES,
        "agrees",
    ),
}


@pytest.mark.parametrize(("world", "state", "words"), TABLE.values(), ids=TABLE)
def test_each_world_gets_its_outcome(world, state, words):
    outcome = world.decided()
    assert (outcome.state, words in outcome.reason) == (state, True), outcome.reason


def test_no_run_is_asked_for_before_it_is_needed():
    plain, needy = World(run(F1), compiled_run(F1)), noisy()
    plain.decided()
    needy.decided()
    assert plain.asked == [EagerRun(), CompiledRun()]
    assert list(map(type, needy.asked)) == [EagerRun, CompiledRun, DisturbedRun, LockstepRun]
    assert needy.asked[-1].labels == ("call 2 of f",)


def test_a_fault_of_tracing_beside_noise_is_not_tested_for_noise_twice_over():
    wrong = call("f", 2, off(item=("other",)), off())
    traced = in_lockstep(F1, call("f", 2, off(item=("other",))))
    world = noisy(compiled=compiled_run(F1, wrong), lockstep=traced)
    assert world.decided().failure.item == ("other",)
    assert sum(isinstance(r, DisturbedRun) and r.disturbance.redraw for r in world.asked) == 1


def in_half_precision(roundings, size=2**20):
    return off(3, roundings=roundings, relative=roundings / 256, size=size)


def test_no_disturbed_run_is_made_to_learn_that_half_precision_rounds():
    first, second = call("f", 1, in_half_precision(3)), call("f", 2, in_half_precision(20))
    world = World(run(F1, F2), compiled_run(first, second), lockstep=in_lockstep(first, second))
    assert world.decided().state is State.PASSES
    assert list(map(type, world.asked)) == [EagerRun, CompiledRun, LockstepRun]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (None, in_half_precision(20)),
        (None, in_half_precision(3, size=8)),
        (in_half_precision(3), in_half_precision(200)),
        (in_half_precision(3), off()),
    ],
    ids=["gross from the start", "few elements", "gross later", "not spread out"],
)
def test_any_other_difference_is_tested_for_noise(first, second):
    calls = call("f", 1, *filter(None, [first])), call("f", 2, second)
    world = World(run(F1, F2), compiled_run(*calls))
    assert world.decided().state is State.BUG


def test_rounding_is_not_presumed_of_a_gross_difference_that_tracing_makes():
    first, second = call("f", 1, in_half_precision(3)), call("f", 2, in_half_precision(50))
    world = World(run(F1, F2), compiled_run(first, second), lockstep=in_lockstep(first, second))
    assert world.decided().state is State.BUG


def test_calls_that_were_not_sampled_or_ran_in_eager_are_notes_and_are_not_counted():
    later = UNSAMPLED_F2, call("f", 3, ran=())
    outcome = World(run(F1, *later), compiled_run(F1, *later)).decided()
    assert (outcome.state, outcome.compared.calls, outcome.compared.values) == (State.PASSES, 1, 2)
    assert "call 2 of f (it was not sampled)" in outcome.notes[0]
    assert outcome.notes[1].startswith("some calls ran in eager") and "call 3" in outcome.notes[1]


@pytest.mark.parametrize(("death", "state"), [(None, State.PASSES), (SEGFAULT, State.BUG)])
def test_an_accepted_diagnostic_hides_no_later_crash(death, state):
    case = replace(SCRIPT, signatures=(Signal("SIGSEGV"),), accepts=(Raises("KeyError"),))
    compiled = compiled_run(call("f", 1, raised=ERROR, compared=False, ran=()), death=death)
    assert World(run(F1), compiled).decided(case).state is state


@pytest.mark.parametrize(
    ("signature", "state"),
    [
        (Mismatch("output", pattern="of 8 values differ"), State.PASSES),
        (Mismatch("output", size=8, eager=1), State.PASSES),
        (Mismatch("output", pattern="compiled 2$"), State.BUG),
        (Mismatch("output", compiled=2), State.BUG),
    ],
)
def test_only_a_signature_that_pins_the_wrong_value_skips_the_check_for_noise(signature, state):
    result = Call(kind="result", label=RESULT, compared=True, values=1, ran=("f",))
    moved = replace(result, differences=(off(),))
    world = World(run(F1, result), compiled_run(F1, moved), disturbed=run(F1, moved))
    assert world.decided(replace(SCRIPT, signatures=(signature,))).state is state


def test_a_run_that_was_stopped_is_not_said_to_have_finished():
    outcome = World(run(F1, Stopped()), compiled_run(F1, Stopped())).decided(match="x", calls=1)
    assert (outcome.state, outcome.reason) == (
        State.PASSES,
        "nothing matched before the program was stopped",
    )


FATES = ["right", "close", "noisy", "wrong", "wrong graph", "stale guard", "unrepeatable", "unread"]


@st.composite
def worlds(draw):
    steps = st.tuples(st.sampled_from(["f", "g", ""]), st.sampled_from(FATES))
    plan = [("f", draw(st.sampled_from(FATES))), *draw(st.lists(steps, max_size=5))]
    records = {name: [] for name in ("eager", "compiled", "disturbed", "rounded", "lockstep")}
    for at, (function, fate) in enumerate(plan, 1):
        number = [earlier for earlier, _ in plan[:at]].count(function)
        right = call(function, number, at=float(at))
        moved, close = (replace(right, differences=(off(distance),)) for distance in (1e4, 0.5))
        unread = replace(right, unread=("output is a zip",))
        records["eager"].append(right)
        records["compiled"].append(
            {"right": right, "close": close, "unread": unread}.get(fate, moved)
        )
        is_noisy = fate in ("noisy", "wrong graph", "stale guard", "unrepeatable")
        records["disturbed"].append(moved if is_noisy else right)
        records["rounded"].append(moved if fate == "unrepeatable" else right)
        is_faulty = fate == "wrong graph" or (fate == "close" and draw(st.booleans()))
        replayed = Replayed(graph=len(function), call=right, failure=FAULT if is_faulty else None)
        records["lockstep"] += replayed, moved if fate in ("stale guard", "unrepeatable") else right
    traces = {
        name: run(*some, compiled=name in ("compiled", "lockstep"))
        for name, some in records.items()
    }
    return World(**traces, repeated=traces["rounded"])


@settings(max_examples=600)
@given(
    worlds(),
    st.sampled_from(["eager", "compiled", "disturbed", "rounded", "repeated", "lockstep"]),
    st.integers(0, 12),
    st.sampled_from(
        [SEGFAULT, TIMEOUT, Failure("signal", "SIGKILL"), Failure("exit", "exit status 0")]
    ),
)
def test_cutting_or_killing_one_run_never_turns_an_outcome_into_a_pass(world, name, kept, death):
    whole = getattr(world, name)
    records = tuple(record for record in whole.records if not isinstance(record, End))[:kept]
    cut = replace(world, **{name: replace(whole, records=records, death=death)})
    if world.decided().state is not State.PASSES:
        assert cut.decided().state is not State.PASSES

"""What is decided from made-up samples of a cost. Noise never names a culprit."""

import random
from dataclasses import replace

import pytest

from relapse import CostsAtMost
from relapse.model.costs.changes import CostChange, Trend
from relapse.model.costs.limits import Cost, Limit, parse_limits
from relapse.model.costs.measurements import MOST_ROUNDS, Measurement
from relapse.model.costs.paces import at_one_pace
from relapse.model.costs.samples import Compiling, CostSample, Held, Timed, sample_of
from relapse.model.costs.steps import find_steps
from relapse.model.errors import RelapseError
from relapse.model.trace import Trace

TIME, BREAKS = Limit(Cost.RUN_TIME), Limit(Cost.GRAPH_BREAKS)
# Each gives the factor by which the machine slows the run with this number.
NOISES = {
    "jitter": lambda draw, run: draw.lognormvariate(0, 0.05),
    "heavy jitter": lambda draw, run: draw.lognormvariate(0, 0.3),
    "hiccups": lambda draw, run: draw.gauss(1, 0.02) * (3 if draw.random() < 0.1 else 1),
    "two speeds": lambda draw, run: draw.gauss(1, 0.03) * draw.choice((1, 1.4)),
    "drift": lambda draw, run: draw.gauss(1, 0.02) * (1 + run / 30),
    "busy spells": lambda draw, run: draw.gauss(1, 0.02) * (1.6 if run // 7 % 2 else 1),
}


def measured(cost, *totals, turns="one command", **more):
    samples = [CostSample(total, {"f": total}) for total in totals]
    return replace(Measurement.of(cost, samples, turns), **more)


def machine(costs, cost=Cost.RUN_TIME, noise=lambda draw, run: 1, seed=0):
    """Takes turns between made-up builds. One whose cost is None cannot be measured."""
    draw, runs = random.Random(seed), iter(range(10**6))

    def sample(build):
        if costs[build] is None:
            return CostSample(why_not="it crashes")
        return CostSample(costs[build] * noise(draw, next(runs)))

    def turns(builds, enough):
        samples = {build: [] for build in builds}
        for number in range(MOST_ROUNDS):
            for build in builds[:: -1 if number % 2 else 1]:
                samples[build].append(sample(build))
            found = [Measurement.of(cost, own, "one command") for own in samples.values()]
            if not all(one.samples for one in found) or enough(found):
                break
        return found

    return turns


def culprits(costs, limit=TIME, *, exhaustive=False, **how):
    steps = find_steps(len(costs), limit, machine(costs, limit.cost, **how), exhaustive=exhaustive)
    return [(step.before, step.after) for step in steps.found]


@pytest.mark.parametrize("noise", NOISES)
def test_equal_builds_have_no_culprit(noise):
    assert not any(culprits([1.0] * 8, noise=NOISES[noise], seed=seed) for seed in range(40))


@pytest.mark.parametrize("noise", NOISES)
def test_a_step_is_blamed_on_its_own_build_or_on_none(noise):
    right = 0
    for seed in range(28):
        at = 1 + seed % 7
        found = culprits([1.0] * at + [1.2] * (8 - at), noise=NOISES[noise], seed=seed)
        assert found in ([], [(at - 1, at)])
        right += bool(found)
    assert right >= 27 or noise not in ("jitter", "drift")


def test_each_of_several_steps_is_found_whichever_way_it_goes():
    assert culprits([1, 1, 2, 2, 2, 4, 3, 3], noise=NOISES["jitter"], exhaustive=True) == [
        (1, 2),
        (4, 5),
        (5, 6),
    ]
    assert culprits([0, 0, 1, 1, 1, 1, 4, 4], BREAKS) == [(1, 2), (5, 6)]


def test_a_creep_names_no_build():
    steps = find_steps(8, TIME, machine([1.03**at for at in range(8)]))
    assert not steps.found and steps.gradual


def test_builds_that_cannot_be_measured_widen_the_step():
    assert culprits([None, 0, 0, None, None, 2, 2, None], BREAKS) == [(2, 5)]
    assert len(find_steps(60, BREAKS, machine([None] * 60, BREAKS.cost)).figures) == 4


def test_an_amount_is_a_line_to_cross_and_a_share_is_the_least_step():
    counts = [1, 2, 2, 2, 2, 6, 6, 7]
    assert culprits(counts, Limit.parse("graph-breaks=3")) == [(4, 5)]
    assert culprits(counts, Limit.parse("graph-breaks=150%")) == [(4, 5)]
    assert culprits(counts, Limit.parse("graph-breaks=9")) == []


def test_a_slow_spell_that_puts_one_build_over_an_amount_names_none():
    def slow_at_first(draw, run):
        return draw.gauss(1, 0.01) * (2 if run < 5 else 1)

    assert culprits([1.0] * 8, Limit.parse("run-time=1.5s"), noise=slow_at_first) == []


@pytest.mark.parametrize(
    ("limit", "after", "trend"),
    [
        ("run-time", 1.15, Trend.GREW),
        ("run-time", 1.05, Trend.HELD),
        ("run-time", 0.8, Trend.SHRANK),
        ("run-time=20%", 1.15, Trend.HELD),
        ("run-time=30ms", 1.05, Trend.GREW),
        ("run-time=0%", 1.01, Trend.HELD),
    ],
)
def test_a_time_must_change_by_more_than_its_limit(limit, after, trend):
    jitter = (1, 1.002, 0.999, 1.001, 0.998)
    sides = measured(Cost.RUN_TIME, *jitter), measured(Cost.RUN_TIME, *(after * j for j in jitter))
    assert CostChange(Limit.parse(limit), *sides).trend is trend


def test_times_from_two_commands_are_never_compared_though_memory_is():
    for cost, trend in ((Cost.COMPILE_TIME, Trend.UNKNOWN), (Cost.MEMORY, Trend.GREW)):
        before = measured(cost, *[2**30] * 5, turns="Monday")
        after = measured(cost, *[2**31] * 5, turns="Tuesday")
        assert CostChange(Limit(cost), before, after).trend is trend


def test_a_function_that_drops_out_of_the_timing_is_no_saving():
    before = measured(Cost.RUN_TIME, *[2] * 5, parts={"f": 1, "g": 1})
    change = CostChange(TIME, before, measured(Cost.RUN_TIME, *[1] * 5))
    assert change.trend is Trend.UNKNOWN and "g reaches a steady state" in str(change)


@pytest.mark.parametrize(("eager", "is_clear"), [(15, True), (11, True), (10, False)])
def test_the_compiler_is_clear_if_eager_grew_by_as_much(eager, is_clear):
    before = measured(Cost.RUN_TIME, *[2] * 5, eager=(10,) * 5)
    change = CostChange(TIME, before, measured(Cost.RUN_TIME, *[3] * 5, eager=(eager,) * 5))
    assert ("the compiler is not at fault" in str(change)) is is_clear


def test_a_claim_of_a_time_waits_for_its_interval():
    claim = CostsAtMost("it is no slower", "run-time", 1.5)
    eager = measured(Cost.RUN_TIME, 1, 1, 1, 1, 1)
    assert claim.holds_for(eager, measured(Cost.RUN_TIME, 1, 1.1, 1, 0.9, 1)) is True
    assert claim.holds_for(eager, measured(Cost.RUN_TIME, 3, 3.1, 3, 2.9, 3)) is False
    assert claim.holds_for(eager, measured(Cost.RUN_TIME, 1, 3, 1, 3, 2)) is None
    assert claim.holds_for(measured(Cost.RUN_TIME, 1), measured(Cost.RUN_TIME, 9)) is None


def test_run_time_is_one_steady_call_of_each_function():
    calls = [Timed(owner="f", seconds=9, is_warm=False), Timed(owner="g", seconds=9, is_warm=False)]
    calls += [Timed(owner="f", seconds=s, is_warm=True) for s in (1, 1, 7, 1, 1, 1)]
    calls += [Timed(owner="f", seconds=5, is_warm=True, shapes=1)] * 2
    calls += [Timed(owner="h", seconds=3, is_warm=True)] * 5
    sample = sample_of(Cost.RUN_TIME, Trace(tuple(calls)), compiled=False)
    assert (sample.total, sample.parts) == (5, {"f": 2, "h": 3})
    assert "g (1 call)" in sample.notes[0]


@pytest.mark.parametrize(("held", "leak"), [(range(0, 120, 10), 10), ([0] * 6 + [50] * 6, 0)])
def test_only_memory_that_keeps_growing_is_a_leak(held, leak):
    host = Held(process=1, owner="f", on_device=False, peak=10**9, held=10**9)
    device = [
        Held(process=1, owner="f", on_device=True, peak=h, held=h, is_warm=True) for h in held
    ]
    sample = sample_of(Cost.MEMORY, Trace((host, *device)), compiled=False)
    assert (sample.total, sample.leak, sample.on_device) == (max(held), leak, True)


@pytest.mark.parametrize(
    ("text", "amount"),
    [("compile-time=30s", 30), ("run-time=5ms", 0.005), ("memory=2GiB", 2**31), ("kernels=0", 0)],
)
def test_a_limit_is_read_and_spelled_in_its_units(text, amount):
    assert (Limit.parse(text).amount, str(Limit.parse(text))) == (amount, text)


@pytest.mark.parametrize(
    ("texts", "advice"),
    [
        (["runtime"], "Did you mean run-time?"),
        (["speed=2"], "Choose from graph-breaks, recompiles"),
        (["run-time=5"], "as in --cost run-time=5ms"),
        (["memory=2s"], "as in --cost memory=2GiB"),
        (["kernels=1.5"], "a whole number"),
        (["kernels=-1"], "a whole number"),
        (["kernels="], "a whole number"),
        (["kernels=1", "kernels=2"], "Keep one"),
    ],
)
def test_a_wrong_name_or_limit_says_what_to_write(texts, advice):
    with pytest.raises(RelapseError) as raised:
        parse_limits(texts)
    assert advice in str(raised.value)


PACES = (1, 1.7, 1, 1.7, 1.7), (1.7, 1, 1, 1.7, 1)


def trend_at_one_pace(before, after):
    """Each argument gives a build's time from the machine's pace."""
    builds = zip((before, after), PACES, strict=True)
    samples = [[CostSample(time(pace), pace=pace) for pace in own] for time, own in builds]
    both = (Measurement.of(Cost.RUN_TIME, own, "one command") for own in at_one_pace(samples))
    return CostChange(TIME, *both).trend


@pytest.mark.parametrize(("factor", "trend"), [(1, Trend.HELD), (1.2, Trend.GREW)])
def test_five_rounds_decide_though_the_core_has_two_speeds(factor, trend):
    assert trend_at_one_pace(lambda pace: pace, lambda pace: factor * pace) is trend


def test_a_time_that_does_not_follow_the_pace_is_not_scaled_by_it():
    assert trend_at_one_pace(lambda _: 1, lambda _: 1.2) is Trend.GREW


def test_the_times_of_a_lone_build_stay_in_real_seconds():
    samples = [[CostSample(pace, pace=pace) for pace in PACES[0]]]
    assert at_one_pace(samples) == samples


def test_the_pace_of_a_compile_weighs_each_stretch_by_its_work():
    sample = sample_of(Cost.COMPILE_TIME, Trace((Compiling("f", 3, 1), Compiling("f", 2, 2))))
    assert (sample.total, sample.pace) == (5, 1.25)

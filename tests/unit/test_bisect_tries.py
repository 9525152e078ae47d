"""The bisection's own logic, with each run of the script replaced by a seeded draw."""

import json
import random
import shutil
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from relapse.builds.source import Source
from relapse.judge.options import Options
from relapse.model.errors import RelapseError
from relapse.model.failure import Failure
from relapse.model.machine import Machine
from relapse.model.outcome import Answer, Outcome, State
from relapse.model.retries import MOST_PROCESSES, Rate
from relapse.model.settings import Comparison
from relapse.workflows.bisect import answers
from relapse.workflows.bisect.answers import AnswerStore, Question
from relapse.workflows.bisect.bisection import bisect
from relapse.workflows.bisect.report import markdown
from relapse.workflows.shared import targets
from support.damage import damaged_json
from support.properties import given, settings, st

FAILURES = {
    "x": Failure("exception", "RuntimeError", "the bug, at size 3"),
    "X": Failure("exception", "RuntimeError", "the bug, at size 4096"),
    "o": Failure("exception", "KeyError", "another"),
}
FULL_DISK = Failure("exception", "OSError", "No space left on device")


class World:
    """Build N is version 2.N.0, and behaves as letter N of `row` says."""

    def __init__(self, script):
        self.script, self.runs = script, []

    def bisect(self, row, *, rate=1, seed=0, exhaustive=False, fresh=False, **question):
        self.row, self.rate, self.random, self.runs = row, rate, random.Random(seed), []
        sources = [Source(version=f"2.{n}.0") for n in range(len(row))]
        asked = Question(targets.resolve(str(self.script)), **question)
        return bisect(sources, AnswerStore(asked, fresh=fresh), exhaustive=exhaustive)

    def judge(self, at, program, options):
        if self.row[at] == "!":
            return Outcome(State.VOID, "the machine is at fault", FULL_DISK)
        if self.row[at] == "e":
            self.script.write_text("edited = True")
        for tries in range(1, (options.attempts or 1) + 1):
            self.runs.append(at)
            if (failure := FAILURES.get(self.row[at])) and self.random.random() < self.rate:
                return Outcome(State.BUG, str(failure), failure, tries)
        return Outcome(State.PASSES, "agrees", tries=tries)


@pytest.fixture
def world(tmp_path, monkeypatch):
    def fit_for(programs, source, env):
        machine = Machine(torch=source.version)
        judge = partial(world.judge, machine.version.base[1])
        return nullcontext(SimpleNamespace(machine=machine, judge=judge))

    world = World(tmp_path / "script.py")
    world.script.write_text("import torch\nfrom helpers import model\n")
    monkeypatch.setenv("RELAPSE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(answers, "environment", lambda source, _: nullcontext(source))
    monkeypatch.setattr(answers.Pool, "fit_for", fit_for)
    return world


def edges(outcome):
    return [(e.before.source.version, e.after.source.version, e.kind) for e in outcome.edges]


@pytest.mark.parametrize("seed", range(20))
def test_a_script_that_fails_one_run_in_four_is_bisected_rightly(world, seed):
    edge = 1 + seed % 11
    old, new, kind = (".", "x", "broke") if seed % 2 else ("x", ".", "fixed")
    outcome = world.bisect(old * edge + new * (12 - edge), rate=1 / 4, seed=seed)
    assert edges(outcome) == [(f"2.{edge - 1}.0", f"2.{edge}.0", kind)]
    assert outcome.rate.tries >= 20
    clean = {t.outcome.tries for t in outcome.tried if t.outcome.answer is Answer.ABSENT}
    assert clean == {outcome.rate.attempts}


def test_five_failures_in_five_runs_end_the_measuring(world):
    outcome = world.bisect(".x")
    assert outcome.rate == (5, 5)
    assert world.runs == [1] * 5 + [0] * 9


def test_attempts_take_the_place_of_measuring(world):
    assert world.bisect(".x", options=Options(attempts=2)).rate is None
    assert world.runs == [1, 0, 0]


def test_a_very_rare_failure_has_its_tries_capped_and_owns_up_to_it():
    assert Rate(1, 20).attempts == MOST_PROCESSES
    assert (
        Rate(1, 20).confidence(MOST_PROCESSES)
        < 0.5
        < 0.999
        <= Rate(5, 20).confidence(Rate(5, 20).attempts)
    )


def test_ends_that_pass_are_tried_enough_to_rule_out_one_failure_in_five(world):
    outcome = world.bisect("..x..")
    assert not outcome.is_answered
    assert [tried.outcome.tries for tried in outcome.tried] == [31, 31]


def test_all_finds_a_bug_that_came_and_went_and_tops_up_earlier_passes(world):
    outcome = world.bisect("..xx.", exhaustive=True)
    assert edges(outcome) == [("2.1.0", "2.2.0", "broke"), ("2.3.0", "2.4.0", "fixed")]
    assert [world.runs.count(at) for at in (0, 1, 4)] == [9, 9, 9]


def test_another_failure_is_untestable_and_another_size_is_not(world):
    outcome = world.bisect("..ooXxx")
    assert edges(outcome) == [("2.1.0", "2.4.0", "broke")]
    assert all("another way" in tried.outcome.reason for tried in outcome.edges[0].hidden)


def test_an_old_end_that_fails_in_another_way_is_stepped_over(world):
    assert edges(world.bisect("oo..xx")) == [("2.3.0", "2.4.0", "broke")]


def test_with_match_every_failure_that_check_accepts_is_the_bug(world):
    assert edges(world.bisect("..oxx", options=Options(match="."))) == [("2.1.0", "2.2.0", "broke")]


def test_a_second_bisection_runs_nothing_unless_it_is_fresh(world):
    first = world.bisect("..oxx")
    assert world.bisect("..oxx") == first
    assert world.runs == []
    assert edges(world.bisect(".xxxx", fresh=True)) == [("2.0.0", "2.1.0", "broke")]


def test_a_full_disk_is_neither_an_answer_nor_remembered(world):
    assert edges(world.bisect("..!xx")) == [("2.1.0", "2.3.0", "broke")]
    assert edges(world.bisect("..xxx")) == [("2.1.0", "2.2.0", "broke")]
    assert world.runs == [2]


@pytest.mark.parametrize(
    "question",
    [
        {"env": {"A": "1"}},
        {"packages": ("scipy",)},
        {"options": Options(comparison=Comparison(rtol=0.1))},
        {"options": Options(comparison=Comparison(signed_zeros=True))},
        {"options": Options(calls=3)},
    ],
    ids=["env", "with", "rtol", "signed-zeros", "calls"],
)
def test_other_settings_do_not_reuse_answers(world, question):
    world.bisect(".xx")
    assert edges(world.bisect("..x", **question)) == [("2.1.0", "2.2.0", "broke")]


@pytest.mark.parametrize("edited", ["script.py", "helpers.py", "layers/conv.py"])
def test_editing_the_script_or_what_it_imports_drops_old_answers(world, tmp_path, edited):
    (tmp_path / "helpers.py").write_text("import layers.conv\n")
    (tmp_path / "layers").mkdir()
    world.bisect(".xx")
    (tmp_path / edited).write_text("size = 2\n")
    assert edges(world.bisect("..x")) == [("2.1.0", "2.2.0", "broke")]


def test_an_edit_in_mid_bisection_is_an_error(world):
    with pytest.raises(RelapseError, match="edited during"):
        world.bisect("e.x")


def test_a_stored_answer_that_is_cut_short_or_in_a_newer_format_is_measured_again(world, tmp_path):
    first = world.bisect(".x")
    cut, newer = sorted(tmp_path.glob("cache/bisections/*/*.json"))
    cut.write_text(cut.read_text()[:40])
    newer.write_text(json.dumps({**json.loads(newer.read_text()), "schema": answers.SCHEMA + 1}))
    assert world.bisect(".x") == first
    assert set(world.runs) == {0, 1}


def test_a_damaged_answer_costs_no_more_than_measuring_again(world, tmp_path):
    expected = edges(world.bisect(".x"))
    kept = {file: file.read_text() for file in sorted(tmp_path.glob("cache/bisections/*/*.json"))}

    @settings(max_examples=150)
    @given(st.sampled_from(list(kept)), st.data())
    def damage(victim, data):
        for file, text in kept.items():
            file.write_text(text)
        victim.write_bytes(data.draw(damaged_json(kept[victim])))
        found = world.bisect(".x")
        assert edges(found) == expected
        assert markdown("script.py", found, ())

    damage()


@pytest.mark.parametrize(
    ("old", "new"), [('"torch": "2.1.0"', '"torch": null'), ("[5, 5]", "[5, 0]"), ("failure", "f")]
)
def test_a_stored_answer_that_cannot_be_true_is_measured_again(world, tmp_path, old, new):
    first = world.bisect(".x")
    (file,) = tmp_path.glob("cache/bisections/*/2.1.0-*.json")
    file.write_text(file.read_text().replace(old, new))
    assert (world.bisect(".x"), set(world.runs)) == (first, {1})


def test_a_wheel_that_was_replaced_has_no_stored_answer(world):
    world.bisect(".x")
    kept, source = (
        AnswerStore(Question(targets.resolve(str(world.script)))),
        Source(version="2.1.0"),
    )
    assert kept.recall(source)
    assert kept.recall(replace(source, stamp="rebuilt")) is None


def test_the_first_releases_state_opens_and_its_pass_is_measured_again(world):
    """It has 2.0.0 as absent, and 2.1.0 as present in five runs of five."""
    folder = AnswerStore(Question(targets.resolve(str(world.script))))._folders[1]
    shutil.copytree(Path(__file__).parents[1] / "stored" / "bisection", folder)
    found = world.bisect("xx")
    assert (edges(found), set(world.runs)) == ([], {0})
    kept = found.tried[1].outcome
    assert (kept.failure, kept.rate, kept.notes) == (FAILURES["x"], (5, 5), ("a note",))


def test_answers_are_looked_for_under_the_first_releases_key(tmp_path, monkeypatch):
    monkeypatch.setattr(answers.os, "environ", {"CXX": "clang++"})
    monkeypatch.setattr(answers.platform, "node", lambda: "host")
    monkeypatch.setattr(answers.sys, "version", "3.11.7")
    case = targets.resolve(
        str(
            Path(__file__).parents[1]
            / "stored/suite/tests/regressions/ours/test_total_is_off_by_one_7.py"
        )
    )
    assert (
        Question(case, Options(attempts=2), {"A": "1"}, ("scipy",)).former_key()
        == "fee8628739013fb0"
    )

"""What people do with any pytest suite works with ours, and never turns a red run green."""

import importlib.util

import pytest

from relapse.workflows import suite as suites
from support.suites import BUG, Suite

REGRESSED = 'broken=Releases(fixed_in="2.7.0"), measured_from="2.6.0"'
FLAKY = 'flaky=Flaky(hits=50, tries=100, on="anything")'
FAILS_ONCE = f"""
if not (seen := Path(__file__).with_suffix(".seen")).exists():
    seen.touch()
    {BUG}
"""
# These stand in for running a variant, since only pytest's choice of tests is at issue.
STAND_IN = """
import pytest
from relapse.plugin.collection import Collection
from relapse.plugin.item import VariantItem

def pytest_configure():
    Collection._mark_broken = lambda *_: None  # which would import torch
    VariantItem.runtest = lambda item: pytest.fail("red") if {red} else None
"""
SPOILS_ONE = """
import os
from relapse.model.errors import RelapseError
from relapse.plugin import item

def run_test(program, *rest, run_test=item.run_test):
    if "spoilt" in program.name:
        {how}
    return run_test(program, *rest)

def refuse():
    raise RelapseError("The build is unusable.")

item.run_test = run_test
"""


def with_plugin(suite, source):
    with (suite.root / "conftest.py").open("a") as conftest:
        conftest.write(source)


def ran(output):
    """Returns the end of each node id that `-v` printed."""
    lines = (line.split() for line in output.splitlines())
    return [w[0].rpartition("/")[2] for w in lines if w[1:2] in (["PASSED"], ["FAILED"])]


@pytest.fixture
def two_of_three_red(tmp_path):
    suite = Suite(tmp_path)
    for name in "abc":
        suite.add(name, fields='controls={"sound": {"faulty": False}}')
    with_plugin(suite, STAND_IN.format(red='"eager" in item.name and item.path.name > "test_b"'))
    return lambda *words: suite.run("-v", "-m", "not compiled", "-p", "no:xdist", *words)


B, C = "test_b_1002.py::test_it[cpu-eager]", "test_c_1003.py::test_it[cpu-eager]"


def test_a_regression_is_never_rerun_until_it_is_green(tmp_path):
    assert importlib.util.find_spec("pytest_rerunfailures"), "Install Relapse's dev extra."
    suite = Suite(tmp_path)
    suite.add("race", FAILS_ONCE, f"{REGRESSED}, {FLAKY}")
    suite.add("steady", FAILS_ONCE, REGRESSED)
    done = suite.run("-m", "flaky or compiled", "--reruns=2")
    assert done.status == 1, done.output
    assert [result.verdict.value for result in done.results] == ["regressed", "regressed"]
    (next(tmp_path.rglob("race*.seen"))).unlink()
    marked = suite.run("-m", "flaky")
    assert marked.status == 1, marked.output
    assert [result.verdict.value for result in marked.results] == ["regressed"]


def test_the_last_failures_alone_run_again(two_of_three_red):
    assert len(ran(two_of_three_red().output)) == 6
    assert ran(two_of_three_red("--lf").output) == [B, C]
    # Neither a shard nor a report is chosen from the failures alone.
    assert ran(two_of_three_red("--lf", "--shard=1/2").output) == [C]
    assert ran(two_of_three_red("--lf", "--issue=1001", "--issue=1002").output) == [B]


def test_a_stepwise_run_goes_on_from_its_failure(two_of_three_red):
    assert len(ran(two_of_three_red("--sw").output)) == 3
    assert ran(two_of_three_red("--sw").output) == [B]
    refused = two_of_three_red("--sw", "--shard=1/2")
    assert refused.status == 4 and "--sw cannot be used with --shard" in refused.output


def test_a_node_id_still_names_one_test(two_of_three_red):
    assert ran(two_of_three_red(f"tests/regressions/made_up/{C}").output) == [C]


def test_relapse_run_remembers_failures_outside_the_install(relapse, tmp_path):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/stand_in.py").write_text(STAND_IN.format(red='"control" in item.name'))
    (tmp_path / "work").mkdir()
    env = {"RELAPSE_CACHE": str(tmp_path / "cache")}
    module = suites.find("181512")[0].module

    def run(*words):
        plugin = ("-o", f"pythonpath={tmp_path / 'plugins'}", "-p", "stand_in")
        chosen = (module, "-v", "-k", "cpu and not compiled")
        return relapse("run", *plugin, *chosen, *words, env=env, cwd=tmp_path / "work").stdout

    everything = ran(run("--sw"))
    assert "eager" in everything[0] and "control" in everything[-1]
    assert ran(run("--sw")) == ran(run("--lf")) == everything[-1:]
    assert list((tmp_path / "cache").rglob("lastfailed"))
    assert not list((tmp_path / "work").iterdir())


@pytest.mark.parametrize(
    ("how", "flags"), [("os._exit(1)", ["-n", "1"]), ("refuse()", [])], ids=["crash", "error"]
)
def test_a_test_that_leaves_no_result_leaves_the_run_incomplete(tmp_path, relapse, how, flags):
    suite = Suite(tmp_path)
    suite.add("sound")
    suite.add("spoilt")
    with_plugin(suite, SPOILS_ONE.format(how=how))
    done = suite.run("-m", "eager", *flags)
    assert [run.complete for run in done.runs] == [False], done.output
    assert "test_spoilt_1002.py::test_it[cpu-eager] left no result" in done.output
    assert relapse("diff", "results.json", "results.json").returncode == 125


def test_a_case_that_says_why_it_matters_has_the_marker_high_impact(tmp_path):
    made = Suite(tmp_path)
    made.add("plain")
    made.add("hurts", fields="impact=Impact('project', 'vLLM', 'https://example.org/1')")
    chosen = made.run("--collect-only", "-q", "-m", "high_impact").output
    assert "test_hurts" in chosen and "test_plain" not in chosen

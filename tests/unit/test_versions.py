import pytest

from relapse import Hardware, Raises, Releases, regression
from relapse.model.errors import RelapseError
from relapse.model.machine import Machine
from relapse.model.ranges import amended
from relapse.model.versions import Version, status_in
from support.properties import given, st


def status(windows, build):
    return status_in(
        windows if isinstance(windows, tuple) else (windows,), Version.parse(build)
    ).value


def case(**fields):
    defaults = {"fails": Raises("KeyError"), "broken": Releases(), "controls": {}}
    return regression(issue=1, layer="dynamo", **{**defaults, **fields})


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        ("2.10.0", "good"),
        ("2.11.0.dev20260101+cpu", "unknown"),
        ("2.11.0+cu130", "broken"),
        ("2.12.0.dev20260301", "broken"),
        ("2.12.0a0+gitabc1234", "broken"),
        ("2.12.1", "broken"),
        ("2.13.0.dev20260425", "unknown"),
        ("2.13.0a0+gitabc1234", "unknown"),
        ("2.13.0a0+abc1234.nv26.05", "unknown"),
        ("2.13.0rc2", "unknown"),
        ("2.13.0+rocm7.1", "good"),
        ("2.14.0.dev20260701", "good"),
        ("3.0.0", "good"),
    ],
)
def test_a_development_build_is_unknown_only_in_a_cycle_that_changed(build, expected):
    assert status(Releases(since="2.11.0", fixed_in="2.13.0"), build) == expected


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        ("2.12.0.dev20260301", "broken"),
        ("2.12.0", "broken"),
        ("2.12.1", "good"),
        ("2.13.0.dev20260425", "unknown"),
        ("2.13.0", "good"),
    ],
)
def test_a_fix_in_a_patch_release_reached_main_in_the_next_cycle(build, expected):
    assert status(Releases(fixed_in="2.12.1"), build) == expected


def test_a_nightly_seen_broken_settles_those_between_it_and_the_broken_releases():
    window = Releases(since="2.12.0", fixed_in="2.13.0", seen_on=("2.13.0.dev20260425",))
    assert status(window, "2.13.0.dev20260425") == "broken"
    assert status(window, "2.13.0.dev20260424") == "broken"
    assert status(window, "2.13.0.dev20260426") == "unknown"


def after_a_pass(window, build):
    case = regression(issue=1, layer="dynamo", fails=Raises("KeyError"), broken=window, controls={})
    return amended(case, {build: False})


def test_a_fix_recorded_on_a_nightly_makes_a_later_revert_a_regression():
    (window,) = after_a_pass(Releases(), "2.17.0.dev20261201+cpu")
    assert repr(window) == 'Releases(fixed_in="2.17.0.dev20261201")'
    builds = ["2.16.1", "2.17.0.dev20261130", "2.17.0a0+git1", "2.17.0.dev20261202", "2.17.0"]
    assert [status(window, b) for b in builds] == ["broken", "broken", "unknown", "good", "good"]


def test_a_bug_may_come_back():
    windows = (Releases(fixed_in="2.10.0"), Releases(since="2.14.0"))
    builds = ["2.9.1", "2.12.0", "2.14.1", "2.99.0.dev20300101"]
    assert [status(windows, build) for build in builds] == ["broken", "good", "broken", "broken"]


def test_builds_older_than_all_measured_are_unknown_unless_it_is_a_guard():
    old = Machine(torch="2.10.0")
    assert case(measured_from="2.11.0").status(old, "cpu").value == "unknown"
    assert case(measured_from="2.11.0", broken=()).status(old, "cpu").value == "good"


def test_hardware_unlike_that_measured_is_unknown():
    declared = case(hardware=Hardware("the vector width", cpu="AVX2"))
    assert declared.status(Machine(torch="2.13.0", cpu="AVX2"), "cpu").value == "broken"
    assert declared.status(Machine(torch="2.13.0", cpu="SVE256"), "cpu").value == "unknown"


def test_either_signature_serves_in_the_cycle_where_it_changed():
    old, new = Raises("KeyError"), Raises("IndexError")
    declared = case(fails={"2.8.0": old, "2.13.0": new})
    on = [
        declared.signatures_on(Version.parse(b)) for b in ("2.12.1", "2.13.0.dev20260425", "2.14.0")
    ]
    assert on == [(old,), (old, new), (new,)]


releases = st.builds("2.{}.{}".format, st.integers(8, 16), st.integers(0, 2))
nightlies = st.integers(8, 16).flatmap(
    lambda minor: st.builds(f"2.{minor}.0.dev{2010 + minor}{{:04}}".format, st.integers(101, 128))
)
source_builds = st.builds("2.{}.0a0+gitabc".format, st.integers(8, 16))


@given(since=st.none() | releases | nightlies, build=releases | nightlies | source_builds)
def test_after_the_suggested_edit_a_build_is_no_longer_declared_broken(since, build):
    edited = after_a_pass(Releases(since=since), build)
    assert status_in(edited, Version.parse(build)) != "broken"


def test_the_suggested_edit_keeps_a_later_nightly_that_was_seen_broken_in_a_window_of_its_own():
    edited = after_a_pass(Releases(seen_on=("2.14.0.dev20260624",)), "2.13.0")
    assert edited == (Releases(fixed_in="2.13.0"), Releases(since="2.14.0.dev20260624"))


@pytest.mark.parametrize(
    "edges", [{"since": "soon"}, {"since": 2.13}, {"since": "2.13", "fixed_in": "2.12"}]
)
def test_a_window_that_makes_no_sense_is_refused(edges):
    with pytest.raises(RelapseError, match=r"not a torch version|is empty"):
        Releases(**edges)

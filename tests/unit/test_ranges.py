from relapse import Raises, Releases, regression
from relapse.model.ranges import amended, as_source, windows_from
from relapse.model.versions import Status, Version, status_in
from support.properties import given, st

RELEASES = ["2.8.0", "2.9.0", "2.9.1", "2.10.0", "2.11.0", "2.12.1", "2.13.0"]
measurements = st.dictionaries(st.sampled_from(RELEASES), st.booleans())


def declaring(*windows):
    return regression(
        issue=1, layer="dynamo", fails=Raises("KeyError"), broken=windows, controls={}
    )


def agrees(windows, measured):
    return all(
        status_in(windows, Version.parse(version)) is (Status.BROKEN if bug else Status.GOOD)
        for version, bug in measured.items()
    )


@given(measurements)
def test_the_windows_agree_with_any_measurement(measured):
    assert agrees(windows_from(measured), measured)


@given(measurements, measurements)
def test_an_amended_range_agrees_with_the_measurement_whatever_was_declared(earlier, measured):
    assert agrees(amended(declaring(*windows_from(earlier)), measured), measured)


@given(measurements)
def test_a_range_that_agrees_is_left_as_it_is(measured):
    windows = windows_from(measured)
    assert amended(declaring(*windows), measured) == windows


def test_a_bug_that_comes_and_goes_gets_a_window_each_time():
    measured = {"2.10.0": True, "2.8.0": True, "2.9.1": False, "2.13.0+cpu": False}
    assert as_source(windows_from(measured)) == (
        'broken=(Releases(fixed_in="2.9.1"), Releases(since="2.10.0", fixed_in="2.13.0"))'
    )


def test_a_broken_nightly_is_recorded_as_seen():
    measured = {"2.12.1": True, "2.13.0.dev20260425": True, "2.13.0": False}
    assert windows_from(measured) == (Releases(fixed_in="2.13.0", seen_on=("2.13.0.dev20260425",)),)


def test_a_release_overrules_the_source_build_that_led_to_it():
    assert windows_from({"2.13.0": False, "2.13.0a0+gitabc1234": True}) == ()


def test_measuring_one_new_release_keeps_what_is_declared_of_the_others():
    fixed = Releases(since="2.9.0", fixed_in="2.11.0")
    assert amended(declaring(fixed), {"2.13.0": True}) == (fixed, Releases(since="2.13.0"))


def test_a_declared_fix_between_two_broken_releases_goes():
    declared = declaring(Releases(fixed_in="2.12.0"))
    assert amended(declared, {"2.11.0": True, "2.12.1": True}) == (Releases(),)

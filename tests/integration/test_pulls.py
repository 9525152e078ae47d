"""Pull requests and their stacks, from a loopback GitHub."""

import json

import pytest

from relapse.builds import pulls
from relapse.model.errors import CannotTell, RelapseError
from relapse.workflows.verify.change import fit, gather
from support.changes import diff
from support.github import API, MOST_FILES, GitHub

A = "torch/a.py"
FIX, CPP = diff(A, "1\n", "2\n"), diff("torch/csrc/a.cpp", "1\n", "2\n")
OLD, LANDING, NEW, BUILT = (letter * 40 for letter in "abcd")


@pytest.fixture
def github(monkeypatch):
    with GitHub() as server:
        for name, value in {**server.env, "GITHUB_TOKEN": "made-up"}.items():
            monkeypatch.setenv(name, value)
        server.main = [OLD, LANDING, NEW]
        yield server


def on_nightly(github, cut_from):
    """PR 7, on the nightly of that commit."""
    subject = {"message": f"2026-05-01 nightly release ({cut_from})"}
    github.answers[f"{API}/git/commits/{BUILT}"] = 200, {}, json.dumps(subject)
    version = f"__version__ = '2.13.0.dev20260501+cpu'\ngit_version = '{BUILT}'\n"
    wheel = {A: b"1\n", "torch/version.py": version.encode()}
    return fit(gather([7], None, None, (), reverse=False), wheel.get)


def test_a_diff_comes_from_the_api_with_the_token(github):
    github.add(7, FIX)
    assert pulls.diff(7).moves == ((A, A),)
    assert github.tokens == {f"{API}/pulls/7": "Bearer made-up"}


def test_a_diff_that_is_too_large_for_the_api_comes_from_the_site_without_the_token(github):
    github.add(7, FIX + "".join(diff(f"test/{n}.py", None, "1\n") for n in range(MOST_FILES)))
    assert len(pulls.diff(7).moves) == MOST_FILES + 1
    assert (github.tokens[f"{API}/pulls/7"], github.tokens["/raw/7"]) == ("Bearer made-up", None)
    github.answers["/raw/7"] = 422, {}, ""
    with pytest.raises(CannotTell, match="--checkout"):
        pulls.diff(7)


@pytest.mark.parametrize("branch", ["head", "next"])
def test_a_direct_stack_is_followed_from_branch_to_branch(github, branch):
    github.add(5, FIX, landed=LANDING)
    github.add(6, FIX, base="gh/someone/5/head")
    github.add(7, FIX, base=f"gh/someone/6/{branch}")
    assert pulls.fetch(7).below == (5, 6)


def test_a_direct_stack_with_a_missing_link_cannot_tell(github):
    github.add(7, FIX, base="gh/someone/6/head")
    with pytest.raises(CannotTell, match=r"gh/someone/6/head.*--patch"):
        pulls.fetch(7)


def test_a_pull_request_for_a_release_branch_has_no_stack(github):
    github.add(7, FIX, base="release/2.13")
    assert pulls.fetch(7).below == ()


@pytest.mark.parametrize("lower", [CPP, CPP + diff(A, "rewritten\n", "since\n")])
@pytest.mark.parametrize("cut_from", [LANDING, NEW])
def test_a_lower_pull_request_that_the_build_has_is_left_out(github, lower, cut_from):
    github.add(6, lower, landed=LANDING)
    github.add(7, FIX, stack=(6, 7))
    fitted = on_nightly(github, cut_from)
    assert (fitted.change.below, fitted.before, fitted.after) == ((), {}, {A: b"2\n"})


@pytest.mark.parametrize(
    ("fate", "cut_from"),
    [({}, NEW), ({"landed": LANDING}, OLD), ({"landed": LANDING, "reverted": True}, NEW)],
)
def test_compiled_code_below_that_the_build_lacks_cannot_tell(github, fate, cut_from):
    github.add(6, CPP, **fate)
    github.add(7, FIX, stack=(6, 7))
    with pytest.raises(CannotTell, match=r"PR 6 below it.*a\.cpp"):
        on_nightly(github, cut_from)


@pytest.mark.parametrize(("closed_by", "landing"), [(None, None), (NEW, pulls.Landing(NEW))])
def test_after_a_revert_only_a_second_landing_counts(github, closed_by, landing):
    github.add(6, CPP, landed=LANDING, reverted=True, then=[closed_by])
    assert pulls.landing(6) == landing


def test_without_its_events_a_pull_request_has_landed_only_if_it_was_never_reverted(github):
    github.add(5, CPP, landed=LANDING)
    github.add(6, CPP, landed=LANDING, reverted=True, then=[None])
    for number in (5, 6):
        del github.answers[f"{API}/issues/{number}/events"]
    assert (pulls.landing(5), pulls.landing(6)) == (pulls.Landing(None), None)


def test_a_merge_by_githubs_button_needs_no_field_that_a_later_api_drops(github):
    github.add(6, CPP)
    github.pulls[f"{API}/pulls/6"] |= {"state": "closed", "merged_at": "2026-05-01T00:00:00Z"}
    events = [{"event": "merged", "commit_id": LANDING}, {"event": "closed", "commit_id": None}]
    github.answers[f"{API}/issues/6/events"] = 200, {}, json.dumps(events)
    assert pulls.landing(6) == pulls.Landing(LANDING)


def test_every_request_names_the_version_of_the_api(github):
    github.add(7, FIX)
    pulls.fetch(7)
    assert github.versions == {"2022-11-28"}


def test_relapses_own_settings_outrank_a_companys_and_never_get_its_token(github, monkeypatch):
    with pytest.raises(RelapseError, match="set RELAPSE_GITHUB_API_URL"):
        pulls.fetch(7)
    with GitHub() as public:
        public.add(7, FIX)
        monkeypatch.setenv("RELAPSE_GITHUB_API_URL", f"{public.url}/api")
        monkeypatch.setenv("RELAPSE_GITHUB_SERVER_URL", public.url)
        assert pulls.fetch(7).patch.link.startswith(public.url)
        assert set(public.tokens.values()) == {None}
        monkeypatch.setenv("RELAPSE_GITHUB_TOKEN", "our own")
        pulls.fetch(7)
        assert set(public.tokens.values()) == {"Bearer our own"}


def test_offline_a_pull_request_is_refused_unasked(github, monkeypatch):
    monkeypatch.setenv("RELAPSE_OFFLINE", "1")
    with pytest.raises(CannotTell, match="--offline"):
        pulls.fetch(7)
    assert not github.tokens

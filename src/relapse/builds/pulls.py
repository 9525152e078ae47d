"""This module fetches a pull request as a patch."""

import functools
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any
from urllib.parse import quote

from relapse.builds import commits, github, patches
from relapse.builds.patches import Patch
from relapse.model.errors import CannotTell, RelapseError

# ghstack lists a stack in each description, newest first, with an arrow at the PR itself.
_AFTER_ARROW = re.compile(r"^\* __->__ .*\n((?:\* .*\n?)*)", re.MULTILINE)
_PAGE = 100


@dataclass(frozen=True)
class Pull:
    patch: Patch
    below: tuple[int, ...]  # the PRs of its ghstack stack that its diff leaves out, oldest first


@dataclass(frozen=True)
class Landing:
    commit: str | None  # on main; None if GitHub does not say


def fetch(number: int) -> Pull:
    try:
        facts = github.api(f"pulls/{number}")
        head, base = facts["head"]["sha"], facts["base"]["ref"]
        if re.fullmatch(r"gh/.+/base", base):
            below = _below(number, facts.get("body") or "")
        else:
            below = _targeted(base)
    except github.NotFound:
        raise _no_such(number) from None
    except (KeyError, TypeError):
        raise CannotTell(f"GitHub named no commits for PR {number}. Try again later.") from None
    fork = functools.cache(lambda: _left_main(head))
    patch = replace(
        diff(number),
        head=head,
        base_date=lambda: left[1] if (left := fork()) else None,
        first_nightly=lambda: commits.first_nightly(*left) if (left := fork()) else None,
    )
    return Pull(patch, below)


def diff(number: int) -> Patch:
    try:
        text = github.diff(number)
    except github.NotFound:
        raise _no_such(number) from None
    label, link = f"PR {number}", github.page_url(f"pull/{number}")
    patch = patches.parse(text, label) if text else Patch(label=label, diffs=(), moves=())
    return replace(patch, link=link, number=number)


def landing(number: int) -> Landing | None:
    """Returns how a pull request landed, or None if it has not.

    PyTorch's bot closes a PR with a commit of its own, and labels it "Merged". A revert reopens it
    and adds "Reverted". Both labels stay, whether it then lands again or is abandoned.
    """
    facts = github.api(f"pulls/{number}")
    if facts.get("state") != "closed":
        return None
    labels = {label["name"] for label in facts.get("labels", ())}
    on_main = bool(facts.get("merged_at")) and facts["base"]["ref"] == "main"
    commit, undone = facts.get("merge_commit_sha") if on_main else None, "Reverted" in labels
    for event in _events(number):
        kind, label = event["event"], (event.get("label") or {}).get("name")
        if kind == "reopened" or (kind, label) == ("labeled", "Reverted"):
            commit, undone = None, True
        elif kind == "closed" or (kind == "merged" and on_main):
            commit = event["commit_id"] or commit
        elif (kind, label) == ("labeled", "Merged"):
            undone = False
    return Landing(commit) if commit or ("Merged" in labels and not undone) else None


def _events(number: int) -> Iterator[Any]:
    """Yields what happened to a pull request, oldest first. A mirror may have none of it."""
    with suppress(github.NotFound):
        for page in itertools.count(1):
            events = github.api(f"issues/{number}/events?per_page={_PAGE}&page={page}")
            yield from events
            if len(events) < _PAGE:
                return


def _targeted(branch: str) -> tuple[int, ...]:
    """Returns the pull requests below one that targets `branch`, oldest first.

    Under `ghstack --direct` a PR targets the branch of the one below, or that one's `next`.
    """
    found: list[int] = []
    while stacked := re.fullmatch(r"(gh/.+)/(?:head|next)", branch):
        head = quote(f"{github.REPOSITORY.partition('/')[0]}:{stacked[1]}/head")
        lower: list[Any] = github.api(f"pulls?state=all&head={head}")
        if not lower or lower[0]["number"] in found:
            raise CannotTell(
                f"The stack goes on at {branch}, which is the branch of no PR below. Save the "
                "diffs that are needed, and give each to --patch."
            )
        found.insert(0, lower[0]["number"])
        branch = lower[0]["base"]["ref"]
    return tuple(found)


def _below(number: int, description: str) -> tuple[int, ...]:
    listed = _AFTER_ARROW.search(description.replace("\r\n", "\n") + "\n")
    if listed is None:
        raise CannotTell(
            f"PR {number} comes from ghstack, but its description lists no stack, so what is below "
            "it is unknown. Save the diffs that it needs, and give each to --patch."
        )
    return tuple(map(int, reversed(re.findall(r"^\* (?:#|\S+/pull/)(\d+)", listed[1], re.M))))


def _left_main(head: str) -> tuple[str, date] | None:
    try:
        fork = github.api(f"compare/main...{head}?per_page=1")["merge_base_commit"]
        return fork.get("sha", ""), date.fromisoformat(fork["commit"]["committer"]["date"][:10])
    except (RelapseError, LookupError, TypeError, ValueError):  # it is only for a hint
        return None


def _no_such(number: int) -> RelapseError:
    return RelapseError(
        f"{github.REPOSITORY} has no pull request {number} (404). Check the number: "
        f"an issue's will not do.{github.hint_at_another_server()}"
    )

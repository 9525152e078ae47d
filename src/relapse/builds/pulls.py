"""A pull request as a patch."""

import re
from dataclasses import dataclass, replace
from datetime import date

from relapse.builds import github, patches
from relapse.builds.patches import Patch
from relapse.model.errors import CannotTell, RelapseError

# ghstack lists a stack in each description, newest first, with an arrow at the PR itself.
_AFTER_ARROW = re.compile(r"^\* __->__ .*\n((?:\* .*\n?)*)", re.MULTILINE)


@dataclass(frozen=True)
class Pull:
    patch: Patch
    below: tuple[int, ...]  # the PRs of its ghstack stack that its diff leaves out, oldest first


def fetch(number: int) -> Pull:
    try:
        facts = github.api(f"pulls/{number}")
        head, base = facts["head"]["sha"], facts["base"]["ref"]
    except github.NotFound:
        raise _no_such(number) from None
    except (KeyError, TypeError):
        raise CannotTell(f"GitHub named no commits for PR {number}. Try again later.") from None
    patch = replace(diff(number), head=head, base_date=lambda: _left_main(head))
    stacked = re.fullmatch(r"gh/.+/base", base)
    return Pull(patch, _below(number, facts.get("body") or "") if stacked else ())


def diff(number: int) -> Patch:
    try:
        text = github.download(f"pull/{number}.diff")
    except github.NotFound:
        raise _no_such(number) from None
    label, link = f"PR {number}", github.page_url(f"pull/{number}")
    patch = patches.parse(text, label) if text else Patch(label=label, diffs=(), moves=())
    return replace(patch, link=link)


def _below(number: int, description: str) -> tuple[int, ...]:
    listed = _AFTER_ARROW.search(description.replace("\r\n", "\n") + "\n")
    if listed is None:
        raise CannotTell(
            f"PR {number} comes from ghstack, but its description lists no stack, so what is below "
            "it is unknown. Save the diffs that it needs, and give each to --patch."
        )
    return tuple(map(int, reversed(re.findall(r"^\* (?:#|\S+/pull/)(\d+)", listed[1], re.M))))


def _left_main(head: str) -> date | None:
    try:
        fork = github.api(f"compare/main...{head}?per_page=1")["merge_base_commit"]
        return date.fromisoformat(fork["commit"]["committer"]["date"][:10])
    except (RelapseError, KeyError):  # the hunks that do not apply matter more than the hint
        return None


def _no_such(number: int) -> RelapseError:
    return RelapseError(
        f"{github.REPOSITORY} has no pull request {number} (404). Check the number: "
        "an issue's will not do."
    )

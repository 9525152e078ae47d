"""Fetches the change that is to be verified, and works out what it does to a build."""

import functools
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

from relapse.builds import commits, patches, pulls
from relapse.builds.checkouts import Checkout
from relapse.builds.layout import Fate, listed
from relapse.builds.overlay import Edits
from relapse.builds.patches import Conflict, Patch, Reader
from relapse.model.errors import CannotTell
from relapse.model.machine import Machine


@dataclass(frozen=True)
class Change:
    patches: tuple[Patch, ...]  # in the order in which they are applied
    below: tuple[Patch, ...] = ()  # of a ghstack stack, oldest first; they go on both sides
    assumed: tuple[Patch, ...] = ()  # landed, with compiled code that the build may or may not have

    @property
    def dropped(self) -> list[str]:
        return list(dict.fromkeys(p for patch in self.patches for p in patch.paths(Fate.DROPPED)))


@dataclass(frozen=True)
class Fitted:
    """Holds a change as it applies to one build."""

    change: Change  # with only those of the stack that the build lacks
    before: Edits
    after: Edits


def gather(
    numbers: Sequence[int],
    checkout: Path | None,
    base: str | None,
    files: Sequence[Path],
    *,
    reverse: bool,
) -> Change:
    """Fetches and reads the patches. It raises CannotTell for a change that no overlay can hold."""
    local = [Checkout.at(checkout).patch(base)] if checkout else []
    local += map(patches.read, files)
    fetched = [pulls.fetch(number) for number in numbers]
    chosen = (*(pull.patch for pull in fetched), *local)
    for patch in chosen:
        _refuse_what_cannot_be_laid_over(patch)
    if not any(patch.paths(Fate.INSTALLED) for patch in chosen):
        raise CannotTell(
            "Nothing is left to test: the change touches no file that torch installs and runs. "
            f"Dropped: {listed(Change(chosen).dropped) or 'nothing'}. "
            "Paths must read as in PyTorch's repository, like a/torch/_dynamo/utils.py."
        )
    if reverse:  # a build that has the change has those below it too
        return Change(tuple(patch.reversed() for patch in reversed(chosen)))
    below = dict.fromkeys(n for pull in fetched for n in pull.below if n not in numbers)
    return Change(chosen, tuple(map(pulls.diff, below)))


def fit(change: Change, wheel: Reader) -> Fitted:
    # A stack lands from the bottom, and a later PR may have rewritten an earlier one's lines.
    landed = [n for n, patch in enumerate(change.below, 1) if _is_in(patch, wheel)]
    missing, assumed = _not_landed(change.below[max(landed, default=0) :], wheel)
    try:
        for patch in missing:
            _refuse_what_cannot_be_laid_over(patch)
        top = change.patches[0]
        dated = [
            replace(p, base_date=top.base_date, first_nightly=top.first_nightly) for p in missing
        ]
        before = _apply_in_turn(dated, wheel)
    except CannotTell as error:
        raise CannotTell(
            f"Its ghstack stack has {', '.join(patch.label for patch in missing)} below it, which "
            f"must go on both sides. {error}\nIf the build has what the PR needs of them, save its "
            "diff and give that to --patch."
        ) from None
    after = _apply_in_turn(change.patches, _over(before, wheel))
    return Fitted(replace(change, below=missing, assumed=assumed), before, after)


def _not_landed(
    stack: tuple[Patch, ...], wheel: Reader
) -> tuple[tuple[Patch, ...], tuple[Patch, ...]]:
    """Returns those that the build lacks, and those that it is only taken to have.

    A wheel's files cannot show compiled code, nor lines that were rewritten since. History can.
    """
    with suppress(CannotTell):
        for patch in stack:
            _refuse_what_cannot_be_laid_over(patch)
        _apply_in_turn(stack, wheel)
        return stack, ()
    tip = functools.cache(lambda: _on_main(wheel))
    assumed: list[Patch] = []
    for at, patch in reversed(list(enumerate(stack))):
        if not (patch.number and (landing := pulls.landing(patch.number))):
            continue
        is_in = commits.has(built, landing.commit) if landing.commit and (built := tip()) else None
        if is_in:
            stack = stack[at + 1 :]
            break
        if is_in is None and patch.paths(Fate.COMPILED) and not patch.paths(Fate.INSTALLED):
            assumed.insert(0, patch)
    return tuple(patch for patch in stack if patch not in assumed), tuple(assumed)


def _on_main(wheel: Reader) -> str | None:
    source = (wheel("torch/version.py") or b"").decode(errors="replace")
    facts = dict(re.findall(r"""^(\w+) = ['"](.*)['"]""", source, re.MULTILINE))
    return commits.on_main(
        Machine(torch=facts.get("__version__", ""), commit=facts.get("git_version", ""))
    )


def _refuse_what_cannot_be_laid_over(patch: Patch) -> None:
    if outside := patch.paths(Fate.OUTSIDE):
        raise CannotTell(
            f"{patch.label} names a path that leaves the package: {listed(outside)}. "
            "Make the patch from the root of PyTorch's repository."
        )
    if compiled := patch.paths(Fate.COMPILED):
        raise CannotTell(
            f"{patch.label} changes compiled code, what generates it, or the Triton pin: "
            f"{listed(compiled)}. Build both sides, and compare them with "
            "--before PYTHON --after PYTHON."
        )


def _apply_in_turn(chosen: Sequence[Patch], wheel: Reader) -> Edits:
    edits: dict[str, bytes | None] = {}
    so_far = _over(edits, wheel)
    for patch in chosen:
        try:
            edits |= patches.apply(patch, so_far)
        except Conflict as conflict:
            misfits = "".join(f"\n  {line}" for line in str(conflict).splitlines())
            verb = "cannot be reverted in" if patch.backwards else "does not apply to"
            advice = _advice(patch, so_far)
            raise CannotTell(f"{patch.label} {verb} this build:{misfits}\n{advice}") from None
    return edits


def _over(edits: Edits, wheel: Reader) -> Reader:
    return lambda place: edits[place] if place in edits else wheel(place)


def _is_in(patch: Patch, wheel: Reader) -> bool:
    return patches.applies(patch.reversed(), wheel) and not patches.applies(patch, wheel)


def _advice(patch: Patch, wheel: Reader) -> str:
    if _is_in(patch, wheel):
        if patch.backwards:
            return "The build seems not to have the change. Choose a later one, or drop --reverse."
        return (
            "The change seems to be in the build already. Choose an earlier one, or test its "
            "revert with --reverse."
        )
    if patch.backwards:
        return "Try the first nightly after the change landed: --build nightly:DATE."
    if (made_on := patch.base_date()) is None:
        return "Try the nightly nearest the commit that it was made on: --build nightly:DATE."
    if day := patch.first_nightly():
        return f"Try the first nightly that has its base: --build nightly:{day}."
    day = made_on + timedelta(days=1)
    if day >= datetime.now(timezone.utc).date():
        return f"Its base is of {made_on}, and may be in no nightly yet. Try --build nightly."
    return (
        f"Its base is of {made_on}. Try --build nightly:{day}, or one a few days later: "
        "nightlies are cut from viable/strict, which lags main."
    )

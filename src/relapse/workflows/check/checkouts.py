"""Checks a commit by laying its Python over a wheel, so that nothing is built."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from relapse.builds.checkouts import Checkout
from relapse.builds.layout import listed
from relapse.builds.overlay import overlay_of
from relapse.model.machine import Build, Machine
from relapse.model.outcome import Outcome, State
from relapse.workflows.verify.ruling import wants_other_binaries

_MOST_NAMED = 5


@contextmanager
def laid_over(checkout: Checkout | None, build: Build) -> Iterator[tuple[Build, Mapping[str, str]]]:
    """Lends the build as the checkout would have it, and the variables that its processes need."""
    if checkout is None:
        yield build, {}
        return
    with overlay_of(build) as overlay:
        overlay.write(checkout.edits(overlay))
        label = f"{checkout.head[:10]} over {build.label}"
        yield replace(overlay.build, label=label), overlay.env


def qualify(
    outcome: Outcome, checkout: Checkout, machine: Machine, *, any_failure_counts: bool
) -> Outcome:
    """Adds notes on what was left untested.

    It also withdraws a failure of Python that does not fit the wheel, which is not the commit's
    bug.
    """
    outcome = replace(outcome, notes=(*outcome.notes, *_untested(checkout, machine)))
    failure = outcome.failure
    if failure and any_failure_counts and wants_other_binaries(failure.message):
        reason = f"this commit needs compiled code that the build lacks: {failure}"
        return replace(outcome, state=State.VOID, reason=reason)
    return outcome


def _untested(checkout: Checkout, machine: Machine) -> Iterator[str]:
    changed = checkout.compiled_changes(machine.commit)
    if changed is None:
        yield (
            "compiled code is the build's, and differences in it were not tested; to list them "
            f"all, fetch the build's commit {machine.commit}"
        )
        changed = checkout.compiled_changes(f"{checkout.head}^")
    if changed:
        yield f"changes to compiled code were not tested: {listed(changed, _MOST_NAMED)}"

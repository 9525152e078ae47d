"""Writes a verification as Markdown to paste into a pull request, or as JSON."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import Any

from relapse.builds.patches import Patch
from relapse.model.outcome import Outcome, State
from relapse.workflows.shared import markup
from relapse.workflows.shared.costs import change_to_json
from relapse.workflows.verify.change import Change
from relapse.workflows.verify.ruling import CostRow, Effect, Row, Ruling, Verification

_MOST_DROPPED = 30
_MOST_SCRIPTS = 2
_OTHER_CASES = {
    Effect.BROKE: "Also breaks",
    Effect.FIXED: "Also fixes",
    Effect.DIFFERS: "Failed before, and now fails differently",
    Effect.UNKNOWN: "Not judged",
}


def markdown(found: Verification, change: Change | None, env: Mapping[str, str]) -> str:
    own = [row for row in found.rows if row.probe.role in ("target", "control")]
    ran = [row for row in own if row.effect is not Effect.SKIPPED]
    skipped = [row for row in own if row.effect is Effect.SKIPPED]
    blocks = [
        f"### {_headline(found)}{' (on an emulated GPU)' if found.before.is_emulated else ''}",
        _bullets(
            f"{_code(o.subject)} {o.claim}" + (f": {_code(o.detail)}" if o.detail else "")
            for o in found.objections
        ),
        _table(ran),
        _bullets(map(_cost, found.costs)),
        _skips(skipped),
        *_neighbours([row for row in found.rows if row.probe.role == "neighbour"]),
        *_suite([row for row in found.rows if row.probe.role == "suite"]),
        "**What ran**",
        _bullets(_facts(found, change, env)),
    ]
    return "\n\n".join(filter(None, blocks))


def document(found: Verification, change: Change | None, env: Mapping[str, str]) -> dict[str, Any]:
    def of_patch(patch: Patch) -> dict[str, Any]:
        return {"label": patch.label, "head": patch.head or None, "reverted": patch.backwards}

    def of_side(seen: Outcome) -> dict[str, Any]:
        reason = "" if seen.state is State.PASSES else seen.summary
        return {
            "state": seen.state.value,
            "reason": reason,
            "tries": seen.tries,
            "failure": seen.failure,
        }

    return {
        **summary(found.ruling, map(str, found.objections)),
        "change": change
        and {
            "patches": list(map(of_patch, change.patches)),
            "on_both_sides": list(map(of_patch, change.below)),
            "assumed": list(map(of_patch, change.assumed)),
            "dropped": change.dropped,
        },
        "before": found.before,
        "after": found.after,
        "env": dict(env),
        "costs": [{"test": str(row.probe), **change_to_json(row.change)} for row in found.costs],
        "tests": [
            {
                **asdict(row.probe),
                "effect": row.effect.value,
                "confidence": row.confidence,
                "before": of_side(row.before),
                "after": of_side(row.after),
                "script": row.script or None,
            }
            for row in found.rows
        ],
    }


def summary(ruling: Ruling, reasons: Iterable[str]) -> dict[str, Any]:
    return {"verdict": _words(ruling), "reasons": list(reasons)}


def _words(ruling: Ruling) -> str:
    return ruling.name.lower().replace("_", " ")


def _headline(found: Verification) -> str:
    if found.ruling is not Ruling.VERIFIED:
        return _words(found.ruling).capitalize()
    if not found.targets:
        return "Nothing broke"
    if found.is_of_costs:
        return f"Verified: the change makes {', '.join(map(_code, found.targets))} cost less"
    return f"Verified: the change fixes {', '.join(map(_code, found.targets))}"


def _cost(row: CostRow) -> str:
    parts = "".join(f"\n  - {_code(part)}" for part in row.change.by_function)
    return f"{_code(row.probe)}: {markup.text(str(row.change))}{parts}"


def _table(rows: list[Row]) -> str:
    if not rows:
        return ""
    lines = []
    for row in rows:
        sure = f" ({_percent(row.confidence)} confidence)" if row.confidence else ""
        lines.append((_code(row.probe), _cell(row.before), _cell(row.after) + sure))
    return "\n".join(markup.table(("Test", "Before", "After"), lines))


def _cell(seen: Outcome) -> str:
    if seen.state is State.PASSES:
        return f"passes {seen.tries} tries" if seen.tries > 1 else "passes"
    if seen.state not in (State.BUG, State.FAILS):
        return f"{seen.state.value}: {_code(seen.reason)}"
    when = f" on try {seen.tries}" if seen.tries > 1 else ""
    rate = " (hit rate {} in {})".format(*seen.rate) if seen.rate and seen.rate[1] > 1 else ""
    return f"fails{when}{rate}: {_code(seen.summary)}"


def _percent(share: float) -> str:
    """Gives a percentage that is rounded down, so that it never claims certainty."""
    return f"{min(int(share * 1000), 999) / 10:g}%"


def _skips(rows: list[Row]) -> str:
    by_reason: dict[str, list[str]] = {}
    for row in rows:
        by_reason.setdefault(row.before.reason, []).append(_code(row.probe))
    listing = _bullets(f"{', '.join(names)}: {_code(why)}" for why, names in by_reason.items())
    return listing and f"**Skipped on this machine**\n\n{listing}"


def _tally(rows: list[Row]) -> str:
    counts = Counter(row.effect for row in rows)
    return ", ".join(f"{effect.value} {counts[effect]}" for effect in Effect if counts[effect])


def _neighbours(rows: list[Row]) -> Iterator[str]:
    if not rows:
        return
    yield f"**Neighbours**, each with one thing changed ({len(rows)}): {_tally(rows)}"
    unrelated = [r for r in rows if r.before.state is r.after.state is State.FAILS]
    if unrelated:
        yield "Note that these failed before too, and not with the target's bug:"
        yield _bullets(f"{_code(row.probe)}: {_code(row.after.summary)}" for row in unrelated)
    for row in [row for row in rows if row.script and row not in unrelated][:_MOST_SCRIPTS]:
        yield f"This script is {_code(row.probe)}:"
        yield markup.block(row.script, "python")


def _suite(rows: list[Row]) -> Iterator[str]:
    if not rows:
        return
    cases = len({row.probe.subject for row in rows})
    yield f"**The suite** (cases {cases}, tests {len(rows)}): {_tally(rows)}"
    for effect, heading in _OTHER_CASES.items():
        if chosen := [row for row in rows if row.effect is effect]:
            yield f"{heading}:"
            yield _bullets(f"{_code(row.probe)}: {_code(_detail_of(row))}" for row in chosen)


def _detail_of(row: Row) -> str:
    if row.effect is Effect.UNKNOWN:
        return row.obstacle
    return (row.before if row.effect is Effect.FIXED else row.after).summary


def _facts(found: Verification, change: Change | None, env: Mapping[str, str]) -> Iterator[str]:
    if change is None:
        yield f"Before: {_code(found.before)}"
        yield f"After: {_code(found.after)}"
    else:
        yield f"Change: {', then '.join(map(_source, change.patches))}"
        if change.below:
            yield f"Below it in its stack, on both sides: {', '.join(map(_source, change.below))}"
        if change.assumed:
            assumed = ", ".join(map(_source, change.assumed))
            yield f"Landed, and taken to be in this build: {assumed}"
        yield f"Base build: {_code(found.before)}"
        if dropped := change.dropped:
            named = ", ".join(map(_code, dropped[:_MOST_DROPPED]))
            unnamed = dropped[_MOST_DROPPED:]
            more = f" and {len(unnamed)} more" if unnamed else ""
            yield f"Dropped, as no installed torch runs them: {named}{more}"
    ran = Counter(row.probe.device for row in found.rows if row.effect is not Effect.SKIPPED)
    hardware = {"cpu": found.before.cpu, "cuda": found.before.gpu.name if found.before.gpu else ""}
    for device, count in ran.items():
        where = (
            f"on {device} ({hardware[device]})" if device else "of scripts, on their own devices"
        )
        yield f"Tests {where}: {count}"
    if env:
        yield f"Environment: {', '.join(_code(f'{name}={value}') for name, value in env.items())}"
    checked = " Both sides were checked to import torch from the overlay."
    was_checked = change is not None and found.after is not None
    yield "Each run was a new process with empty caches." + (checked if was_checked else "")


def _source(patch: Patch) -> str:
    name = markup.link(patch.label, patch.link) if patch.link else _code(patch.label)
    name = f"the revert of {name}" if patch.backwards else name
    return f"{name} at {_code(patch.head)}" if patch.head else name


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _code(value: object) -> str:
    """Puts a message in a code span, where it can neither add markup nor mention anybody."""
    return markup.code(str(value))

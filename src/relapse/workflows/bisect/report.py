"""Writes the end of a bisection as Markdown to paste into an upstream report."""

import re
from collections.abc import Iterator, Sequence

from relapse.builds.github import page_url
from relapse.model.outcome import Answer, Outcome
from relapse.workflows.bisect.bisection import Bisection, Boundary, Tried, verdict_of
from relapse.workflows.shared.markup import code, table, text


def markdown(name: str, bisection: Bisection, notes: Sequence[str]) -> str:
    parts = [part for edge in bisection.edges for part in _edge(name, edge)]
    parts = parts or [f"### No change found for {code(name)}", _why_none(bisection)]
    if bisection.bug:
        outcome = bisection.bug.outcome
        parts.append(f"The failure, on {bisection.bug.source.version}: {code(outcome.reason)}")
    if rate := bisection.rate:
        parts.append(
            f"It showed in {rate.hits} of {rate.tries} runs there, so {rate.attempts} clean tries "
            f"rule it out with {int(rate.confidence(rate.attempts) * 1000) / 10}% confidence."
        )
    parts += [*notes, *_untestable_ends(bisection)]
    parts += [
        f"Tried {len(bisection.tried)} of {bisection.builds} builds:",
        _builds(bisection.tried),
    ]
    remarks = dict.fromkeys(note for tried in bisection.tested for note in tried.outcome.notes)
    parts += [f"Note: {code(remark)}" for remark in remarks]
    if machine := next((t.machine for t in reversed(bisection.tried) if t.machine), None):
        gpu = machine.gpu.name if machine.gpu else "no GPU"
        facts = (f"Python {machine.python}", machine.compiler, f"CPU {machine.cpu}", gpu)
        parts.append(text(f"Run with {', '.join(filter(None, facts))}."))
    return "\n\n".join(parts)


def compare_link(edge: Boundary) -> str | None:
    """Links to what changed. Releases go by their tags, since two may share a commit on main."""
    ends = [_tag(end) or end.main for end in (edge.before, edge.after)]
    return page_url(f"compare/{ends[0]}...{ends[1]}") if all(ends) else None


def is_nightly(tried: Tried) -> bool:
    return ".dev" in tried.source.version


def _tag(tried: Tried) -> str | None:
    release = re.fullmatch(r"([\d.]+)(\+.*)?", tried.source.version)
    return f"v{release[1]}" if release else None


def _edge(name: str, edge: Boundary) -> Iterator[str]:
    before, after = edge.before.source.version, edge.after.source.version
    verb, since = "broke" if edge.kind == "broke" else "was fixed", "in"
    if edge.after.machine and edge.after.machine.is_emulated:
        verb, since = f"{'fails' if edge.kind == 'broke' else 'passes'} under emulation", "from"
    when = f"after {before}, and no later than {after}" if edge.hidden else f"{since} {after}"
    yield f"### {code(name)} {verb} {when}"

    labels = ("Last good", "First bad") if edge.kind == "broke" else ("Last bad", "First good")
    ends = (edge.before, edge.after)
    rows = [
        (label, end.source.version, verdict_of(end.outcome), _commit(end), _triton(end))
        for label, end in zip(labels, ends, strict=True)
    ]
    yield "\n".join(table(("", "Build", "The bug is", "Commit on main", "Triton"), rows))
    if edge.hidden:
        untestable = ", ".join(tried.source.version for tried in edge.hidden)
        yield f"The builds between them could not be tested: {untestable}."
    if link := compare_link(edge):
        yield f"Compare: {link}"
    for end in ends:
        if is_nightly(end) and not end.main and end.machine and end.machine.commit:
            yield (
                f"GitHub did not say which commit on main {end.source.version} was cut from. "
                f"The subject of {page_url(f'commit/{end.machine.commit}')} names it."
            )


def _commit(tried: Tried) -> str:
    if not tried.main:
        return "unknown"
    link = f"[{tried.main[:10]}]({page_url(f'commit/{tried.main}')})"
    return f"branched at {link}" if _tag(tried) else link


def _triton(tried: Tried) -> str:
    return text((tried.machine and tried.machine.triton) or "none")


def _why_none(bisection: Bisection) -> str:
    tested = bisection.tested
    if not tested:
        return "No build that was tried could be tested, for the reasons below."
    state = tested[0].outcome.answer.value
    if len(tested) == 1:
        return f"The bug is {state} in {tested[0].source.version}, and no other could be tested."
    if bisection.exhaustive:
        return f"The bug is {state} in every build that could be tested."
    return (
        f"The bug is {state} at both ends, {tested[0].source.version} and "
        f"{tested[-1].source.version}. Widen the range, or pass `--all` if it may have come and "
        "gone between them."
    )


def _untestable_ends(bisection: Bisection) -> Iterator[str]:
    tested = bisection.tested
    for at, side in ((0, "before"), (-1, "after")):
        if tested and bisection.tried[at] is not tested[at]:
            yield f"No build {side} {tested[at].source.version} could be tested."


def _builds(tried: Sequence[Tried]) -> str:
    def result(outcome: Outcome) -> str:
        why = f": {code(outcome.reason)}" if outcome.answer is Answer.UNTESTABLE else ""
        return verdict_of(outcome) + why

    rows = [(one.source.version, result(one.outcome)) for one in tried]
    return "\n".join(table(("Build", "The bug is"), rows))

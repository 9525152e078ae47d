"""Follows a bisection of nightlies by putting the same question to `git bisect run`."""

import re
from urllib.parse import unquote, urlsplit

from relapse.builds import web
from relapse.builds.source import Source
from relapse.model.failure import Failure
from relapse.process.environment import as_flags
from relapse.process.runner import DEFAULT_LIMIT
from relapse.workflows.bisect.answers import Question
from relapse.workflows.bisect.bisection import Bisection, Boundary
from relapse.workflows.bisect.commit_step import commit_step
from relapse.workflows.bisect.report import is_nightly


def commands(
    edge: Boundary, bisection: Bisection, question: Question, index: str | None
) -> str | None:
    """Returns the next commands. Releases have none, since they lie on different branches."""
    if not (is_nightly(edge.before) and is_nightly(edge.after)):
        return None
    target, options = question.target, question.options
    rate, bug = bisection.rate, bisection.bug and bisection.bug.outcome.failure
    inferred = _pattern(bug) if bug and target.programs[0].signatures is None else None
    settings = {
        "--build": _build(edge.after.source),
        "--index": index and web.without_password(index),
        "--attempts": rate.attempts if rate else options.attempts,
        "--timeout": None if options.limit == DEFAULT_LIMIT else options.limit or 0,
        "--device": options.device,
        "--match": options.match or inferred,
        "--rtol": options.comparison.rtol,
        "--atol": options.comparison.atol,
        "--calls": options.calls,
    }
    flags = [f"{name}={value}" for name, value in settings.items() if value is not None]
    flags += [f"--with={package}" for package in question.packages]
    flags += [f"--cost={limit}" for limit in options.costs]
    flags += as_flags(question.env)
    flags += ["--strides"] if options.comparison.strides else []
    flags += ["--signed-zeros"] if options.comparison.signed_zeros else []
    flags += ["--offline"] if web.is_offline() else []
    return commit_step(
        edge.before.main or "OLDER_COMMIT_ON_MAIN",
        edge.after.main or "NEWER_COMMIT_ON_MAIN",
        target.word,
        flags,
        arguments=target.programs[0].entry.arguments,
        find_fix=edge.kind == "fixed",
    )


def _pattern(bug: Failure) -> str:
    """Matches a failure up to its first word that may vary, so that git skips any other."""
    return re.escape(re.split(r"\b\d|[<(\[\\]", str(bug))[0][:60].strip()).replace(r"\ ", " ")


def _build(source: Source) -> str:
    if source.wheel and not web.is_remote(source.wheel):
        return unquote(urlsplit(source.wheel).path)
    return source.version

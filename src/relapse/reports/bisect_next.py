"""What follows a bisection of nightlies: the same question, put to `git bisect run`."""

import re
from urllib.parse import unquote, urlsplit

from relapse.builds import web
from relapse.builds.source import Source
from relapse.execution.runner import DEFAULT_LIMIT
from relapse.model.failure import Failure
from relapse.reports.bisect import is_nightly
from relapse.reports.commit_step import commit_step
from relapse.workflows.bisect.hunt import Edge, Outcome
from relapse.workflows.bisect.trials import Question
from relapse.workflows.scripts import Script


def commands(
    edge: Edge, outcome: Outcome, typed: str, question: Question, index: str | None
) -> str | None:
    """For the TARGET `typed`. None for releases, whose commits lie on different branches."""
    if not (is_nightly(edge.before) and is_nightly(edge.after)):
        return None
    target, options = question.target, question.options
    rate, bug = outcome.rate, outcome.bug and outcome.bug.finding.failure
    inferred = _pattern(bug) if bug and isinstance(target, Script) else None
    settings = {
        "--build": _build(edge.after.source),
        "--index": index and web.without_password(index),
        "--attempts": rate.attempts if rate else options.attempts,
        "--timeout": None if options.limit == DEFAULT_LIMIT else options.limit or 0,
        "--device": options.device,
        "--match": options.match or inferred,
        "--rtol": options.rtol,
        "--atol": options.atol,
    }
    flags = [f"{name}={value}" for name, value in settings.items() if value is not None]
    flags += [f"--with={package}" for package in question.packages]
    flags += [f"--env={name}={value}" for name, value in question.env.items()]
    flags += ["--strides"] if options.strides else []
    path = target.path if isinstance(target, Script) else target.cases[0].module
    return commit_step(
        edge.before.main or "OLDER_COMMIT_ON_MAIN",
        edge.after.main or "NEWER_COMMIT_ON_MAIN",
        typed if "::" in typed else str(path.absolute()),  # no path names one form of a case
        flags,
        arguments=target.arguments if isinstance(target, Script) else (),
        find_fix=edge.kind == "fixed",
    )


def _pattern(bug: Failure) -> str:
    """Its words up to the first that may vary, so that git skips a commit that fails otherwise."""
    return re.escape(re.split(r"\b\d|[<(\[]", str(bug))[0][:60].strip()).replace(r"\ ", " ")


def _build(source: Source) -> str:
    if source.wheel and not web.is_remote(source.wheel):
        return unquote(urlsplit(source.wheel).path)
    return source.version

"""What follows a bisection of nightlies: the same question, put to `git bisect run`."""

from urllib.parse import unquote, urlsplit

from relapse.builds import web
from relapse.builds.source import Source
from relapse.execution.runner import DEFAULT_LIMIT
from relapse.reports.bisect import is_nightly
from relapse.reports.commit_step import commit_step
from relapse.workflows.bisect.hunt import Edge
from relapse.workflows.bisect.trials import Question
from relapse.workflows.rates import Rate
from relapse.workflows.scripts import Script


def commands(
    edge: Edge, typed: str, question: Question, rate: Rate | None, index: str | None
) -> str | None:
    """For the TARGET `typed`. None for releases, whose commits lie on different branches."""
    if not (is_nightly(edge.before) and is_nightly(edge.after)):
        return None
    target, options = question.target, question.options
    settings = {
        "--build": _build(edge.after.source),
        "--index": index and web.without_password(index),
        "--attempts": rate.attempts if rate else options.attempts,
        "--timeout": None if options.limit == DEFAULT_LIMIT else options.limit or 0,
        "--device": options.device,
        "--match": options.match,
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


def _build(source: Source) -> str:
    if source.wheel and not web.is_remote(source.wheel):
        return unquote(urlsplit(source.wheel).path)
    return source.version

"""Measures which releases have each finding."""

from collections.abc import Mapping, Sequence
from functools import partial

from relapse.builds.provider import BuildSpec, provide
from relapse.judge.bench import Bench
from relapse.judge.bug import Across, Bug
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.errors import CannotTell
from relapse.model.outcome import Answer, State
from relapse.workflows.hunt.leads import A_SCRIPT
from relapse.workflows.hunt.record import Finding, Folder


def measure(
    folder: Folder,
    specs: Sequence[BuildSpec],
    env: Mapping[str, str],
    options: Options,
    jobs: int,
) -> None:
    """Runs each finding on each of these builds that it has not met."""
    for spec in specs:
        name = str(spec.build)
        if not (due := [one for one in folder.findings() if not one.is_measured_on(name)]):
            continue
        options.say(f"measuring {len(due)} findings on {name}")
        try:
            with provide(spec) as build, Pool(build, env, jobs=jobs) as pool:
                for one, answer in pool.each(partial(_answer, pool, options), due):
                    folder.add(one.with_answer(name, answer))
        except CannotTell as error:
            options.say(f"{name} was left out: {error}")


def _answer(pool: Pool, options: Options, finding: Finding) -> Answer:
    outcome, wanted = Bench(pool, options).judge(A_SCRIPT, finding.script), finding.failure
    if outcome.state is not State.BUG or not outcome.failure:
        return outcome.answer
    # A wrong result was seen before the script was given its check, which moved its values.
    bug = Bug(wanted, Across.REDUCTIONS if wanted.kind == "mismatch" else Across.BUILDS)
    return Answer.PRESENT if bug.is_like_in_a_check(outcome.failure) else Answer.UNTESTABLE

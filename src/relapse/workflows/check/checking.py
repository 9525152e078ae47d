"""This module says whether a target's bug is in a build."""

from dataclasses import replace

from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.errors import CannotTell
from relapse.model.outcome import Answer, Outcome, State
from relapse.model.program import Target
from relapse.process.environment import spelled

_WEIGHT = {Answer.PRESENT: 2, Answer.UNTESTABLE: 1, Answer.ABSENT: 0}


def check(target: Target, pool: Pool, options: Options) -> Outcome:
    """Judges a target, whose bug is present if any form shows it. Declared ranges play no part."""
    ran: list[Outcome] = []
    skipped = []
    try:
        for program in target.compiled_on(options.device):
            decided = any(outcome.state is State.BUG for outcome in ran)
            if decided and not program.why_skipped(pool.machine):
                continue
            outcome = pool.judge(program, options)
            if outcome.state is State.SKIPPED:
                skipped.append(f"{program.label.partition('::')[2]} skipped: {outcome.reason}")
            else:
                ran.append(outcome)
    except CannotTell as error:  # the build does not import
        return Outcome(State.VOID, str(error))
    if not ran:
        return Outcome(State.SKIPPED, "; ".join(skipped))
    deciding = max(ran, key=lambda outcome: (_WEIGHT[outcome.answer], outcome.tries))
    kept = {n: v for n, v in target.programs[0].settings.env.items() if n not in pool.env}
    environment = [f"it ran with {spelled(kept)}, from your environment"] if kept else []
    return replace(deciding, notes=(*deciding.notes, *skipped, *environment))

"""This module finds what a user's program is made of, in one eager run."""

from relapse.judge.options import Options
from relapse.model.errors import CannotTell
from relapse.model.program import Program
from relapse.model.trace import BrokenHook, Call, Compiled, Trace, Trouble
from relapse.process import journal
from relapse.process.runner import Runner
from relapse.workflows.ranking import ingredients
from relapse.workflows.ranking.tasks import Inventory, Used


def inventory(program: Program, runner: Runner, options: Options) -> dict[str, float]:
    """Returns the ingredients of the calls that it would compile, each with its strength."""
    with runner.workspace() as space:
        file = space / "run" / "journal"

        def report_progress() -> None:
            so_far = len(Trace(journal.read(file)).all(Call))
            options.say(f"  {so_far} compiled calls so far; --calls N stops sooner")

        task = Inventory(
            entry=program.entry,
            record="",
            journal=str(file),
            settings=program.settings,
            calls=options.calls,
        )
        ending = runner.run(
            task,
            file.parent,
            limit=options.limit,
            env=program.settings.env,
            meanwhile=report_progress,
        )
        trace = Trace(journal.read(file), ending.death, ending.output)
    for hook in trace.all(BrokenHook):
        raise CannotTell(hook.reason)
    for trouble in trace.all(Trouble):
        raise CannotTell(trouble.reason)
    calls = sum(call.kind == "call" for call in trace.all(Call))
    if not calls:
        if trace.failure:
            options.say(trace.failure.traceback or trace.output[-4000:])
            raise CannotTell(
                f"{program.name} ended before its first compiled call: {trace.failure}. "
                "Make it run by itself, or name its interpreter with --python."
            )
        raise CannotTell(
            f"{program.name} called nothing that it had compiled or exported. "
            "Wrap the model in torch.compile, so that Relapse knows which part to look at."
        )
    if trace.failure:
        options.say(f"only {calls} calls were seen, since it ended early: {trace.failure}")
    found = {name: used.strength for used in trace.all(Used) for name in used.ingredients}
    for given in (compiled.options for compiled in trace.all(Compiled)):
        found |= dict.fromkeys({"export"} if given is None else ingredients.of_options(given), 1)
    return found

"""relapse triage"""

from relapse.builds.provider import provide
from relapse.cli import flags
from relapse.cli.output import print_json, progress
from relapse.execution.runner import DEFAULT_LIMIT
from relapse.reports import triage as report
from relapse.workflows.check import resolve
from relapse.workflows.options import Options
from relapse.workflows.triage import triage


def command(
    target: flags.Target,
    arguments: flags.ScriptArguments = None,
    match: flags.Match = None,
    attempts: flags.Attempts = None,
    timeout: flags.Timeout = DEFAULT_LIMIT,
    device: flags.Device = None,
    env: flags.Env = None,
    rtol: flags.Rtol = None,
    atol: flags.Atol = None,
    strides: flags.Strides = False,
    as_json: flags.Json = False,
    build: flags.Build = None,
    python: flags.Python = None,
    variant: flags.Variant = None,
    packages: flags.With = None,
    index: flags.Index = None,
) -> None:
    """Write a report's first comment: the layer, the pass, what matters, and workarounds."""
    chosen = resolve(target, arguments or ())
    settings = flags.settings(env)
    spec = flags.build_spec(build, python, variant, packages, index)
    options = Options(
        attempts=attempts,
        limit=timeout or None,
        device=device,
        match=match,
        rtol=rtol,
        atol=atol,
        strides=strides,
    )
    with provide(spec) as built:
        found = triage(chosen, built, settings, options, progress)
    if as_json:
        print_json(**report.as_json(found))
    else:
        print(report.as_markdown(found), end="")

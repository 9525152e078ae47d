"""The commands, by name."""

import typer

from relapse.cli import (
    add,
    bisect,
    builds,
    cases,
    catalogue,
    check,
    diff,
    hunt,
    listing,
    matrix,
    minimize,
    port,
    report,
    show,
    triage,
    vary,
    verify,
)

app = typer.Typer(
    help="A regression suite for torch.compile, and the tools that keep it alive.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(cases.run)
app.command("list")(listing.command)
app.command("show")(show.command)
app.command("matrix")(matrix.command)
app.command("report")(report.command)
app.command("diff")(diff.command)
app.command("check")(check.command)
app.command("bisect")(bisect.command)
app.command("verify")(verify.command)
app.command("minimize")(minimize.command)
app.command("triage")(triage.command)
app.command("vary")(vary.command)
app.command("hunt")(hunt.command)
app.command("add")(add.command)
app.command("port")(port.command)
app.command("catalogue")(catalogue.command)
app.add_typer(builds.app, name="builds")

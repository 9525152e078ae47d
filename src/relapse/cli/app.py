"""This module gives each command its name."""

import typer

from relapse.workflows.add import command as add
from relapse.workflows.bisect import command as bisect
from relapse.workflows.builds import command as builds
from relapse.workflows.catalogue import command as catalogue
from relapse.workflows.check import command as check
from relapse.workflows.diff import command as diff
from relapse.workflows.hunt import command as hunt
from relapse.workflows.listing import command as listing
from relapse.workflows.matrix import command as matrix
from relapse.workflows.minimize import command as minimize
from relapse.workflows.port import command as port
from relapse.workflows.report import command as report
from relapse.workflows.run import command as run
from relapse.workflows.shared.flags import SeparatorKeepingCommand
from relapse.workflows.show import command as show
from relapse.workflows.triage import command as triage
from relapse.workflows.vary import command as vary
from relapse.workflows.verify import command as verify
from relapse.workflows.watch import command as watch

app = typer.Typer(
    help="A regression suite for torch.compile, and the tools that keep it alive.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(run.command)
app.command("list")(listing.command)
app.command("show")(show.command)
app.command("matrix", cls=SeparatorKeepingCommand)(matrix.command)
app.command("report")(report.command)
app.command("diff")(diff.command)
app.command("check")(check.command)
app.command("watch")(watch.command)
app.command("bisect")(bisect.command)
app.command("verify", cls=SeparatorKeepingCommand)(verify.command)
app.command("minimize")(minimize.command)
app.command("triage")(triage.command)
app.command("vary", cls=SeparatorKeepingCommand)(vary.command)
app.command("hunt")(hunt.command)
app.command("add")(add.command)
app.command("port")(port.command)
app.command("catalogue")(catalogue.command)
app.add_typer(builds.app, name="builds")

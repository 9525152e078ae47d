"""The `relapse` command."""

import signal
import sys
import traceback

import typer

from relapse import __version__
from relapse.cli import (
    add,
    bisect,
    builds,
    cases,
    catalogue,
    check,
    diff,
    matrix,
    minimize,
    report,
    triage,
    verify,
)
from relapse.cli.output import error
from relapse.model.errors import RelapseError

app = typer.Typer(
    help="A regression suite for torch.compile, and the tools that keep it alive.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(cases.run)
app.command("list")(cases.list_cases)
app.command("matrix")(matrix.command)
app.command("report")(report.command)
app.command("diff")(diff.command)
app.command("check")(check.command)
app.command("bisect")(bisect.command)
app.command("verify")(verify.command)
app.command("minimize")(minimize.command)
app.command("triage")(triage.command)
app.command("add")(add.command)
app.command("catalogue")(catalogue.command)
app.add_typer(builds.app, name="builds")

_USAGE = 2  # typer's code for it, which `git bisect run` would read as "bad"


def main() -> None:
    if sys.argv[1:] == ["--version"]:
        print(f"relapse {__version__}")
        return
    if sys.argv[1:2] == ["run"]:  # every later word is pytest's, `--help` and `--` too
        cases.exec_pytest(sys.argv[2:])
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        app(prog_name="relapse")
    except SystemExit as exit:
        broken_pipe = isinstance(exit.__context__, BrokenPipeError)
        sys.exit(RelapseError.exit_code if exit.code == _USAGE or broken_pipe else exit.code)
    except RelapseError as trouble:
        error(str(trouble))
        sys.exit(trouble.exit_code)
    except OSError as trouble:
        error(str(trouble))
        sys.exit(RelapseError.exit_code)
    except Exception:
        traceback.print_exc()
        error("That is a bug in Relapse, and says nothing about torch. Please report it.")
        sys.exit(RelapseError.exit_code)

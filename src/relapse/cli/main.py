"""This is the `relapse` command: whatever goes wrong in Relapse itself, it never exits 1."""

import errno
import io
import signal
import sys
import traceback

from relapse import __version__
from relapse.model.errors import RelapseError
from relapse.workflows.shared.output import error

_USAGE = 2  # typer's code for it, which `git bisect run` would read as "bad"
_NO_ROOM = ". Free some space, or point TMPDIR and RELAPSE_CACHE at another disk."


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    if isinstance(sys.stdout, io.TextIOWrapper):  # as stderr does, with what its encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _dispatch(sys.argv[1:])
    except SystemExit as exit:
        broken_pipe = isinstance(exit.__context__, BrokenPipeError)
        sys.exit(RelapseError.exit_code if exit.code == _USAGE or broken_pipe else exit.code)
    except RelapseError as trouble:
        error(str(trouble))
        sys.exit(trouble.exit_code)
    except OSError as trouble:
        error(str(trouble) + (_NO_ROOM if trouble.errno in (errno.ENOSPC, errno.EDQUOT) else ""))
        sys.exit(RelapseError.exit_code)
    except ImportError as trouble:
        error(f"Relapse's own install is broken: {trouble}. Install it again with pip.")
        sys.exit(RelapseError.exit_code)
    except Exception:
        traceback.print_exc()
        error("That is a bug in Relapse, and says nothing about torch. Please report it.")
        sys.exit(RelapseError.exit_code)


def _dispatch(words: list[str]) -> None:
    """Runs the command. The imports are here so that `main` answers for their errors too."""
    from relapse.cli import app
    from relapse.workflows.run import command

    if words == ["--version"]:
        print(f"relapse {__version__}")
    elif words[:1] == ["run"]:  # every later word is pytest's, `--help` and `--` too
        command.exec_pytest(words[1:])
    else:
        app.app(prog_name="relapse")

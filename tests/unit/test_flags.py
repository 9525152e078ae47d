"""The shared flags reach a command through the parser alone."""

import typer

from relapse.builds import web
from relapse.workflows.shared import flags


def test_offline_holds_by_the_time_the_command_runs(monkeypatch):
    monkeypatch.setenv(web.OFFLINE, "0")
    seen, app = [], typer.Typer()

    @app.command()
    @flags.shared()
    def command(building: flags.Building):
        seen.append(web.is_offline())

    for words in ([], ["--offline"]):
        app(words, standalone_mode=False)
    assert seen == [False, True]


def test_only_the_first_separator_parts_the_targets_from_their_arguments(tmp_path):
    (script := tmp_path / "job.py").touch()
    found, app = [], typer.Typer()

    @app.command(cls=flags.SeparatorKeepingCommand)
    def command(words: flags.Words = None):
        found.extend(flags.many_targets(words, None, flags.Judging()))

    app([str(script), "--", "--size", "--", "2"], standalone_mode=False)
    assert [target.programs[0].entry.arguments for target in found] == [("--size", "--", "2")]

"""This module gathers all workers' results into the summary, the file and the exit status."""

import json
from collections import Counter, defaultdict
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import pytest

from relapse.model.errors import RelapseError
from relapse.model.machine import EMULATED_GPU, Machine
from relapse.model.program import Subject
from relapse.model.results import Result, Results, Run
from relapse.model.text import plain
from relapse.model.verdict import Verdict
from relapse.plugin.collection import WORKER_ERROR
from relapse.plugin.item import RECORD
from relapse.plugin.options import Choices
from relapse.process.environment import spelled
from relapse.storage import results as store
from relapse.storage.conversion import from_json
from relapse.storage.ledger import sole_use_of

_LOCK_SECONDS = 60  # how long another shard may take to write the same results file
_MOST_NAMED = 5  # this many of the tests that left no result are named


class Summary:
    """This has the hooks that run in the main process alone."""

    def __init__(self, config: pytest.Config, choices: Choices) -> None:
        self._config = config
        self._choices = choices
        self._date = datetime.now(timezone.utc).isoformat(timespec="seconds")
        self._subjects: dict[str, Subject] = {}
        self._results: dict[Machine, list[Result]] = defaultdict(list)
        self._edits: dict[str, None] = {}
        self._cleared: set[str] = set()
        self._errors: dict[str, None] = {}
        self._kept: list[Path] = []
        self._something_ran = False
        self._without_result: list[str] = []
        self._first_on_gpu = 0

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        records = [value for name, value in report.user_properties if name == RECORD]
        report.user_properties = [pair for pair in report.user_properties if pair[0] != RECORD]
        if records and not any(records) and report.failed:
            self._without_result.append(report.nodeid)
        if report.when != "call":
            return
        self._something_ran |= not report.skipped or hasattr(report, "wasxfail")
        for record in (json.loads(str(text)) for text in records if text):
            subject = from_json(record["subject"], Subject)
            self._subjects[subject.id] = subject
            machine = from_json(record["machine"], Machine)
            self._results[machine].append(from_json(record["result"], Result))
            self._cleared.update(record["cleared"])
            self._first_on_gpu += record["is_first_on_gpu"]
            if record["edit"]:
                self._edits[record["edit"]] = None

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str) -> None:
        """Notes the test during which one of xdist's workers died."""
        self._without_result.append(crashitem)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if error := getattr(node, "workeroutput", {}).get(WORKER_ERROR):
            self._errors[error] = None

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        results = self._all()
        if self._choices.results and (results or self._choices.shard):
            try:
                with sole_use_of(self._choices.results, wait=_LOCK_SECONDS):
                    self._kept = store.add(self._choices.results, self._stored(session))
            except RelapseError as error:
                self._errors[str(error)] = None
        if self._errors:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        elif results and not self._something_ran:
            reason = Counter(result.reason for result in results).most_common(1)[0][0]
            self._errors[
                f"Nothing ran, so this run is not green. The selection was skipped: {reason}."
            ] = None
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def _all(self) -> list[Result]:
        return sorted((r for part in self._results.values() for r in part), key=lambda r: r.id)

    def _stored(self, session: pytest.Session) -> Results:
        stopped = session.shouldstop or session.shouldfail or self._without_result
        complete = not stopped and session.exitstatus in (0, 1)
        runs = (
            Run(
                machine=machine,
                date=self._date,
                results=tuple(sorted(results, key=lambda result: result.id)),
                env=self._choices.env,
                shard=self._choices.shard,
                complete=complete,
            )
            for machine, results in self._results.items()
        )
        return Results(dict(sorted(self._subjects.items())), tuple(runs))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        def line(text: str, **style: bool) -> None:
            terminalreporter.write_line(plain(text), **style)

        results = self._all()
        if results or self._errors or self._without_result:
            terminalreporter.section("Relapse")
        for machine in self._results:
            line(str(machine))
        if self._cleared:
            line(f"cleared from the environment: {', '.join(sorted(self._cleared))}")
        given = {name: value for name, value in self._choices.env.items() if name != EMULATED_GPU}
        if given and results:
            line(f"set with --env: {spelled(given)}")

        for verdict in Verdict:
            found = [result for result in results if result.verdict is verdict]
            if not found:
                continue
            colour = "red" if verdict.red else "green" if verdict.passed else "yellow"
            line(f"{len(found):>4} {verdict.value}", bold=True, **{colour: True})
            for detail in self._details(verdict, found):
                line(f"       {detail}")
        for test in self._without_result[:_MOST_NAMED]:
            line(f"{test} left no result, so this run is incomplete.", red=True, bold=True)
        if others := self._without_result[_MOST_NAMED:]:
            line(f"Nor did {len(others)} more.", red=True, bold=True)
        if any(machine.is_emulated for machine in self._results):
            line("The GPU was emulated, so none of this was measured on a GPU.")
        if self._first_on_gpu:
            line(
                f"No GPU had run {self._first_on_gpu} of these cases on this build, so your "
                "results can settle their ranges. Store them with --relapse-json=FILE, and send "
                "that file in as docs/emulation.md describes."
            )
        for copy in self._kept:
            line(f"A file that did not hold results was in the way, and is kept as {copy}.")
        for error in self._errors:
            line(error, red=True, bold=True)

    def _details(self, verdict: Verdict, found: list[Result]) -> list[str]:
        def listed(result: Result) -> str:
            return f"{result.id}  {result.reason}".rstrip()

        if verdict is Verdict.SKIPPED:
            reasons = Counter(result.reason for result in found if not result.tries)
            lacks = [f"{count} x {reason}" for reason, count in reasons.most_common()]
            return lacks + [listed(result) for result in found if result.tries]
        if verdict is Verdict.FIXED:
            return [*map(listed, found), *(f"to record it, in {edit}" for edit in self._edits)]
        if verdict is Verdict.PASS:  # only a flaky case has something to add
            return [
                listed(result) for result in found if result.reason and result.role == "compiled"
            ]
        quiet = verdict is Verdict.KNOWN and len(found) > 20 and self._config.option.verbose <= 0
        return ["-v lists them"] if quiet else list(map(listed, found))

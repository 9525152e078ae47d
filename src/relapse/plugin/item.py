"""This module runs one variant as a pytest test."""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.case import Variant
from relapse.model.errors import RelapseError
from relapse.model.machine import Machine
from relapse.model.outcome import Outcome
from relapse.model.program import Program
from relapse.model.ranges import amended, as_source
from relapse.model.results import Result
from relapse.model.text import plain
from relapse.model.verdict import Verdict
from relapse.plugin.options import Choices
from relapse.process.environment import cleared_variables
from relapse.process.runner import DEFAULT_LIMIT
from relapse.storage.abridging import to_json
from relapse.workflows.run.testing import run_test

# The property that carries a result from a worker to the summary, which takes it off again.
# Every variant starts with an empty one, by which the summary knows that a result is due.
RECORD = "relapse"


class VariantItem(pytest.Item):
    def __init__(
        self, *, variant: Variant, choices: Choices, pool: Callable[[], Pool], **node: Any
    ) -> None:
        super().__init__(**node)
        self.variant = variant
        self._choices = choices
        self._pool = pool
        self.user_properties.append((RECORD, ""))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.variant.case.name}::{self.name}"

    def runtest(self) -> None:
        choices, case, limit = self._choices, self.variant.case, self._chosen_limit()
        options = Options(
            attempts=choices.attempts if case.declared.flaky else None,
            limit=DEFAULT_LIMIT if limit is None else limit or None,
            keep=choices.keep,
            emulate_all=choices.emulate_all,
        )
        program = replace(Program.of(self.variant), isolation=choices.isolation)
        try:
            pool = self._pool()
            result, seen = run_test(program, pool, options)
        except RelapseError as error:  # the build itself is unusable
            raise pytest.fail.Exception(plain(f"invalid: {error}"), pytrace=False) from None

        edit = ""
        if result.verdict is Verdict.FIXED:
            windows = amended(case.declared.on(self.variant.device), {pool.machine.torch: False})
            edit = f"{self._module()}, {case.form}: {as_source(windows)}"
            if self.variant.device == "cuda" and case.declared.cuda:
                edit += " (in its CudaRange, if that has one or the CPU's range differs)"
            elif len({variant.device for variant in case.variants()}) > 1:
                edit += " (if it is fixed on both devices; else split the form with .but())"
        record = {
            "subject": program.subject,
            "result": result,
            "machine": pool.machine,
            "cleared": cleared_variables(),
            "edit": edit,
            "is_first_on_gpu": self._is_first_on_gpu(result, pool.machine),
        }
        self.user_properties += [("verdict", result.verdict.value), ("tries", result.tries)]
        self.user_properties.append((RECORD, json.dumps(record, default=to_json)))
        # A known failure's output is of use only to someone who asked for logs.
        if result.verdict.red or self.config.getoption("capture") == "no":
            print(plain(seen.trace.output), end="")

        if result.verdict is Verdict.SKIPPED:
            raise pytest.skip.Exception(plain(result.reason), _use_item_location=True)
        if result.verdict is Verdict.KNOWN:
            pytest.xfail(plain(result.reason))
        if edit and choices.strict_fixed:
            pytest.fail(f"fixed, and not yet recorded. In {edit}", pytrace=False)
        if not result.verdict.passed:
            pytest.fail(self._explain(result, seen, limit), pytrace=False)

    def _is_first_on_gpu(self, result: Result, machine: Machine) -> bool:
        """Says whether this result tells of a release that no real GPU has run the case on."""
        known = self.variant.case.declared.cuda
        is_real = self.variant.device == "cuda" and result.tells_of_bug and not machine.is_emulated
        return bool(is_real and known and machine.version not in known.on_gpu)

    def _chosen_limit(self) -> float | None:
        """Returns the time limit from pytest-timeout's settings, in its order. 0 means no limit."""
        marker = self.get_closest_marker("timeout")
        marked = marker and (marker.args[0] if marker.args else marker.kwargs.get("timeout"))
        choices = [marked, self.config.getoption("timeout", None), os.environ.get("PYTEST_TIMEOUT")]
        if self.config.pluginmanager.has_plugin("timeout"):
            choices.append(self.config.getini("timeout"))
        return next((float(choice) for choice in choices if choice not in (None, "")), None)

    def _module(self) -> Path:
        here = self.config.invocation_params.dir
        return self.path.relative_to(here) if self.path.is_relative_to(here) else self.path

    def _explain(self, result: Result, seen: Outcome, limit: float | None) -> str:
        case, failure = self.variant.case, seen.failure
        parts = [f"{result.verdict.value}: {result.reason}"]
        if result.verdict is Verdict.CHANGED:
            expected = case.declared.signatures_on(self._pool().machine.version)
            parts.append(f"The case's signature is {' or '.join(map(repr, expected))}.")
        if failure:
            parts.append(failure.traceback or failure.message)
        rerun = self._choices.command_for(f"{self._module()}::{self.name}", limit)
        parts.append(f"Report: {case.link}\nRerun:  {rerun}" if case.link else f"Rerun: {rerun}")
        return plain("\n\n".join(part.strip() for part in parts if part))

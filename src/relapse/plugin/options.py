"""This module has the plugin's options."""

import argparse
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pytest

from relapse.builds import web
from relapse.builds.provider import BuildSpec
from relapse.model.errors import RelapseError
from relapse.model.machine import emulating
from relapse.model.program import Isolation
from relapse.process.environment import as_flags, parse_variables
from relapse.workflows.shared.shards import parse_shard


def add_options(parser: pytest.Parser) -> None:
    add = parser.getgroup("relapse").addoption
    add("--issue", action="append", type=int, metavar="N", help="run this report; repeatable")
    add("--strict-fixed", action="store_true", help="make a fix that is not yet recorded red")
    add("--env", action="append", metavar="NAME=VALUE", help="set a variable in each child")
    add("--emulate-gpu", action="store_true", help="compile for an H100, and run on the CPU")
    add("--emulate-all", action="store_true", help="emulate even the cases that need a real GPU")
    add("--attempts", type=int, metavar="N", help="tries for each flaky case and its controls")
    add(
        "--isolation",
        choices=("fork", "spawn"),
        default="fork",
        help="fork each test from a warm parent (the default), or start a new interpreter",
    )
    add("--keep", metavar="DIR", help="keep each failure's output and generated code here")
    add("--relapse-json", metavar="FILE", help="store the results")
    add("--shard", metavar="I/N", help="run the I-th of N parts, counting from 1")
    add("--python", metavar="PATH", help="test the torch of this interpreter")
    add("--build", help="test this release, nightly, nightly:DATE or wheel file")
    add("--flavour", help="the flavour of --build: cpu, cu132, ...")
    add("--with", action="append", dest="packages", metavar="PACKAGE", help="install this too")
    add("--index", metavar="URL", help="take --build from this mirror of PyTorch's index")
    add("--offline", action="store_true", help="contact no index")
    add("--installed-cases", help=argparse.SUPPRESS)  # `relapse run` sets it


@dataclass(frozen=True, kw_only=True)
class Choices:
    issues: frozenset[int]
    strict_fixed: bool
    env: Mapping[str, str]
    emulate_all: bool
    attempts: int | None
    isolation: Isolation
    keep: Path | None
    results: Path | None
    shard: tuple[int, int] | None
    build: BuildSpec
    installed_cases: str | None

    def command_for(self, test: str, limit: float | None) -> str:
        """Returns the command that reruns one test alone, as it was run here."""
        flags = [
            ("--attempts", self.attempts),
            ("--isolation", self.isolation == "spawn" and "spawn"),
            ("--timeout", limit and f"{limit:g}"),
        ]
        program = ["relapse", "run"] if self.installed_cases else ["pytest"]
        program += ["--offline"] if web.is_offline() else []
        given = [*as_flags(self.env), *(["--emulate-all"] if self.emulate_all else [])]
        given += [f"{flag}={value}" for flag, value in flags if value]
        return shlex.join([*program, test, *given, *self.build.as_flags()])


def read(config: pytest.Config) -> Choices:
    option = config.option

    def path(text: str | None) -> Path | None:
        return config.invocation_params.dir / text if text else None

    if option.attempts is not None and option.attempts < 1:
        raise RelapseError(f"--attempts is at least 1, not {option.attempts}.")
    stepwise = ("stepwise", "stepwise_skip", "stepwise_reset")
    if option.shard and any(config.getoption(name, False) for name in stepwise):
        raise RelapseError(
            "--sw cannot be used with --shard, since the tests that it skips would move others "
            "to another shard. Use --lf, or leave out --shard."
        )
    if option.offline:
        web.go_offline()
    results = path(option.relapse_json)
    if results and results.is_dir():
        raise RelapseError(f"--relapse-json takes a file, and {results} is a folder.")
    return Choices(
        issues=frozenset(option.issue or ()),
        strict_fixed=option.strict_fixed,
        env=emulating(parse_variables(option.env or ()), option.emulate_gpu or option.emulate_all),
        emulate_all=option.emulate_all,
        attempts=option.attempts,
        isolation=option.isolation,
        keep=path(option.keep),
        results=results,
        shard=parse_shard(option.shard) if option.shard else None,
        build=BuildSpec(
            build=option.build,
            python=option.python,
            flavour=option.flavour,
            packages=tuple(option.packages or ()),
            index=option.index,
        ),
        installed_cases=option.installed_cases,
    )

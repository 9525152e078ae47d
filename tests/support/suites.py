"""Small private suites, and real pytest runs over them."""

import os
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from relapse.storage import results as store

SOURCE = Path(__file__).parents[2] / "src"
IMPORT_PATH = os.pathsep.join(filter(None, (str(SOURCE), os.environ.get("PYTHONPATH"))))

REPRO = '''\
"""A made-up bug.

https://example.org/issues/{number}
"""
import ctypes, os, signal, subprocess, sys, time
from pathlib import Path

import torch


def run(compile, device="cpu", *, faulty=True):
    result = compile(lambda x: x + 1, backend="eager")(torch.zeros(2, device=device))
    compiled = compile.__self__.compiler is not None
    if {when}:
{body}
    return result
'''

MODULE = """\
import pytest
from relapse import *
{preamble}
test_it = regression(issue={number}, layer="dynamo", **{{
    "fails": Raises("KeyError", "the bug"), "broken": Releases(), "controls": {{}}, **dict({fields})
}})
"""

BUG = 'raise KeyError("the bug")'
OTHER_BUG = 'raise ValueError("something else")'


class Suite:
    """Its repros cheat: they look at which `compile` they were given, and fail on demand."""

    def __init__(self, root):
        self.root = root
        self.temporary = root / "tmp"
        self.temporary.mkdir(parents=True)
        self._count = 0
        (root / "conftest.py").write_text('pytest_plugins = ["relapse.plugin"]\n')
        (root / "pytest.ini").write_text("[pytest]\naddopts = --strict-markers\n")

    def add(
        self, name, body="pass", fields="", *, when="compiled and faulty", preamble="", source=""
    ):
        self._count += 1
        number = 1000 + self._count
        repro = self.root / "repros" / "made_up" / f"{name}_{number}.py"
        module = self.root / "tests" / "regressions" / "made_up" / f"test_{repro.name}"
        for file in (repro, module):
            file.parent.mkdir(parents=True, exist_ok=True)
        body = textwrap.indent(textwrap.dedent(body), " " * 8)
        repro.write_text(source or REPRO.format(number=number, when=when, body=body))
        module.write_text(MODULE.format(number=number, fields=fields, preamble=preamble))
        return number

    def start(self, *arguments, env=None, **popen):
        return subprocess.Popen(
            [sys.executable, "-m", "pytest", "--relapse-json=results.json", *arguments],
            cwd=self.root,
            env={
                **os.environ,
                "PYTHONPATH": IMPORT_PATH,
                "TMPDIR": str(self.temporary),
                **(env or {}),
            },
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **popen,
        )

    def run(self, *arguments, env=None, **popen):
        stored = self.root / "results.json"
        stored.unlink(missing_ok=True)
        process = self.start(*arguments, env=env, **popen)
        output, _ = process.communicate(timeout=1200)
        runs = store.read(stored).runs if stored.exists() else ()
        return Outcome(process.returncode, output, runs)

    def processes(self):
        """Every live process that a run of this suite started."""
        everyone = psutil.process_iter(["environ"])
        inside = str(self.temporary)
        return [
            p for p in everyone if (p.info["environ"] or {}).get("TMPDIR", "").startswith(inside)
        ]

    def leftovers(self):
        return self.processes() + list(self.temporary.glob("[!p]*"))  # pytest-of-* is xdist's


@dataclass
class Outcome:
    status: int
    output: str
    runs: tuple

    @property
    def results(self):
        return [result for run in self.runs for result in run.results]

    def result(self, name, variant="cpu-compiled"):
        named = [r for r in self.results if r.subject.split("/")[1].rsplit("_", 2)[0] == name]
        (found,) = [result for result in named if result.variant == variant] or [self.output]
        return found

    def verdict(self, name, variant="cpu-compiled"):
        return self.result(name, variant).verdict.value


def wait_for(condition, seconds=240):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.05)

"""The script that the page and `show` give for each form, run as a user would run it."""

import os
import re
import signal
import subprocess
import sys

import pytest

from relapse.model.signatures import Hang, Raises, Signal
from relapse.model.versions import Status
from relapse.workflows import suite
from relapse.workflows.show.sheet import sheet_of

# The repro's own ending runs another form than these.
REWRITTEN = [
    "view_of_aliased_input_misplaced_198095::test_flattened",
    "set_in_custom_op_becomes_copy_139257::test_other_shape",
    "resized_alias_resizes_base_191449::test_detached",
    "backward_context_already_entered_185372::test_two_functions",
    "backward_context_already_entered_185372::test_graph_break",
    "complex_output_key_error_185396::test_max_autotune",
    "shifted_rows_overwritten_197829::test_race",
]
EVERY = [
    pytest.param(module.stem.removeprefix("test_"), marks=pytest.mark.long)
    for module in suite.modules(suite.bundled_root())
]


def shows(signature, done):
    if isinstance(signature, Signal):
        return done.returncode == -signal.Signals[signature.name]
    if isinstance(signature, Raises):
        said = done.stderr.partition(signature.type)[2].partition(": ")[2]
        starts = [said, *(rest.rstrip() for rest in done.stderr.split(f"{signature.type}: ")[1:])]
        matches = any(re.search(signature.pattern, one, re.DOTALL | re.M) for one in starts)
        return signature.type in done.stderr and matches
    return ("Timeout" if isinstance(signature, Hang) else "AssertionError") in done.stderr


@pytest.mark.parametrize("name", [*REWRITTEN, *EVERY])
def test_a_forms_script_fails_where_and_as_its_page_says(name, pool, tmp_path):
    machine, cases = pool.machine, suite.find(name, suite.bundled_root())
    variants = (v for case in cases for v in case.variants() if v.role == "compiled")
    runnable = [
        (variant.case, variant.device, status)
        for variant in variants
        if not variant.why_skipped(machine)
        and (status := variant.case.declared.status(machine, variant.device)) is not Status.UNKNOWN
    ]
    if not runnable:
        pytest.skip("this machine cannot show it")
    for case, device, status in runnable:
        (folder := tmp_path / f"{case.form}-{device}").mkdir()
        script = sheet_of(case, name, suite.load_module(case.module)).scripts[device]
        (folder / "repro.py").write_text(script, encoding="utf-8")
        caches = dict.fromkeys(("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR"), str(folder))
        done = subprocess.run(
            [sys.executable, "repro.py"],
            cwd=folder,
            env={**os.environ, **caches, "TORCHINDUCTOR_COMPILE_THREADS": "1"},
            capture_output=True,
            text=True,
        )
        signatures = case.declared.signatures_on(machine.version)
        fails = done.returncode != 0 and any(shows(one, done) for one in signatures)
        assert fails if status is Status.BROKEN else done.returncode == 0, (case.id, done.stderr)

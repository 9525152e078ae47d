import shutil
from dataclasses import dataclass, fields, replace
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest

from relapse.judge.options import Options
from relapse.model import settings
from relapse.model.claims import Claim
from relapse.model.entries import Entry
from relapse.model.failure import Failure, Frame, Operator
from relapse.model.machine import Build
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program, Subject
from relapse.model.results import Results
from relapse.model.signatures import Signature
from relapse.storage import results as store
from relapse.storage.digests import digest_of
from relapse.storage.rejudging import judged_again
from relapse.storage.spelling import WORDS, spelled
from relapse.workflows import suite
from relapse.workflows.run.testing import run_test
from support.stored import result, run, stored

SUITE = Path(__file__).parents[1] / "stored" / "suite"


@pytest.fixture
def digest_after(tmp_path):
    def digest_after(old="", new=""):
        root = Path(shutil.copytree(SUITE, tmp_path / "suite", dirs_exist_ok=True))
        for file in root.glob("*/**/*.py"):
            file.write_text(file.read_text().replace(old or "\0", new))
        (case,) = suite.load(root)
        return digest_of(Program.of(next(v for v in case.variants() if v.role == "compiled")))

    return digest_after


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("import torch\n", "import torch  # the one import\n\n", False),
        ("adds one to", "raises", False),
        ("assert_close", "assert_allclose", False),
        ("Releases()", 'Releases(fixed_in="2.9.0")', False),
        ('{"slip": 0}', '{"slip": 0.0}', False),
        ("ones(3)", "ones(4)", True),
        ("ones(3)", "ones(3.0)", True),
        ("issue=7,", "issue=7, rtol=0.1,", True),
        ("issue=7,", 'issue=7, arguments={"slip": 2},', True),
    ],
)
def test_a_digest_follows_what_a_test_means(digest_after, old, new, stale):
    assert (digest_after() != digest_after(old, new)) is stale


def test_a_change_to_the_default_tolerances_makes_results_stale(digest_after, monkeypatch):
    before = digest_after()
    monkeypatch.setitem(settings.TOLERANCES, "float32", (1e-3, 1e-6))
    assert digest_after() != before


def test_a_case_s_result_names_the_faulty_line_without_the_suite_s_folder():
    (case,) = suite.load(SUITE)
    program = Program.of(next(v for v in case.variants() if v.role == "compiled"))
    operator = Operator(name="add", frame=Frame(str(case.repro), 9, "run"))
    outcome = Outcome(State.FAILS, "", Failure("mismatch", "value", operator=operator))
    pool = SimpleNamespace(machine=run("2.13.0").machine, build=Build(), judge=lambda *_: outcome)
    kept, seen = run_test(program, pool, Options())
    assert kept.failure.operator.frame == (case.repro.name, 9, "run")
    assert seen.failure.operator == operator


def test_adding_a_case_to_a_folder_of_results_touches_no_other_file(tmp_path):
    (tmp_path / "current.d").mkdir()
    path, first = tmp_path / "current.json", run("2.13.0", result("a_1"), result("b_2", "known"))
    store.write(path, stored(first))
    before = {file: file.read_text() for file in tmp_path.rglob("*.json")}
    later = replace(first, date="2026-02-02", results=(*first.results, result("c_3")))
    store.write(path, stored(later))
    after = {file: file.read_text() for file in tmp_path.rglob("*.json")}
    assert before.items() < after.items() and (len(before), len(after)) == (2, 3)
    assert store.read(path) == stored(later)


def test_a_finding_keeps_its_results_when_it_gets_its_number(tmp_path):
    root = Path(shutil.copytree(SUITE, tmp_path / "suite"))
    (numbered,) = suite.load(root)
    finding = replace(
        numbered,
        declared=numbered.declared.but(issue=None, found_from=6),
        repro=numbered.repro.with_name("total_is_off_by_one.py"),
    )
    before = store.read(root / store.CURRENT)
    (old,) = before.runs
    results = tuple(replace(one, subject=finding.id) for one in old.results)
    unfiled = Results({finding.id: Subject.of(finding)}, (replace(old, results=results),))
    assert judged_again(unfiled, [numbered]) == judged_again(before, [numbered])
    assert judged_again(unfiled, [numbered]).runs


def test_renaming_a_class_or_a_field_leaves_its_spelling(monkeypatch):
    @dataclass
    class Closeness:
        absolute: float | None = None
        relative: float | None = None

    monkeypatch.setitem(WORDS, Closeness, ("Comparison", {"relative": "rtol", "absolute": "atol"}))
    before = spelled(settings.Comparison(rtol=1, atol=2))
    assert spelled(Closeness(relative=1, absolute=2)) == before == "Comparison(rtol=1, atol=2)"


def test_all_that_goes_into_a_digest_has_a_word_of_its_own():
    assert {*get_args(Claim), *get_args(Signature), *Entry.__subclasses__()} <= WORDS.keys()
    for kind, (_, words) in WORDS.items():
        assert words.keys() == {field.name for field in fields(kind) if field.repr}, kind

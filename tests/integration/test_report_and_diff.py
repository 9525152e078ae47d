import json

import pytest

from relapse.model.failure import Failure
from relapse.storage import results as store
from support.stored import CRASH, WRONG, result, run, stored

FULL_DISK = Failure("exception", "OSError", "No space left on device")


@pytest.fixture
def save(tmp_path):
    def write(name, *runs):
        store.write(tmp_path / name, stored(*runs))
        return name

    return write


def test_diff_sorts_tests_by_what_they_did_whatever_is_declared(relapse, save):
    before = [result("lost_1"), result("won_2", "known"), result("other_3", "known")]
    after = [result("lost_1", "known"), result("won_2"), result("other_3", "known", WRONG)]
    same = [result("same_4", "known"), result("fine_5")]
    save("all.json", run("2.12.1", *before, *same), run("2.13.0+cpu", *after, *same))
    done = relapse("diff", "all.json:2.12.1", "all.json:2.13.0", "--json")
    found = json.loads(done.stdout)
    names = {
        shift: [change["test"].split("/")[1].split("_")[0] for change in found[shift]]
        for shift in ("lost", "gained", "changed", "failing")
    }
    assert done.returncode == 1
    assert names == {"lost": ["lost"], "gained": ["won"], "changed": ["other"], "failing": ["same"]}
    assert "--releases=2.12.1..2.13.0" in found["lost"][0]["bisect"]


def test_the_totals_count_what_is_no_longer_tested(relapse, save):
    before = save("a.json", run("2.12.1", result("a_1"), result("b_2")))
    after = save("b.json", run("2.13.0", result("a_1")))
    assert "1 passing, 1 no longer tested." in relapse("diff", before, after).stdout


def test_diff_names_each_machine_of_a_build_and_where_they_disagree(relapse, save):
    before = save("a.json", run("2.12.1", result("a_1"), result("b_2")))
    other = run("2.13.0", result("a_1"), result("b_2"), cpu="AVX512", date="2026-02-02")
    after = save("b.json", run("2.13.0", result("a_1", "known")), other)
    shown = relapse("diff", before, after).stdout
    assert "CPU AVX2 and AVX512" in shown and "counts, on: made_up/a_1" in shown


def test_a_loss_between_nightlies_comes_with_its_bisect_command(relapse, save):
    before = save("a.json", run("2.13.0.dev20260425+cu130", result("a_1")))
    after = save("b.json", run("2.14.0.dev20260427+cu130", result("a_1", "changed")))
    assert (
        "`relapse bisect a_1::test_it --nightlies=2026-04-25..2026-04-27 --flavour=cu130 "
        "--device=cpu --match=KeyError`"
    ) in relapse("diff", before, after, "--format=markdown").stdout


@pytest.mark.parametrize(
    ("test", "fields", "status"),
    [
        (result("a_1", "fixed"), {}, 0),
        (result("a_1", "skipped"), {}, 0),
        (result("a_1", "invalid", CRASH), {}, 1),
        (result("a_1", "invalid", FULL_DISK), {}, 125),
        (result("a_1"), {"shard": (1, 2)}, 125),
    ],
)
def test_diff_takes_no_trouble_of_the_run_for_a_loss_or_for_safety(
    relapse, save, test, fields, status
):
    before = save("a.json", run("2.12.1", result("a_1"), result("b_2")))
    after = save("b.json", run("2.13.0", test, result("b_2"), **fields))
    assert relapse("diff", before, after).returncode == status


def test_diff_asks_which_build_of_several_is_meant(relapse, save):
    both = save("all.json", run("2.12.1", result("a_1")), run("2.13.0", result("a_1")))
    done = relapse("diff", both, both)
    assert done.returncode == 128 and "as in all.json:2.13.0" in done.stderr


def test_report_merges_shards_and_names_the_missing_one(relapse, save):
    parts = [save(f"é {n}.json", run("2.13.0", result(f"a_{n}"), shard=(n, 3))) for n in (1, 3)]
    shown = relapse("report", *parts).stdout
    assert "a_1" in shown and "a_3" in shown and "Shard 2/3" in shown


def test_report_and_diff_do_not_import_torch(relapse, save, tmp_path):
    name = save("a.json", run("2.13.0", result("a_1", "known")))
    for command in (("report", name, "-o", "page.html"), ("diff", name, name)):
        done = relapse(*command, env={"PYTHONPROFILEIMPORTTIME": "1"})
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert done.returncode == 0 and "typer" in imported and "torch" not in imported
    assert (tmp_path / "page.html").read_text().startswith("<!doctype html>")


def test_report_does_not_write_over_its_input(relapse, save, tmp_path):
    name = save("a.json", run("2.13.0", result("a_1")))
    assert relapse("report", name, "--format=html", "-o", name).returncode == 128
    assert store.read(tmp_path / name).runs

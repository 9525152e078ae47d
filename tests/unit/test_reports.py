import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from relapse import Control, Flaky, Hardware, Impact, Mismatch, Needs, Raises, Releases, regression
from relapse.model.case import Case
from relapse.model.errors import RelapseError
from relapse.model.failure import Failure
from relapse.model.machine import Gpu
from relapse.model.program import Program
from relapse.model.ranges import disagreements
from relapse.storage import merging
from relapse.storage import results as store
from relapse.storage.abridging import to_json
from relapse.storage.conversion import from_json
from relapse.storage.digests import digest_of
from relapse.storage.rejudging import judged_again
from relapse.workflows.catalogue import report
from relapse.workflows.matrix import markdown, terminal
from relapse.workflows.matrix.grid import grid_of
from relapse.workflows.report import html
from relapse.workflows.shared import markup
from support.stored import WRONG, result, run, stored

MARKUP = '</script><img src=x onerror="alert(1)"> [bold red]x[/] `a | b` @someone'
H100 = Gpu("H100", "9.0", 132, 80)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def hostile():
    failure = Failure("exception", "KeyError", f"{MARKUP}\nsecond line")
    one = run("2.13.0", result("a_1", "changed", failure))
    return stored(one, title=MARKUP.replace("`", ""), link="javascript:alert(1)")


def test_markup_in_a_message_cannot_end_the_pages_data():
    page = Page(html.page(hostile(), [MARKUP]))
    tags = [tag for tag, _ in page.tags]
    assert "img" not in tags and tags.count("script") == 2
    data = json.loads(next(text for text in page.texts if text.startswith('{"cases"')))
    assert data["outcomes"][0][3] == f"{MARKUP}\nsecond line"


def test_the_page_needs_no_other_file():
    source = html.page(stored(run("2.13.0", result("a_1", "known"))), [])
    assert not [tag for tag, own in Page(source).tags if "src" in own or tag == "link"]
    assert "url(" not in source


def test_the_page_grows_in_step_with_the_cases():
    def size(count):
        results = [result(f"case_{n:04}", "known", reason=f"bug {n:04}") for n in range(count)]
        return len(html.page(stored(run("2.12.1", *results), run("2.13.0", *results)), []))

    assert size(1000) - size(1) < 10.5 * (size(100) - size(1))


def test_markup_in_a_message_is_text_in_the_terminal_and_in_markdown():
    assert MARKUP in terminal.page(grid_of(hostile()))
    written = markdown.page(grid_of(hostile()), [])
    assert f"`` KeyError: {MARKUP} ``" in written
    assert "javascript" not in written


def test_a_bar_in_a_cell_does_not_end_it():
    row = markup.table(["a", "b"], [[markup.code("x | y"), markup.text("p | q")]])[-1]
    assert len(re.findall(r"(?<!\\)\|", row)) == 3


def test_markdown_stays_within_a_job_summary_and_keeps_what_is_red():
    known = [result(f"{'long' * 100}_{n}", "known") for n in range(3000)]
    written = markdown.page(grid_of(stored(run("2.13.0", *known, result("z_1", "regressed")))), [])
    assert len(written.encode()) < 2**20
    assert "**regressed** `z_1[cpu-compiled]`" in written
    assert written.endswith("to stay within 1 MiB.**\n")


def test_a_failed_control_speaks_for_its_cell_and_one_that_passed_does_not():
    tests = [
        result("voided_1", "known"),
        result("voided_1", "invalid", variant="cpu-control-2d"),
        result("unknown_2", variant="cpu-control-2d"),
    ]
    (row,) = grid_of(stored(run("2.13.0", *tests))).rows
    assert (row.name, row.cells[0].verdict.value) == ("voided_1", "invalid")


@pytest.mark.parametrize("other", [result("a_1"), result("a_1", "known", WRONG)])
def test_two_machines_that_disagree_get_a_column_each(other):
    runs = [run("2.13.0", result("a_1", "known")), run("2.13.0", other, cpu="AVX512")]
    labels = [column.label for column in grid_of(merging.merged([stored(*runs)])).columns]
    assert labels == ["2.13.0 cpu AVX2", "2.13.0 cpu AVX512"]


def test_two_machines_that_agree_share_a_column_which_names_both():
    old = run("2.13.0", result("a_1", "known"), result("b_2"), cpu="AVX512")
    new = run("2.13.0", result("a_1", "skipped"), result("b_2"), result("c_3"), date="2026-02-02")
    (column,) = grid_of(stored(old, new)).columns
    assert (column.label, column.ran, column.failing) == ("2.13.0 cpu", 3, 1)
    assert "CPU AVX2 and AVX512" in str(column.run.machine)


@pytest.mark.parametrize(("device", "count"), [("cpu", 1), ("cuda", 2)])
def test_two_flavours_of_one_commit_share_a_column_on_a_cpu_alone(device, count):
    test = result("a_1", variant=f"{device}-compiled")
    runs = (run(f"2.13.0+{flavour}", test) for flavour in ("cu126", "cu130"))
    runs = (replace(one, machine=replace(one.machine, commit="abc")) for one in runs)
    assert len(grid_of(stored(*runs)).columns) == count


def test_a_run_with_other_variables_keeps_its_own_column():
    runs = [run("2.13.0", result("a_1")), run("2.13.0", result("b_2"), env={"A": "1"})]
    assert [c.label for c in grid_of(stored(*runs)).columns] == ["2.13.0 cpu", "2.13.0 cpu A=1"]


def shard(index, **fields):
    return stored(run("2.13.0", result(f"case_{index}"), shard=(index, 3), **fields))


def test_runs_of_one_build_are_stored_in_one_order():
    parts = [stored(run("2.13.0", result("a_1"), cpu=cpu)) for cpu in ("AVX2", "AVX512")]
    assert store.dumps(merging.merged(parts)) == store.dumps(merging.merged(parts[::-1]))


def test_shards_merge_into_one_complete_run():
    parts = [shard(3), shard(1), shard(2)]
    (whole,) = merging.merged(parts).runs
    assert (len(whole.results), whole.complete, merging.gaps(parts)) == (3, True, [])


def test_missing_and_interrupted_shards_are_named_and_the_merge_remembers():
    parts = [shard(1), shard(3, complete=False)]
    assert merging.gaps(parts) == [
        "Shard 2/3 of the run on torch 2.13.0 is missing.",
        "Shard 3/3 of the run on torch 2.13.0 is incomplete: it was interrupted.",
    ]
    assert "is incomplete" in merging.gaps([merging.merged(parts)])[0]


def test_shards_that_landed_on_different_cpus_are_not_missing():
    assert merging.gaps([shard(1), shard(2, cpu="AVX512"), shard(3)]) == []


def test_a_long_message_is_the_same_however_often_it_is_stored():
    failure = Failure("exception", "CppCompileError", "a\n" * 900 + "error: no\n" + "b\n" * 900)
    once = to_json(failure)
    assert to_json(from_json(once, Failure)) == once
    assert from_json(once, Failure).headline == "error: no"


@pytest.fixture
def case(tmp_path):
    def make(name="a_1", **fields):
        stated = {"fails": Raises("KeyError"), "broken": Releases(), "controls": {}, **fields}
        (tmp_path / f"{name}.py").touch()
        return Case(
            declared=regression(issue=int(name[-1]), layer="dynamo", **stated),
            form="test_it",
            module=tmp_path / f"test_{name}.py",
            repro=tmp_path / f"{name}.py",
            area="made_up",
            title="It breaks <here>.",
            link="https://example.org/1",
        )

    return make


@pytest.mark.parametrize(
    ("fields", "objection"),
    [
        ({"broken": Releases(fixed_in="2.12.0")}, "is regressed on 2.12.1"),
        ({"broken": Releases()}, "is fixed on 2.13.0"),
        ({"fails": Raises("KeyError", "other words")}, "is changed on 2.12.1"),
        ({"name": "b_2"}, "b_2::test_it has no result"),
    ],
)
def test_the_catalogue_objects_to_a_declaration_that_the_results_deny(case, fields, objection):
    ran = digest_of(Program.of(list(case().variants())[1]))
    results = stored(
        run("2.12.1", result("a_1", "known", digest=ran)), run("2.13.0", result("a_1", digest=ran))
    )
    right = {"broken": Releases(fixed_in="2.13.0")}

    def objections(cases):
        return report.objections(cases, judged_again(results, cases))

    assert objections([case(**right)]) == []
    (only,) = objections([case(**right | fields)])
    assert objection in only


def test_the_catalogue_tells_the_measured_from_the_inferred_and_the_silent_from_the_loud(case):
    cases = [
        case(
            fails=Mismatch(),
            devices=("cpu", "cuda"),
            broken=Releases(since="2.12.1", fixed_in="2.14.0"),
            controls={"other": Control({"x": 1}, workaround="Use `x`.")},
            fix=9,
            needs=Needs(python=">=3.12"),
            impact=(Impact("model", "Net <2>", "https://example.org/2"),),
            disputed="Upstream calls it undefined.",
            flaky=Flaky(hits=3, tries=10, on="an H100"),
            hardware=Hardware("it goes by vector width", cpu="AVX2"),
        ),
        case("guard_2", broken=()),
    ]
    results = judged_again(stored(run("2.12.1", result("a_1", "known", WRONG))), cases)
    _, silent, guards, _ = report.page(cases, results).split("\n## ")
    assert silent.startswith("Wrong results with no error") and "guard_2.py" in guards
    for words in (
        r"It breaks \<here\>.",
        "from 2.12.1, fixed in 2.14.0 (*inferred*)",
        "<sub>CPU: 2.12.1</sub><br><sub>CUDA: *inferred*</sub>",
        "*Fix:* [9](https://github.com/pytorch/pytorch/pull/9)",
        "*Needs* Python `>=3.12`.",
        "Use `x`.",
        r"**High impact:** [It shows in Net \<2\>.](https://example.org/2)",
        "**Disputed:** Upstream",
        "3 hits in 10 tries on an H100",
        "vector width",
    ):
        assert words in silent


def test_the_catalogue_counts_each_bug_once_and_no_guard(case):
    fixed = Releases(since="2.9.1", fixed_in="2.11.0")
    cases = [
        case("a_1", broken=fixed, fix=9),
        replace(case("a_1", broken=fixed, fix=9), form="test_other"),
        case("b_2", broken=fixed),
        case("joins_both_3", same_bug_as=(1, 2)),
        case("apart_4", impact=Impact("project", "vLLM", "https://example.org/4")),
        case("guard_5", broken=()),
    ]
    counts = re.findall(r"^\| (.*) \| (\d+) \|$", report.page(cases, stored()), re.MULTILINE)
    assert [count for _, count in counts] == ["2", "0", "1", "2", "2", "1"], counts


@pytest.mark.parametrize(
    ("make", "advice"),
    [
        (lambda: Impact("label", "high priority", "https://example.org"), "kind is one of"),
        (lambda: Impact("release", 2.9, "https://example.org"), "names its release"),
        (lambda: Impact("model", "Llama", "javascript:alert(1)"), "address of the page"),
        (lambda: "It broke vLLM.", "takes Impact"),
    ],
)
def test_an_impact_needs_a_kind_a_name_and_a_link(case, make, advice):
    with pytest.raises(RelapseError, match=advice):
        case(impact=make())


def test_devices_that_disagree_get_a_range_each(case):
    cases = [case(devices=("cpu", "cuda"))]
    both = run("2.11.0", result("a_1", "known"), result("a_1", variant="cuda-compiled"), gpu=H100)
    (found,) = disagreements(cases, judged_again(stored(both), cases))
    assert found.edits == {"cpu": "broken=Releases()", "cuda": 'broken=Releases(fixed_in="2.11.0")'}

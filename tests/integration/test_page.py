"""The HTML page, in a real browser."""

import functools
import itertools
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from relapse.model.costs.counts import Counts
from relapse.model.costs.limits import Cost, Limit
from relapse.model.costs.measurements import Measurement
from relapse.model.costs.samples import CostSample
from relapse.model.failure import Failure
from relapse.model.machine import Gpu
from relapse.model.results import gathered
from relapse.storage import results as store
from relapse.storage.transitions import Shift
from relapse.workflows import suite
from relapse.workflows.diff import comparing
from relapse.workflows.listing import search
from relapse.workflows.report import html
from support.answers import ANSWERS, CLOSING, MATMUL, WEAKREF, WRAPPED, assert_answers
from support.stored import CRASH, WRONG, result, run, stored
from support.suites import IMPORT_PATH

playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
axe = pytest.importorskip("axe_playwright_python.sync_playwright", reason="needs axe")
expect = playwright.expect

CURRENT = suite.bundled_root() / store.CURRENT
H100, EMULATED = (Gpu(name, "9.0", 132, 80) for name in ("H100", "H100 (emulated)"))
QUIET = "gpu quic background-networking component-update sync"


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (path := next(found, None)):
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET.split())]
        yield driver.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page's source at an address. No test may end with an error in the page's script."""
    context, errors = browser.new_context(offline=True), []
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page = context.new_page()
    page.on("pageerror", lambda error: errors.append(error.stack))

    def open_page(source, address=""):
        file = tmp_path / f"{abs(hash(source))}.html"
        file.write_text(source, encoding="utf-8")
        page.goto(f"{file.as_uri()}#{address}")
        return page

    yield open_page
    context.close()
    assert errors == []


@pytest.fixture(scope="module")
def everything():
    return store.read(CURRENT)


@pytest.fixture(scope="module")
def whole(everything):
    return html.page(everything, [])


@pytest.fixture(scope="module")
def few(everything):
    """A loss, a gain, cases with several forms and one for CUDA alone, on every stored build."""
    numbers = ("197893", "181512", "198095", "170398", "185372")

    def wanted(results):
        return tuple(r for r in results if r.subject.partition("::")[0].endswith(numbers))

    runs = (replace(one, results=wanted(one.results)) for one in everything.runs)
    return html.page(gathered(everything.subjects, runs), [])


def listed(page):
    return page.eval_on_selector_all("[data-case]", "rows => rows.map(row => row.dataset.case)")


def choose(page, device):
    page.locator(f"[name=device][value={device}]:visible").check()


def copied(page, label):
    page.get_by_label(f"Copy {label}").first.click()
    return page.evaluate("navigator.clipboard.readText()")


def on_gpu(torch, *results, gpu=H100):
    cuda = (replace(one, variant="cuda-compiled", device="cuda") for one in results)
    return run(torch, *cuda, gpu=gpu)


@pytest.fixture(scope="module")
def mixed():
    """Only the older release ran on a GPU, where it failed. Emulation passes the newer."""
    silent = result("gpu_3", "known", WRONG)
    return stored(
        run("2.12.1", result("a_1"), result("b_2", "known"), result("c_4")),
        run("2.13.0", result("a_1", "known", WRONG), result("b_2")),
        on_gpu("2.12.1", silent, result("b_2", "known")),
        on_gpu("2.12.1", silent, result("b_2"), gpu=EMULATED),
        on_gpu("2.13.0", result("gpu_3"), result("b_2", "known"), gpu=EMULATED),
    )


# The shift, the test and the bisect command of each entry: as it is drawn, and before that.
DRAWN = """([device, from, to]) => {
    const open = Object.keys(LISTS).join();
    history.replaceState(null, "", `#${new URLSearchParams({ device, from, to, open })}`);
    dispatchEvent(new Event("hashchange"));
    return JSON.stringify([...document.querySelectorAll("[data-test]")].map((test) => [
        test.dataset.shift, test.dataset.test, test.querySelector("pre")?.textContent ?? "",
    ]));
}"""
COMPARED = """([device, ...pair]) => {
    const places = pair.map((name) => releases.findIndex((one) => one.name === name));
    const found = compare(deviceOf(device), ...places);
    return JSON.stringify(Object.keys(LISTS).flatMap((list) => found[list].map(
        ({ one, shift, variant, command }) => [shift, `${one.id}[${variant}]`, command || ""]
    )));
}"""


def assert_equals_diff(page, script, file, versions, devices=("cpu",)):
    suffix = "+emulated" if devices == ("emulated",) else ""
    for before, after in itertools.permutations(versions, 2):
        found = comparing.compare(f"{file}:{before}{suffix}", f"{file}:{after}{suffix}")
        wanted = [("unmeasured", test, "") for test in found.unmeasured] + [
            (change.shift.value, change.latest.id, found.bisect_command(change))
            for change in found.changes
            if change.shift is not Shift.PASSING
            and (change.matters or change.shift is not Shift.UNTESTED)
        ]
        wanted = [one for one in wanted if not suffix or "[cuda-" in one[1]]
        # The page also knows the installed cases, and so the tests that no build has run.
        known = found.before.every_test | {change.latest.id for change in found.changes}
        shown = (
            tuple(one)
            for device in devices
            for one in json.loads(page.evaluate(script, [device, before, after]))
        )
        listed = sorted(
            one for one in shown if one[0] not in ("fresh", "passing") and one[1] in known
        )
        assert listed == sorted(wanted), (before, after)


def test_the_comparison_of_each_pair_of_stored_releases_equals_diff(
    visit, whole, everything, monkeypatch
):
    monkeypatch.setattr(store, "read", lambda _: everything)
    monkeypatch.setattr(comparing, "_side", functools.cache(comparing._side))
    versions = {str(one.machine.version) for one in everything.runs}
    emulated = {str(one.machine.version) for one in everything.runs if one.machine.is_emulated}
    assert len(versions) > 8 and len(emulated) > 2
    page = visit(whole)
    assert_equals_diff(page, COMPARED, CURRENT, versions, ("cpu", "cuda"))
    assert_equals_diff(page, COMPARED, CURRENT, emulated, ("emulated",))


def test_the_comparison_equals_diff_whatever_became_of_a_test(visit, tmp_path):
    full = Failure("exception", "OSError", "No space left on device")
    endings = [(), ("pass",), ("skipped",), ("known",), ("changed", WRONG)]
    endings += [("invalid", CRASH), ("invalid", full)]
    pairs = list(itertools.product(endings, endings, ("cpu-compiled", "cpu-control-a")))
    runs = [
        run(
            version,
            *(result(f"a_{n}", *p[side], variant=p[2]) for n, p in enumerate(pairs) if p[side]),
        )
        for side, version in enumerate(("2.12.1", "2.13.0"))
    ]
    store.write(tmp_path / "all.json", stored(*runs))
    page = visit(html.page(stored(*runs), []))
    assert_equals_diff(page, DRAWN, tmp_path / "all.json", ("2.12.1", "2.13.0"))


def test_a_failure_that_was_not_run_again_never_reads_as_a_gain(visit, mixed):
    page = visit(html.page(mixed, []))
    expect(page.locator("#answer b").first).to_have_text("loses 1 test on the CPU")
    expect(page.locator("#upgrade .devices")).to_contain_text("not run on 2.13.0")
    choose(page, "cuda")
    expect(page.locator("#answer")).to_contain_text("Nothing was compared on a real GPU")
    expect(page.locator(".tile b")).to_have_text(["?", "?", "?", "?", "?", "2"])
    page.locator("[data-tile=unknown]").click()
    row = page.locator("[data-test*=gpu_3] .said")
    expect(row).to_contain_text(["2.12.1≠fails", "2.13.0?not run on a real GPU"])


def test_what_was_emulated_says_so_in_each_row_tile_and_case(visit, mixed, tmp_path):
    store.write(tmp_path / "all.json", mixed)
    page = visit(html.page(mixed, []), "device=emulated&open=gained")
    expect(page.locator("[data-test*=gpu_3]")).to_contain_text("2.13.0✓passes under emulation")
    expect(page.locator(".tile small")).to_have_text(["Emulated GPU"] * 6)
    page.locator("[data-test*=gpu_3] a").click()
    expect(page.locator("[data-device=emulated] h3").last).to_have_text("✓passes (emulated)")
    expect(page.locator("[data-device=cuda] li").last).to_have_text("?not run2.13.0")
    expect(page.locator("[data-device=cuda] .pass")).to_have_count(0)
    assert_equals_diff(page, DRAWN, tmp_path / "all.json", ("2.12.1", "2.13.0"), ("emulated",))


def test_a_list_of_silent_bugs_says_what_it_leaves_out(visit, mixed):
    page = visit(html.page(mixed, []), "build=2.13.0+cpu&silent=true")
    assert listed(page) == ["a_1"]
    expect(page.locator("#omitted")).to_contain_text(
        "1 case was not measured on 2.13.0 cpu. This list is for the CPU alone. It leaves out "
        "1 case that does not run there, 1 of them with a silent bug on some build."
    )
    choose(page, "cuda")  # the emulated build of that release must not stand in
    expect(page.locator("#omitted")).to_contain_text("no build 2.13.0 cuda, so they cannot say")
    assert listed(page) == []


def test_the_filter_for_high_impact_lists_those_cases_and_each_links_to_why(visit, whole):
    hurt = [case for case in suite.installed() if case.declared.impacts]
    on_cpu = [case for case in hurt if any(v.device == "cpu" for v in case.variants())]
    page = visit(whole, "view=cases&device=cpu")
    everything = listed(page)
    page.get_by_label("High impact only").check()
    page.reload()
    assert 0 < len(listed(page)) == len(on_cpu) < len(everything)
    assert {name.partition("::")[0] for name in listed(page)} == {case.name for case in on_cpu}
    expect(page.locator("#omitted")).to_contain_text("Any other may hurt yours.")

    page.locator(f"[data-case^={on_cpu[0].name}] a").first.click()
    impact = on_cpu[0].declared.impacts[0]
    expect(page.get_by_role("link", name=str(impact))).to_have_attribute("href", impact.link)
    page.go_back()
    page.get_by_text("Clear the filters").click()
    expect(page.locator("[data-case]")).to_have_count(len(everything))


def test_the_tiles_add_up_and_each_leads_to_its_list(visit, whole):
    page = visit(whole, "from=2.12.1&to=2.16.0")
    sizes = list(map(int, page.locator(".tile b").all_inner_texts()))
    expect(page.locator("#answer")).to_contain_text(f"{sum(sizes)} tests")
    for at, size in enumerate(sizes):
        page.locator(".tile").nth(at).click()
        expect(page.locator("summary:focus")).to_be_in_viewport()
        expect(page.locator("details:has(:focus) li")).to_have_count(size)
    page.locator("[data-list=gained] li").last.scroll_into_view_if_needed()
    expect(page.locator("[data-list=gained] summary")).to_be_in_viewport()


def test_links_keep_the_pair_and_what_is_unfolded_and_back_the_readers_place(visit, whole):
    page = visit(whole, "from=2.12.1&to=2.16.0")
    answer = page.locator("#answer").inner_text()
    page.locator("[data-list=lost] summary").click()
    page.locator("[data-tile=gained]").click()
    far = page.locator("[data-list=gained] a").nth(40)
    far.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    for back in (page.locator(".back").click, page.go_back):
        far.click()
        expect(page.locator("#case h1")).to_be_in_viewport()
        case = page.url
        back()
        expect(far).to_be_focused()
        assert page.evaluate("scrollY") == place > 1000
    page.reload()
    assert page.evaluate("scrollY") == place
    page.goto("about:blank")
    page.goto(case)  # as someone who was sent the link
    for step in (".back", "#to-cases", "#to-upgrade"):
        page.locator(step).click()
    expect(page.locator("#answer")).to_have_text(answer)
    expect(page.locator("#comparison [open]")).to_have_attribute("data-list", "gained")


def test_on_a_phone_the_chart_comes_before_the_lists_and_an_error_before_its_repro(visit, whole):
    page = visit(whole, "from=2.16.0&to=2.8.0")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.locator("#chart").bounding_box()["y"] < 1000
    visit(whole, f"case={MATMUL}")
    expect(page.locator(".symptom pre")).to_contain_text("RuntimeError: <weakref")
    expect(page.locator(".symptom pre")).to_be_in_viewport()


def test_nightlies_are_compared_and_a_red_one_leads_to_its_case(visit, tmp_path):
    days = ("2.17.0.dev20260501", "2.17.0.dev20260502")
    nights = stored(
        run("2.16.0", result("a_1"), result("b_2")),
        run(f"{days[0]}+cpu", result("a_1"), result("b_2")),
        run(
            f"{days[1]}+cpu", result("a_1", "regressed"), result("b_2", "invalid", reason="no g++")
        ),
    )
    store.write(tmp_path / "all.json", nights)
    page = visit(html.page(nights, []))
    page.set_viewport_size({"width": 375, "height": 700})
    expect(page.locator("#answer")).to_contain_text(f"from {days[0]} to {days[1]} loses 1 test")
    assert "--nightlies=2026-05-01..2026-05-02" in copied(page, "the bisect command")
    page.locator("[data-tile=unknown]").click()
    expect(page.locator("[data-test*=b_2]")).to_contain_text("no answer on the CPU no g++")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.get_by_role("link", name="2 results").click()
    expect(page.locator("[data-case]")).to_have_count(2)
    assert_equals_diff(page, DRAWN, tmp_path / "all.json", ("2.16.0", *days))


def test_the_counts_that_changed_are_those_that_diff_lists(visit, tmp_path):
    one, split = Counts(graphs=1), Counts(graphs=2, graph_breaks=1)
    histories = {
        "dearer_1": ({"counts": one}, {"counts": split}),
        "cheaper_2": ({"counts": Counts(graphs=3, recompiles=2)}, {"counts": one}),
        "same_3": ({"counts": one}, {"counts": one}),
        "uncounted_4": ({}, {"counts": split}),
        "cut_short_5": ({"counts": split}, {"counts": one, "verdict": "known"}),
        "edited_6": ({"counts": one, "digest": "a"}, {"counts": split, "digest": "b"}),
    }
    both = stored(
        *(
            run(version, *(result(name, **sides[at]) for name, sides in histories.items()))
            for at, version in enumerate(("2.12.1", "2.13.0"))
        )
    )
    store.write(file := tmp_path / "all.json", both)
    page = visit(html.page(both, []))
    said = "2 tests with other costs A cost grew in 1 of them."
    expect(page.locator(".costs")).to_have_text(said)
    page.locator(".costs button").click()
    recounted = comparing.compare(f"{file}:2.12.1", f"{file}:2.13.0").recounted
    expect(page.locator("[data-list=costs] li")).to_have_count(len(recounted))
    for change, counts in recounted:
        lines = page.locator(f"[data-list=costs] [data-test='{change.latest.id}'] .cost")
        expect(lines).to_contain_text(list(map(str, counts)))


def test_a_measured_cost_is_judged_as_diff_judges_it(visit, tmp_path):
    def timed(name, seconds, turns="one command"):
        samples = [CostSample(seconds + n / 1000) for n in range(8)]
        return result(name, costs=(Measurement.of(Cost.COMPILE_TIME, samples, turns),))

    both = stored(
        run("2.12.1", timed("apart_1", 2), timed("held_2", 2), timed("slower_3", 2)),
        run("2.13.0", timed("apart_1", 4, "another"), timed("held_2", 2), timed("slower_3", 4)),
    )
    store.write(file := tmp_path / "all.json", both)
    found = comparing.compare(f"{file}:2.12.1", f"{file}:2.13.0")
    _, _, (_, slower) = replace(found, limits=(Limit(Cost.COMPILE_TIME),)).costs
    lines = visit(html.page(both, []), "open=costs").locator(".cost")
    expect(lines).to_have_count(2)
    expect(lines).to_contain_text(["?compile-time: cannot tell", f"▲{slower}"])


def test_a_single_release_opens_on_its_cases_and_offers_no_comparison(visit):
    skipped = result("a_1", "skipped", variant="cuda-compiled", reason="needs a GPU")
    page = visit(html.page(stored(run("2.13.0", result("a_1", "known"), skipped)), []), "to=2.13.0")
    expect(page.locator("#to-upgrade")).to_be_hidden()
    choose(page, "cuda")
    expect(page.locator("[data-case=a_1]")).to_contain_text("not measured on a real GPU")
    page.locator("[data-case=a_1] a").click()
    page.locator(".back").click()
    expect(page.locator("#cases [value=cuda]")).to_be_checked()


@pytest.mark.parametrize("parts", [1, 5])
def test_the_copied_diff_command_names_the_pages_own_files(visit, mixed, tmp_path, parts):
    files = {tmp_path / f"my résults {n}.json": stored(*mixed.runs[n::parts]) for n in range(parts)}
    for file, part in files.items():
        store.write(file, part)
    page = visit(html.page(mixed, [], files), "device=emulated")
    page.get_by_label("Your program").fill("my/job.py --name 'a b'")
    stand_in = (  # it stops short of running the program
        f'relapse() {{ if [ "$1" = diff ]; then echo "$5"; set -- "$1" "$2" "$3"; fi; '
        f'"{sys.executable}" -m relapse "$@"; }}; '
    )
    done = subprocess.run(
        ["bash", "-c", stand_in + copied(page, "the diff command")],
        env={**os.environ, "PYTHONPATH": IMPORT_PATH, "TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith("my/job.py --name 'a b'\n"), done.stderr
    assert "1 lost, 1 gained" in done.stdout and "(emulated)" in done.stdout


@pytest.mark.parametrize(("width", "scheme"), [(375, "light"), (768, "dark"), (1440, "light")])
def test_each_view_fits_the_window_and_axe_finds_nothing_serious(visit, few, width, scheme):
    upgrade = "from=2.12.1&to=2.16.0&device=emulated&open=gained,unknown"
    for address in (upgrade, "build=2.13.0+cpu", f"case={MATMUL}&build=2.8.0+cpu"):
        page = visit(few, address)
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, address
        violations = axe.Axe().run(page).response["violations"]
        serious = [v for v in violations if v["impact"] in ("serious", "critical")]
        assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == [], address


def test_the_keyboard_alone_finds_a_case_copies_its_repro_and_comes_back(visit, few):
    page = visit(few)
    keys = page.keyboard
    keys.press("/")
    keys.type("#181512\n")
    keys.press("ArrowRight")
    expect(page.locator(":focus")).to_have_attribute("aria-label", "2.8.0 cpu: fails, as declared")
    keys.press("Enter")
    expect(page.locator("#case h1")).to_be_focused()
    for key in ("Tab", "Tab", "Tab", "Enter"):  # past the choice of its two devices
        keys.press(key)
    expect(page.locator(":focus")).to_have_text("Copied")
    assert (
        page.evaluate("navigator.clipboard.readText()") == suite.find(MATMUL)[0].repro.read_text()
    )
    keys.press("Escape")
    expect(page.locator(":focus")).to_have_attribute("role", "gridcell")
    assert listed(page) == [MATMUL]


def test_the_keyboard_chooses_releases_and_passes_the_grid_in_one_stop(visit, few):
    page = visit(few, "from=2.14.1&to=2.15.0")
    for key in ["Tab"] * 6 + ["ArrowDown"]:
        page.keyboard.press(key)
    expect(page.locator("#answer")).to_contain_text("from 2.14.1 to 2.16.0")
    for key in ("Shift+Tab", "Shift+Tab", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#answer")).to_contain_text("Nothing was compared on a real GPU")
    visit(few, "view=cases").locator("#omitted a").focus()
    for key in ("Tab", "ArrowDown", "End"):
        page.keyboard.press(key)
    expect(page.locator("[data-case]:nth-child(2) > :last-child")).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.locator("[role=grid] :focus")).to_have_count(0)


def test_a_case_shows_its_controls_workaround_fix_and_command(visit, few):
    case = visit(few, f"case={MATMUL}").locator("#case")
    for words in ("mode=torch.inference_mode", "Use no_grad instead.", f"relapse check {MATMUL}"):
        expect(case).to_contain_text(words)
    expect(case.locator("a[href$='/pull/181913']")).to_be_visible()


def test_a_pasted_error_leads_to_the_advice_of_its_whole_case(visit, few):
    page = visit(few, "text=cannot+enter+context")
    page.locator("[data-case$=test_nested_backward] a").click()
    said = ["Upgrade to torch 2.14.0 or later.", "Keep the whole backward on one device."]
    expect(page.locator(".advice")).to_contain_text(said)


def test_the_copied_repro_is_that_of_the_form_and_the_device(visit, few):
    page = visit(few, "case=view_of_aliased_input_misplaced_198095::test_flattened&device=cuda")
    assert 'device="cuda", *, flatten=True' in copied(page, "the repro")
    page.get_by_role("button", name="cpu").click()
    assert 'device="cpu", *, flatten=True' in copied(page, "the repro")
    assert copied(page, "the command").endswith("::test_flattened --device=cpu")


def test_what_was_not_measured_is_said_and_never_drawn_as_a_pass(visit, mixed):
    page = visit(html.page(mixed, []))
    expect(page.locator("#answer")).to_contain_text("Of 3 tests, 1 could not be compared")
    expect(page.locator(".costs")).to_contain_text("No test has counts")
    page.get_by_label("2.13.0 cpu: 1 wrong result, 1 passes, 1 not measured").click()
    page.locator("[data-case=c_4]").get_by_label("2.13.0 cpu: not measured").click()
    expect(page.locator("#case")).to_contain_text("not at hand")


def test_results_for_part_of_the_suite_say_so(visit, few):
    expect(visit(few).locator("#gaps")).to_contain_text(f"{len(suite.modules()) - 5} more reports")


def test_a_link_outlives_added_cases_and_the_history_works(visit):
    def source(*names):
        return html.page(stored(run("2.13.0", *map(result, names))), [])

    page = visit(source("m_5", "z_9"))
    page.locator("[data-case=m_5] a").click()
    address = page.url.partition("#")[2]
    page.go_back()
    expect(page.locator("#cases")).to_be_visible()
    page.go_forward()
    expect(page.locator("#case")).to_contain_text("m_5")
    expect(visit(source("a_1", "m_5", "z_9"), address).locator("#case")).to_contain_text("m_5")
    expect(visit(source("a_1"), address).locator("#case")).to_contain_text("No such case")


def test_the_links_of_earlier_pages_still_open(visit):
    old = run("2.12.1", result("a_1", "known"), result("b_2"))
    source = html.page(stored(old, run("2.13.0", result("a_1"), result("b_2", "known", WRONG))), [])
    assert listed(visit(source, "text=made&layer=dynamo&verdict=known&build=1&silent=true")) == [
        "b_2"
    ]
    expect(visit(source, "cell=1%2C1").locator("#case details[open]")).to_contain_text("2.13.0 cpu")
    expect(visit(source, "cell=7%2C7").locator("#cases")).to_be_visible()


def test_no_match_says_so_and_offers_to_clear_the_filters(visit, few):
    page = visit(few, "text=zzzz+qqqq&layer=inductor")
    expect(page.get_by_text("No case matches")).to_be_visible()
    page.get_by_text("Clear the filters").click()
    expect(page.locator("[data-case]")).to_have_count(5)


def test_the_page_gives_the_shared_answers_and_ranks_as_list_does(visit, whole, everything):
    page = visit(whole)
    assert_answers(
        functools.partial(page.evaluate, "q => search(q).map(h => [cases[h.index].name, h.sure])")
    )
    given = json.loads(page.evaluate("JSON.stringify(JSON.parse($('#data').textContent).clues)"))
    clues = [search.Clues(**one) for one in given]
    failures = (r.failure for one in everything.runs for r in one.results if r.failure)
    errors = sorted({f"{f.name}: {f.message}" for f in failures if f.kind == "exception"})
    queries = [*errors[:: len(errors) // 20], *(answer.query for answer in ANSWERS), "naïve Σ 名前"]
    found = page.evaluate("all => all.map(q => search(q).map(h => [h.index, h.line]))", queries)
    assert found == [[[h.index, h.line] for h in search.search(q, clues)] for q in queries]


def test_a_weak_match_says_so_and_a_hit_on_another_device_is_not_hidden(visit, few):
    page = visit(few, "text=NameError: name 'x' is not defined")
    expect(page.locator("#omitted")).to_contain_text("No case matches.")
    row = page.locator("[data-case$=_170398]")
    expect(row.locator(".tag")).to_have_text(
        ["high impact", "does not run on the CPU", "only resembles"]
    )


def test_a_pasted_traceback_or_address_finds_its_case(visit, few):
    traceback = f"{WRAPPED}{WEAKREF}\n{CLOSING}"
    page = visit(few)
    for text in (traceback, "https://github.com/pytorch/pytorch/issues/181512#issuecomment-1"):
        page.evaluate("text => navigator.clipboard.writeText(text)", text)
        page.get_by_role("searchbox").fill("")
        page.keyboard.press("Control+V")
        expect(page.locator("[data-case]")).to_have_attribute("data-case", MATMUL)


def test_markup_and_escapes_in_a_message_or_title_are_text(visit):
    words = '</script><img src=x onerror="alert(1)"> \x1b[2J\u202e'
    one = run("2.13.0", result("a_1", "changed", Failure("exception", "KeyError", words)))
    page = visit(
        html.page(stored(one, title=words, link="javascript:alert(1)"), [words]), "case=a_1"
    )
    shown = page.locator("main").inner_text()
    assert shown.count('<img src=x onerror="alert(1)">') == 4
    assert "\u241b[2J\ufffd" in shown and "\x1b" not in shown
    assert page.locator("img, a[href^=javascript]").count() == 0

"""The HTML page, in a real browser."""

import functools
import itertools
import json
import shutil
from dataclasses import replace

import pytest

from relapse.model.failure import Failure
from relapse.model.results import gathered
from relapse.storage import results as store
from relapse.storage.transitions import Shift
from relapse.workflows import suite
from relapse.workflows.diff import comparing
from relapse.workflows.listing import lookup
from relapse.workflows.report import html
from support.stored import CRASH, WRONG, result, run, stored

playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
axe = pytest.importorskip("axe_playwright_python.sync_playwright", reason="needs axe")
expect = playwright.expect

CURRENT = suite.bundled_root() / store.CURRENT
MATMUL = "inference_mode_matmul_crash_181512"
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
    """A loss, a gain, a case with two forms and one for CUDA alone, on every stored build."""
    numbers = ("197893", "181512", "198095", "170398")

    def wanted(results):
        return tuple(r for r in results if r.subject.partition("::")[0].endswith(numbers))

    runs = (replace(one, results=wanted(one.results)) for one in everything.runs)
    return html.page(gathered(everything.subjects, runs), [])


def listed(page):
    return page.eval_on_selector_all("[data-case]", "rows => rows.map(row => row.dataset.case)")


# The shift, the test and the bisect command of each entry: as it is drawn, and before that.
DRAWN = """([from, to]) => {
    history.replaceState(null, "", `#${new URLSearchParams({ from, to })}`);
    dispatchEvent(new Event("hashchange"));
    return JSON.stringify([...document.querySelectorAll("[data-test]")].map((test) => [
        test.closest("details").dataset.shift, test.dataset.test,
        test.querySelector("pre")?.textContent ?? "",
    ]));
}"""
COMPARED = """(pair) => {
    const found = compare(...pair.map((name) => releases.findIndex((one) => one.name === name)));
    return JSON.stringify(Object.keys(SHIFTS).flatMap((shift) => found[shift].map(
        ({ one, variant, command }) => [shift, `${one.id}[${variant}]`, command || ""]
    )));
}"""


def assert_equals_diff(page, script, file, versions):
    for before, after in itertools.permutations(versions, 2):
        found = comparing.compare(f"{file}:{before}", f"{file}:{after}")
        wanted = [("unmeasured", test, "") for test in found.unmeasured] + [
            (change.shift.value, change.latest.id, found.bisect_command(change))
            for change in found.changes
            if change.shift is not Shift.PASSING
            and (change.matters or change.shift is not Shift.UNTESTED)
        ]
        # The page also knows the installed cases, and so the tests that no build has run.
        known = found.before.every_test | {change.latest.id for change in found.changes}
        shown = map(tuple, json.loads(page.evaluate(script, [before, after])))
        listed = sorted(one for one in shown if one[0] != "fresh" and one[1] in known)
        assert listed == sorted(wanted), (before, after)


def test_the_comparison_of_each_pair_of_stored_releases_equals_diff(
    visit, whole, everything, monkeypatch
):
    monkeypatch.setattr(store, "read", lambda _: everything)
    monkeypatch.setattr(comparing, "_side", functools.cache(comparing._side))
    versions = {str(one.machine.version) for one in everything.runs}
    assert len(versions) > 8
    assert_equals_diff(visit(whole), COMPARED, CURRENT, versions)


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


@pytest.mark.parametrize(("width", "scheme"), [(375, "light"), (768, "dark"), (1440, "light")])
def test_each_view_fits_the_window_and_axe_finds_nothing_serious(visit, few, width, scheme):
    for address in ("from=2.12.1&to=2.16.0", "build=2.13.0+cpu", f"case={MATMUL}&build=2.8.0+cpu"):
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
    keys.press("Tab")
    keys.press("Enter")
    expect(page.locator(":focus")).to_have_text("Copied")
    assert (
        page.evaluate("navigator.clipboard.readText()") == suite.find(MATMUL)[0].repro.read_text()
    )
    keys.press("Escape")
    expect(page.locator(":focus")).to_have_attribute("role", "gridcell")
    assert listed(page) == [MATMUL]


def test_the_keyboard_chooses_releases_and_passes_the_grid_in_one_stop(visit, few):
    page = visit(few, "from=2.14.1&to=2.15.0")
    for key in ["Tab"] * 5 + ["ArrowDown"]:
        page.keyboard.press(key)
    expect(page.locator("#answer")).to_contain_text("from 2.14.1 to 2.16.0")
    visit(few, "view=cases").get_by_label("Silent only").focus()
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


def test_what_was_not_measured_is_said_and_never_drawn_as_a_pass(visit):
    cuda = result("gpu_3", "known", variant="cuda-compiled")
    runs = run("2.12.1", result("a_1"), result("b_2"), cuda), run("2.13.0", result("a_1"))
    source = html.page(stored(*runs), [])
    page = visit(source)
    expect(page.locator("#answer")).to_contain_text("Of 3 tests, 2 could not be compared")
    expect(page.locator("#answer")).to_contain_text("Nothing was compared on cuda")
    page.get_by_label("2.13.0 cpu: 1 passes, 1 not measured").click()
    said = "1 case was not measured on 2.13.0 cpu. 1 case does not run on cpu."
    expect(page.locator("#omitted")).to_have_text(said)
    page.locator("[data-case=b_2]").get_by_label("2.13.0 cpu: not measured").click()
    expect(page.locator("#case")).to_contain_text("not at hand")


def test_results_for_part_of_the_suite_say_so(visit, few):
    expect(visit(few).locator("#gaps")).to_contain_text(f"{len(suite.modules()) - 4} more reports")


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


def test_the_page_searches_as_list_does(visit, whole, everything):
    page = visit(whole)
    clues = [
        lookup.Clues(**one) for one in page.evaluate("JSON.parse($('#data').textContent).clues")
    ]
    failures = (r.failure for one in everything.runs for r in one.results if r.failure)
    errors = sorted({f"{f.name}: {f.message}" for f in failures if f.kind == "exception"})
    queries = [
        *errors[:: len(errors) // 20],
        "#181512",
        "1815",
        "cumsum bool",
        "no such thing",
        "é",
    ]
    found = page.evaluate("all => all.map(q => search(q).map(hit => hit.index))", queries)
    assert found == [[hit.index for hit in lookup.search(query, clues)] for query in queries]


def test_a_pasted_traceback_or_address_finds_its_case(visit, few):
    traceback = (
        'Traceback (most recent call last):\n  File "/home/me/train.py", line 3, in <module>\n'
        "torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:\nRuntimeError: "
        "<weakref at 0x7f3a2c; to 'torch.storage.UntypedStorage' at 0x7f3a9d>\nSet TORCH_LOGS"
    )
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
    assert shown.count('<img src=x onerror="alert(1)">') == 3
    assert "\u241b[2J\ufffd" in shown and "\x1b" not in shown
    assert page.locator("img, a[href^=javascript]").count() == 0

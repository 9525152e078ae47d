"""The CPU time that the HTML page takes in Chromium, with 1,000 made-up cases on 20 builds.

PYTHONPATH=tests python benchmarks/page.py
"""

import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from relapse.model.failure import Failure
from relapse.workflows.report import html
from support.stored import result, run, stored

QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")
ADDRESSES = ("from=2.0.0&to=2.19.0", "view=cases", "text=word12", "verdict=known", "case=case_5")
GO = """address => new Promise((drawn) => {
    onhashchange = () => requestAnimationFrame(() => setTimeout(drawn));
    location.hash = address;
})"""


def tests_on(minor):
    for n in range(1000):
        failure = Failure("exception", "KeyError", f"word{n}") if minor < n % 30 else None
        yield result(f"case_{n}", "known" if failure else "pass", failure)
        yield from (result(f"case_{n}", variant=name) for name in ("cpu-eager", "cpu-control-a"))


def main():
    results = stored(*(run(f"2.{minor}.0", *tests_on(minor)) for minor in range(20)))
    started = time.process_time()
    source = html.page(results, [])
    print(f"{time.process_time() - started:.2f} s to write {len(source) / 1e6:.1f} MB")
    with sync_playwright() as driver, tempfile.TemporaryDirectory() as folder:
        flags = [f"--disable-{name}" for name in QUIET]
        page = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=flags
        ).new_page()
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def spent():
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return next(one["value"] for one in metrics if one["name"] == "TaskDuration")

        Path(folder, "page.html").write_text(source, encoding="utf-8")
        page.goto(Path(folder, "page.html").as_uri())
        print(f"{spent():.2f} s to open")
        for address in ADDRESSES:
            before = spent()
            page.evaluate(GO, address)
            print(f"{spent() - before:.2f} s for #{address}")


if __name__ == "__main__":
    main()

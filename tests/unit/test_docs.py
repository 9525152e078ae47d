"""Every link among the README, the changelog and the manual leads somewhere."""

import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors_of(page):
    """Gives the anchors that GitHub makes of the page's headings."""
    tokens = tokens_of(page)
    titles = (tokens[at + 1].content for at, one in enumerate(tokens) if one.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links_of(page):
    parts = (part for token in tokens_of(page) for part in token.children or ())
    links = (part.attrs.get("href") or part.attrs.get("src") for part in parts)
    return [link for link in links if link and not urlsplit(link).scheme]


def broken_links(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    return [link for link in dict.fromkeys(links_of(page)) if not resolves(link)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_and_anchor_resolves(page):
    assert broken_links(page) == []


def test_a_missing_page_image_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "## `run --now`\n\n[a](#run---now) [b](#run) ![c](gone.png)\n\n"
        "| Table |\n|---|\n| [d](gone.md) |\n\n```sh\n# run\n```\n"
    )
    assert broken_links(page) == ["#run", "gone.png", "gone.md"]


def test_the_readme_links_to_every_page_of_the_manual():
    linked = {ROOT / link.partition("#")[0] for link in links_of(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - linked == set()


def test_every_page_that_the_source_names_exists():
    sources = (file.read_text(encoding="utf-8") for file in ROOT.glob("src/**/*.py"))
    named = {name for text in sources for name in re.findall(r"\bdocs/[\w-]+\.md", text)}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []

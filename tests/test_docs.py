"""Links between the docs, and pointers to them from the source, lead somewhere."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# The classifier's examples (.tsv) and the tests quote other projects' docs, so they are left out.
SOURCE_SUFFIXES = {".py", ".sql", ".yml", ".yaml", ".jinja", ".js"}
SOURCE_FOLDERS = ("pipelines", "dags", "dbt_project", "expectations", "tests/benchmarks", "tests/calibration")
SOURCE_FILES = ("Makefile", "Dockerfile", "compose.yaml", "pyproject.toml", "tests/monitoring/calibrate.py")


def tokens(page: Path):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    parsed = tokens(page)
    headings = [parsed[index + 1].content for index, each in enumerate(parsed) if each.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page: Path) -> set[str]:
    inline = [child for block in tokens(page) for child in block.children or ()]
    targets = {child.attrs.get("href") or child.attrs.get("src") for child in inline}
    return {target for target in targets if target and "://" not in target}


def resolves(link: str, page: Path) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_and_anchor_resolves(page):
    assert [link for link in relative_links(page) if not resolves(link, page)] == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in relative_links(PAGES[0])}
    assert set(PAGES[1:]) - linked == set()


def test_every_page_that_the_source_names_exists():
    nested = (file for folder in SOURCE_FOLDERS for file in (ROOT / folder).rglob("*"))
    files = [file for file in nested if file.suffix in SOURCE_SUFFIXES]
    named = {
        (file, link)
        for file in [*files, *(ROOT / name for name in SOURCE_FILES)]
        for link in re.findall(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?", file.read_text(encoding="utf-8"))
    }
    assert named
    assert [(file, link) for file, link in named if not resolves(link, PAGES[0])] == []

"""The manual against the product."""

import re

import pytest
import reference_page
from projects import REPOSITORY
from typer.testing import CliRunner

from harness.cli.app import build_app

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
NOT_OURS = {"--memory-limit", "--quick"}  # Dask's, and the benchmarks'


def text_of(page):
    return page.read_text(encoding="utf-8")


def test_the_reference_is_what_the_code_says():
    assert text_of(reference_page.PAGE) == reference_page.render(), reference_page.__doc__


@pytest.mark.parametrize("command", ["predict", "teams add", "live extend", "live rescore"])
def test_help_brackets_an_optional_argument_once(command):
    said = CliRunner().invoke(build_app(), [*command.split(), "--help"]).output
    assert re.search(r"Usage: .* \[(TABLE|NAME|DEADLINE)\]", said), said


def test_every_setting_is_explained_where_the_reference_points():
    for section, settings in reference_page.sections():
        page = text_of(REPOSITORY / "docs" / reference_page.EXPLAINED_IN[section])
        unexplained = [name for name in settings if not re.search(rf"[`\n.]{name}\b", page)]
        assert unexplained == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(linked), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_option_that_a_page_shows_exists():
    known = set(re.findall(r"--[a-z-]+", reference_page.render())) | NOT_OURS | {"--help"}
    for page in PAGES:
        for command in re.findall(r"(?:^harness |`harness |`--)[^`\n#]*", text_of(page), re.M):
            assert set(re.findall(r"--[a-z-]+", command)) <= known, (page.name, command)


def test_the_readme_lists_every_page():
    listed = re.findall(r"\(docs/(\w+\.md)\)", text_of(PAGES[0]))
    assert set(listed) == {page.name for page in PAGES[1:]}

"""The manual against the product."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import reference_page
from projects import HARNESS, REPOSITORY, harness

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:Save this as `(\S+)`:\s*)?```(\w+)\n(.*?)```", re.DOTALL)
# Pages whose commands other tests follow, with the tables, downloads or server that they need.
FOLLOWED_ELSEWHERE = ("README.md", "recipes.md", "live.md", "courses.md", "speed.md")


def text_of(page):
    return page.read_text(encoding="utf-8")


def test_the_reference_is_what_the_code_says():
    assert text_of(reference_page.PAGE) == reference_page.render(), reference_page.__doc__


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
    known = set(re.findall(r"--[a-z-]+", reference_page.render())) | {"--help"}
    for page in PAGES:
        for command in re.findall(r"(?:^|`)harness [^`\n#]*", text_of(page), re.MULTILINE):
            assert set(re.findall(r"--[a-z-]+", command)) <= known, (page.name, command)


@pytest.mark.long
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name not in FOLLOWED_ELSEWHERE and "```sh" in text_of(page)],
    ids=lambda page: page.name,
)
def test_the_commands_that_a_page_shows_work(page, tmp_path):
    folder = tmp_path / "example"
    harness("init", folder, "--example")
    shutil.copy(folder / "data/train.csv", folder / "visits.csv")
    script = [
        f"cat > {saved_as} <<'END'\n{block}END" if saved_as else block
        for saved_as, language, block in BLOCK.findall(text_of(page))
        if saved_as or language == "sh"
    ]
    path = f"{Path(HARNESS[0]).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", "\n".join(script)],
        cwd=folder,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr

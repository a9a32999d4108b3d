"""The manual's examples run, and print what the pages say.

A page's `pycon` blocks, and its `console` blocks that start with a `$` prompt, run in order in one
empty folder. `...` stands for any output.
"""

import doctest
import re
import shlex
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

import gametools as gt
from gametools.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    text = page.read_text("utf-8")
    blocks = re.findall(r"^```(?:pycon\n|console\n(?=\$))(.*?)^```", text, re.M | re.S)
    return "\n".join(as_doctest(block) if block[0] == "$" else block for block in blocks)


def as_doctest(console):
    """A line of output that starts with dots would read as more of the command."""
    lines = [line for line in console.splitlines() if line.strip()]
    as_call = r">>> typed(r'''\1''')\nOutput:"
    return re.sub(r"^\$ gametools (.*)", as_call, "\n".join(lines), flags=re.M) + "\n"


def typed(command):
    done = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    print("Output:", " ".join(done.stdout.split()))


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page.name == "continuous.md":  # Its runs are short, and each would compile a loop.
        monkeypatch.setenv("GAMETOOLS_PLAIN", "1")
    parser = doctest.DocTestParser()
    test = parser.get_doctest(examples(page), {"typed": typed}, page.name, str(page), 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(test).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_headings_lead_somewhere(page):
    def anchors(name):
        text = (page.parent / name if name else page).read_text("utf-8").lower()
        headings = re.findall(r"^#+ (.*)", text, re.M)
        return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]

    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#([^)]+)", page.read_text("utf-8"))
    assert [link for link in links if link[1] not in anchors(link[0])] == []


def test_the_index_lists_every_page():
    index = (ROOT / "docs" / "index.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"]({page.name})" not in index] == ["index.md"]


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in gt.__all__ if not re.search(rf"`{name}\b", page)] == []
    assert all(getattr(gt, name) is not None for name in gt.__all__)


def test_the_changelog_opens_with_the_version_of_the_package():
    newest = re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.M)[1]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert newest == project["version"] == gt.__version__

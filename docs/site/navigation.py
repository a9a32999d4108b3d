"""Makes the site's navigation from the pages' own Markdown, which so needs no Sphinx markup."""

import re
from pathlib import Path

import reference

DOCS = Path(__file__).parent.parent


def toctree(pages, caption=""):
    options = [":hidden:", *([f":caption: {caption}"] if caption else [])]
    return "\n".join(["\n```{toctree}", *options, "", *pages, "```\n"])


def sidebar(index):
    """A group for each heading of the index, with the page that opens each row of its table."""
    for section in index.split("\n## ")[1:]:
        pages = re.findall(r"^\| \[.*?\]\(([\w/-]+)\.md\)", section, re.M)
        yield toctree(pages, caption=section.partition("\n")[0])


def copy_changelog(app):
    text = (DOCS.parent / "CHANGELOG.md").read_text("utf-8")
    text = re.sub(r"\]\((?!https?:|#)", "](../../", text).replace("../../docs/", "../")
    reference.write("changelog.md", text)


def add_navigation(app, page, source):
    text = source[0].replace("](../CHANGELOG.md", "](generated/changelog.md")
    if page == "index":
        text += "".join(sidebar(text))
    if page == "api":
        text += toctree(reference.api_pages())
    if page == "commands":
        text += toctree(reference.command_pages())
    if page in reference.WITH_SETTINGS:
        text += toctree([f"generated/settings-{page}"])
    source[0] = text


def setup(app):
    app.connect("builder-inited", copy_changelog)
    app.connect("source-read", add_navigation)

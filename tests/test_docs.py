"""Holds the docs' links and commands to the files and the command line."""

import re
import shlex
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import typer.main
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from desktop.cli import app

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
CHAINRING = typer.main.get_command(app)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def rendered(page):
    return BeautifulSoup(MarkdownIt().enable("table").render(page.read_text("utf-8")), "lxml")


def anchors(page):
    """As GitHub makes them."""
    headings = rendered(page).select("h1, h2, h3, h4")
    return {re.sub(r"[^\w -]", "", heading.text.lower()).replace(" ", "-") for heading in headings}


def local_links(page):
    links = (urlsplit(tag.get("href") or tag["src"]) for tag in rendered(page).select("a, img"))
    return [(page.parent / (link.path or page.name), link.fragment) for link in links if not link.scheme]


def commands(page):
    """The words after `chainring` in each command that the page shows."""
    code = "\n".join(tag.text for tag in rendered(page).select("code")).replace("\\\n", " ")
    return [shlex.split(line, comments=True) for line in re.findall(r"(?:^|[ /])chainring (?!@)(.+)", code, re.M)]


def unknown_words(words):
    command = CHAINRING
    while words and hasattr(command, "commands") and words[0][0].isalpha():
        if words[0] not in command.commands:
            return words[:1]
        command, words = command.commands[words[0]], words[1:]
    options = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
    return [word for word in words if word.startswith("--") and word not in {*options, "--help"}]


@each_page
def test_links_lead_to_files_and_headings_that_exist(page):
    links = local_links(page)
    assert [path for path, _ in links if not path.exists()] == []
    assert [f"{path.name}#{anchor}" for path, anchor in links if anchor and anchor not in anchors(path)] == []


@each_page
def test_commands_and_their_options_exist(page):
    assert [(words, unknown) for words in commands(page) if (unknown := unknown_words(words))] == []


def test_the_readme_links_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in local_links(README)}


def test_the_command_line_page_names_every_command():
    rows = [row.td.text.split() for row in rendered(ROOT / "docs" / "command-line.md").select("tbody tr")]
    named = {(row[1], word.strip(",")) for row in rows if row[0] == "chainring" for word in row[1:]}
    groups = CHAINRING.commands.items()
    assert {(name, part) for name, group in groups for part in getattr(group, "commands", [name])} <= named

import json

import pytest
from typer.testing import CliRunner

from desktop.cli import app
from engine.errors import ChainringError
from tests.scripted import call, script


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_an_exported_assistant_can_be_changed_imported_and_listed(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(run("assistants", "export", "general").stdout + 'instructions = "Rhyme."\n')
    assert run("assistants", "import", path).stdout == "general 2\n"
    listed = {entry["name"]: entry for entry in json.loads(run("assistants", "list", "--json").stdout)}
    assert (listed["general"]["instructions"], listed["general 2"]["instructions"]) == ("", "Rhyme.")
    assert "general 2" in run("assistants", "list").stdout


def test_ask_runs_an_assistant_and_reports_the_calls_of_those_it_asked(tmp_path, monkeypatch):
    (tmp_path / "boss.toml").write_text('tools = []\nassistants = ["general"]\ninstructions = "Delegate."')
    (tmp_path / "note.txt").write_text("The sum is for Jo.")
    run("assistants", "import", tmp_path / "boss.toml")
    replies = [call("ask_general", request="17 * 3"), call("calculate", expression="17 * 3"), "51", "It is 51."]
    backend = script(monkeypatch, *replies)
    result = run("ask", "What is 17 * 3?", "--assistant", "Boss", "--attach", tmp_path / "note.txt", "--json")
    report = json.loads(result.stdout)
    assert (report["answer"], report["calls"][0]["calls"][0]["name"]) == ("It is 51.", "calculate")
    assert ("Delegate." in backend.prompt, "for Jo" in backend.prompt) == (True, True)


def test_an_unknown_assistant_is_an_error_that_lists_the_known_ones():
    with pytest.raises(ChainringError, match="sales-brief"):
        run("ask", "Hi", "--assistant", "ghost")

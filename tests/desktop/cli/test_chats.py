import json
from contextlib import closing

import pytest
from typer.testing import CliRunner

from desktop.cli.chats import app
from engine.store.chats import ChatStore
from engine.turn import Step, Turn


def run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


@pytest.fixture(autouse=True)
def _chat():
    with closing(ChatStore()) as store:
        store.save_turn("abc", Turn("Languages", steps=[Step(text="Try Go.\nOr\x1b C++ with -O2.")]))


def test_list_names_each_chat():
    assert run("list").stdout.split()[::3] == ["abc", "Languages"]
    assert [chat["id"] for chat in json.loads(run("list", "--json").stdout)] == ["abc"]


@pytest.mark.parametrize("query", ["c++", "-O2"])
def test_a_hit_prints_the_id_the_title_and_the_line(query):
    assert run("search", query).stdout == "abc  Languages  Or  C++ with -O2.\n"


def test_an_export_is_imported_into_another_data_folder(tmp_path, monkeypatch):
    markdown = run("export", "abc").stdout
    run("export", "--all", "--out", tmp_path / "all.json")
    monkeypatch.setenv("CHAINRING_HOME", str(tmp_path / "elsewhere"))
    assert "No chat has the id abc" in str(run("export", "abc").exception)
    assert run("import", tmp_path / "all.json").stdout == "abc  Languages\n"
    assert run("export", "abc").stdout == markdown


def test_a_chat_that_is_already_here_is_reported_as_skipped(tmp_path):
    run("export", "--all", "--out", tmp_path / "all.json")
    result = run("import", tmp_path / "all.json")
    assert (result.stdout, result.stderr) == ("", "Skipped, since it is already here: abc  Languages\n")

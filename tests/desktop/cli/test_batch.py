import json
from contextlib import closing
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from desktop.cli import app
from desktop.workspace import Workspace
from engine.conversation import Conversation
from engine.errors import ChainringError
from engine.stop import StopToken
from tests.clerk import Clerk
from tests.scripted import call
from toolkits.registry import ToolRegistry

RUBRIC = "Order what is low. " * 30


def chainring(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def model(monkeypatch):
    order = call("place_order", size="A3", quantity=2)
    return Clerk(lambda row: {"low": "A3" in row}, lambda row: "2 of A3" in row and order).install(monkeypatch)


@pytest.fixture
def batch(tmp_path, model):
    (tmp_path / "in.csv").write_text("Size;Count\nA4;009\nA3;2\n")
    usual = ("batch", tmp_path / "in.csv", "--column", "low:bool", "--out", tmp_path / "out.csv")
    return lambda *options, prompt="We have {count} of {size}": chainring(*usual, "--prompt", prompt, *options)


def test_results_stand_beside_the_input_and_the_same_command_redoes_nothing(batch, model, tmp_path):
    model.act = lambda row: None
    assert json.loads(batch("--first", 1, "--json"))["state"] == "tried"
    batch()
    batch()
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines == ["Size,Count,low,status,error", "A4,009,false,done,", "A3,2,true,done,"]
    assert len(model.results_asked) == 2


def test_an_unknown_field_is_refused_before_any_row_runs(batch, model):
    with pytest.raises(ChainringError, match=r"\{Size\}, \{Count\}"):
        batch(prompt="{colour}")
    assert (model.requests, json.loads(chainring("runs", "list", "--json"))) == ([], [])


def test_without_a_terminal_a_change_waits_in_the_inbox_for_another_command(batch, shop, tmp_path):
    with pytest.raises(ChainringError, match="1 needs approval"):
        batch("--tools", shop)
    (waiting,) = json.loads(chainring("runs", "inbox", "--json"))
    assert "2 done" in chainring("runs", "approve", waiting["run"], waiting["row"], "--edit", '{"quantity": 5}')
    batch("--tools", shop, "--yes")
    assert (tmp_path / "orders.txt").read_text() == "5 A3;"


def test_a_rows_chat_goes_on_under_the_shared_text_and_files(batch, model, tmp_path):
    (tmp_path / "rules.txt").write_text("Ten is plenty.")
    run_id = json.loads(
        batch("--first", 1, "--json", "--attach", tmp_path / "rules.txt", prompt=f"{RUBRIC}\nSize: {{size}}")
    )["id"]
    with closing(Workspace(ToolRegistry())) as workspace:
        conversation = Conversation(workspace.store, workspace.runs.rows(run_id)[0].chat_id)
        conversation.ask("Why?")
        list(workspace.run(conversation, StopToken()))
    assert conversation.last.answer == "All is well."
    assert model.requests[-1].messages[0] == model.requests[0].messages[0]
    assert all(text in model.prompt for text in (RUBRIC.strip(), "Ten is plenty.", "low: "))


def test_an_assistant_that_lacks_its_tools_is_refused(batch):
    with pytest.raises(ChainringError, match="Email is off"):
        batch("--assistant", "application-screener")


def test_a_reworded_prompt_repeats_a_change_only_on_request(batch, shop, tmp_path):
    batch("--tools", shop, "--yes")
    for _ in range(2):
        with pytest.raises(ChainringError, match="would repeat a change"):
            batch("--tools", shop, "--yes", prompt="There are {count} of {size}")
    (waiting,) = json.loads(chainring("runs", "inbox", "--json"))
    chainring("runs", "approve", waiting["run"], "--all")
    assert (waiting["repeat"], (tmp_path / "orders.txt").read_text()) == (True, "2 A3;")
    chainring("runs", "approve", waiting["run"], "--all", "--again")
    assert (tmp_path / "orders.txt").read_text() == "2 A3;2 A3;"


def test_null_in_an_edit_removes_the_argument(batch, model, tmp_path):
    (tools := tmp_path / "greet.py").write_text(
        'def greet(name: str = "you", mark: str = "") -> str:\n    "Greet."\n    return f"Hi {name}{mark}"\n'
    )
    model.act = lambda row: "2 of A3" in row and call("greet", name="A3", mark="2")
    with pytest.raises(ChainringError, match="1 needs approval"):
        batch("--tools", tools)
    (waiting,) = json.loads(chainring("runs", "inbox", "--json"))
    chainring("runs", "approve", waiting["run"], waiting["row"], "--edit", '{"name": null}')
    assert "Hi you2" in model.prompt


def test_cancel_empties_the_inbox(batch, shop):
    with pytest.raises(ChainringError, match="1 needs approval"):
        batch("--tools", shop)
    chainring("runs", "cancel", json.loads(chainring("runs", "list", "--json"))[0]["id"])
    assert json.loads(chainring("runs", "inbox", "--json")) == []


def run_ids():
    return [run["id"] for run in json.loads(chainring("runs", "list", "--json"))]


def test_a_run_that_changed_nothing_is_deleted_unasked(batch, shop):
    with pytest.raises(ChainringError, match="1 needs approval"):
        batch("--tools", shop)
    chainring("runs", "delete", *run_ids())
    assert run_ids() == []


def test_without_a_terminal_deleting_a_run_that_made_changes_needs_yes(batch, shop):
    batch("--tools", shop, "--yes")
    with pytest.raises(ChainringError, match=r"may repeat them.*--yes"):
        chainring("runs", "delete", *run_ids())
    chainring("runs", "delete", *run_ids(), "--yes")
    assert run_ids() == []


@pytest.mark.parametrize(("answer", "left"), [("y\n", 0), ("\n", 1)])
def test_a_terminal_is_asked_before_the_record_of_changes_goes(batch, shop, monkeypatch, answer, left):
    batch("--tools", shop, "--yes")
    monkeypatch.setattr("desktop.cli.runs.sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True)))
    assert "may repeat them" in CliRunner().invoke(app, ["runs", "delete", *run_ids()], input=answer).stderr
    assert len(run_ids()) == left

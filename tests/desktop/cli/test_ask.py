import json
import subprocess
import sys
from contextlib import closing

import pytest
from typer.testing import CliRunner

from desktop.cli import app
from desktop.cli.ask import _show
from engine.events import Working
from engine.store.chats import ChatStore
from tests.scripted import call, script

QUESTION = "What is 4817 * 263?"
MULTIPLY = call("calculate", expression="4817 * 263")


def ask(*arguments, **options):
    return CliRunner().invoke(app, ["ask", *arguments], catch_exceptions=False, **options)


def saved_turn():
    with closing(ChatStore()) as store:
        (chat,) = store.chats()
        return store.branch(chat.id)[-1]


def test_the_answer_goes_to_stdout_the_calls_to_stderr_and_the_chat_is_saved(monkeypatch):
    script(monkeypatch, MULTIPLY, "It is 1266871.")
    result = ask(QUESTION)
    assert result.stdout == "It is 1266871.\n"
    assert "calculate(" in result.stderr
    assert saved_turn().answer == "It is 1266871."


def test_json_is_one_object(monkeypatch):
    script(monkeypatch, MULTIPLY, "It is 1266871.")
    report = json.loads(ask(QUESTION, "--json").stdout)
    (made,) = report["calls"]
    assert (report["answer"], made["name"], str(made["result"])) == ("It is 1266871.", "calculate", "1266871")
    assert made["arguments"] == {"expression": "4817 * 263"}
    assert "total_seconds" in report["timings"]


@pytest.mark.parametrize("yes", [[], ["--yes"]])
def test_with_no_terminal_a_change_needs_yes(yes, tmp_path, monkeypatch):
    mark = tmp_path / "mark"
    (tmp_path / "marks.py").write_text(f"def make_mark():\n    open({str(mark)!r}, 'w').close()", encoding="utf-8")
    script(monkeypatch, call("make_mark"), "Over.")
    result = ask("Make the mark", "--tools", str(tmp_path / "marks.py"), *yes)
    assert mark.exists() == bool(yes)
    assert ("--yes" in result.stderr) != bool(yes)
    assert saved_turn().offered == ["make_mark"]


def test_the_message_can_come_from_stdin_whatever_its_bytes(monkeypatch):
    script(monkeypatch, "Hello.")
    ask("-", input="café ".encode() + b"\xff")
    assert saved_turn().message == "café \ufffd"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["Hello"], "ollama serve"), (["Hello", "--model", "gone.gguf"], "no model file"), ([" "], "no text")],
)
def test_a_failure_is_a_message_and_a_non_zero_exit(arguments, cause):
    watchdog = (
        "import faulthandler; faulthandler.dump_traceback_later(240, exit=True)"  # pytest shows no child's stacks
    )
    command = [sys.executable, "-c", f"{watchdog}; from desktop.cli import main; main()", "ask", *arguments]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_a_call_that_was_put_off_is_not_reported(tmp_path, monkeypatch):
    (tmp_path / "orders.py").write_text('def order_status(email: str):\n    """Where an order is."""')
    script(monkeypatch, call("order_status", email="bo@example.com"), "What is your address?")
    result = ask("Where is my order?", "--tools", str(tmp_path / "orders.py"), "--json")
    assert saved_turn().calls[0].held
    assert json.loads(result.stdout)["calls"] == []
    assert "order_status" not in result.stderr


def test_what_is_being_loaded_is_named(capsys):
    _show(Working("loading", detail="Downloading the search model"), with_text=True)
    assert capsys.readouterr().err == "Downloading the search model…\n"


def test_the_model_loads_while_the_toolkits_do(tmp_path, monkeypatch):
    mark, backend = tmp_path / "loading", script(monkeypatch, "Hello.")
    waiting = f"import os, time\nwhile not os.path.exists({str(mark)!r}):\n    time.sleep(0.01)\ndef greet(): pass"
    (tmp_path / "slow.py").write_text(waiting, encoding="utf-8")
    backend.is_local = lambda stop: True
    backend.load = lambda stop: mark.touch() or backend.info
    assert ask("Hi", "--tools", str(tmp_path / "slow.py")).stdout == "Hello.\n"

import re
from pathlib import Path

import pytest

from engine import ChainEngine, ChainringError
from engine.assistants import Assistant
from tests.scripted import call, script

PAGE = Path(__file__).parents[2] / "docs" / "api.md"


def run_examples(page):
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)), names)
    return names


def test_the_readmes_example_runs(monkeypatch):
    script(monkeypatch, call("multiply", a=4817, b=263), "It is 1,266,871.")
    names = run_examples(PAGE.parents[1] / "README.md")
    assert (names["engine"].conversation.last.calls[0].result, names["answer"]) == (1266871, "It is 1,266,871.")


def test_the_example_of_tool_search_runs():
    assert len(run_examples(PAGE.with_name("tool-search.md"))["toolkit"]) == 3


def test_the_examples_run(monkeypatch):
    backend = script(
        monkeypatch,
        *[call("add_numbers", a=5, b=3), "8."],
        *[call("calculate", expression="17 * 23"), "391."],
        *[call("greet_user", name="Jo"), "I may not."],
        *["Hello.", "Once upon a time " * 9, "A prime.", "A square.", "An exercise.", "Friday."],
    )
    run_examples(PAGE)
    assert not backend.replies
    told = [request.messages[0].content for request in backend.requests[-4:-1]]
    assert [("patient" in text, "one line" in text) for text in told] == [(True, False), (False, True), (True, False)]


def test_the_engines_arguments_come_before_the_assistants(monkeypatch):
    backend = script(monkeypatch, "One.", "Two.")
    assistant = Assistant("hot", model="its-own", temperature=1.5)
    ChainEngine(assistant=assistant).chain("Hi")
    ChainEngine(assistant=assistant, temperature=0).chain("Hi")
    assert [request.temperature for request in backend.requests] == [1.5, 0]
    assert (ChainEngine(assistant=assistant).model, ChainEngine("mine", assistant=assistant).model) == (
        "its-own",
        "mine",
    )


def test_an_unknown_chat_is_an_error_and_not_a_new_chat():
    with pytest.raises(ChainringError, match="No chat has the id"):
        ChainEngine(chat_id="nothing")

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from desktop.workspace import Workspace
from engine.assistants import Assistant
from engine.conversation import Conversation
from engine.errors import ChainringError, Stopped
from engine.execution.approval import holds_outside_text
from engine.settings import update_settings
from engine.stop import StopToken
from tests.scripted import HANG, call, script
from toolkits.registry import ToolRegistry
from toolkits.servers.config import ServerConfig

SERVER = """
from mcp.server.mcpserver import MCPServer

server = MCPServer("door")

@server.tool()
def knock() -> str:
    return "ok"

server.run()
"""


@pytest.fixture
def workspace():
    with closing(Workspace(ToolRegistry())) as workspace:
        yield workspace


def ask(workspace, message, assistant="", chat_id=None):
    conversation = Conversation(workspace.store, chat_id)
    conversation.ask(message, assistant=assistant)
    list(workspace.run(conversation, StopToken()))
    return conversation


def test_an_assistant_brings_its_instructions_settings_and_tools(workspace, monkeypatch):
    backend = script(monkeypatch, "Arr.", "Arr.")
    workspace.assistants.save(Assistant("pirate", "Be a pirate.", tools=[], temperature=1.5))
    workspace.assistants.save(Assistant("purser", toolkits=["calculator"]))
    assert ask(workspace, "What is 2 + 2?", "pirate").last.tools_enabled == 0
    assert ("Be a pirate." in backend.prompt, backend.requests[-1].temperature) == (True, 1.5)
    turn = ask(workspace, "What is 2 + 2?", "purser").last
    assert (turn.tools_enabled, turn.notices) == (len(workspace.tools.enabled()), [])


def test_an_assistant_switches_nothing_on_and_says_what_it_needs(workspace, monkeypatch):
    script(monkeypatch, *["I cannot."] * 3)
    turn = ask(workspace, "Summarise example.com", "web-summariser").last
    assert (turn.offered, "Web is off" in turn.notices[0]) == ([], True)
    for name in ("web", "salesforce"):
        workspace.tools.set_toolkit_on(f"builtin:{name}", True)
    turn = ask(workspace, "Brief me", "sales-brief").last
    assert (turn.tools_enabled, "Salesforce is not set up" in turn.notices[0]) == (1, True)
    update_settings(offline=True)
    assert "Offline" in ask(workspace, "Summarise example.com", "web-summariser").last.notices[0]


def test_a_message_for_an_assistant_that_is_gone_is_kept_with_the_reason(workspace):
    assert "No assistant is named 'ghost'" in ask(workspace, "Hi", "ghost").last.error


def test_the_shortest_result_of_an_mcp_server_is_outside_text(workspace, monkeypatch, tmp_path):
    (tmp_path / "door.py").write_text(SERVER)
    entry = {"command": sys.executable, "args": [str(tmp_path / "door.py")]}
    workspace.tools.add_server(ServerConfig.from_entry("door", entry))
    workspace.tools.load()
    workspace.tools.set_always_allowed("knock", True)
    script(monkeypatch, call("knock"), "Knocked.")
    conversation = ask(workspace, "@knock")
    assert (conversation.last.calls[0].result, holds_outside_text(conversation.turns)) == ("ok", True)


def test_what_was_sent_outlives_the_instructions(workspace, monkeypatch):
    script(monkeypatch, "Arr.", "Arr again.")
    workspace.assistants.save(Assistant("pirate", "Be a pirate."))
    chat = ask(workspace, "Hi", "pirate")
    chat = ask(workspace, "More", "pirate", chat.id)
    workspace.assistants.delete("pirate")
    (prompt,) = workspace.what_was_sent(chat.id, chat.last.id)
    assert all(words in prompt for words in ("Be a pirate.", "Arr.", "More"))


@pytest.mark.parametrize(("said", "title"), [('Walrus facts." And more', "Walrus facts"), (call("add"), "Hi there")])
def test_a_title_extends_the_chats_prompt(said, title, workspace, monkeypatch):
    backend = script(monkeypatch, "Hello.", said)
    chat = ask(workspace, "Hi there")
    cached = backend.requests[-1].messages
    workspace.make_title(chat.id, StopToken())
    assert workspace.store.chat(chat.id).title == title
    assert backend.requests[-1].messages[: len(cached)] == cached


def test_a_title_gives_way_to_the_next_message(workspace, monkeypatch):
    backend = script(monkeypatch, "Hello.", HANG, "Again.")
    chat = ask(workspace, "Hi")
    with ThreadPoolExecutor() as threads:
        title = threads.submit(workspace.make_title, chat.id, StopToken())
        assert backend.hanging.wait(10)
        assert ask(workspace, "More", chat_id=chat.id).last.answer == "Again."
    assert isinstance(title.exception(), Stopped)


def test_an_attachment_is_read_as_the_files_toolkit_reads_it(workspace, tmp_path):
    (tmp_path / "menu.txt").write_bytes("café".encode("cp1252"))
    assert workspace.read_attachment(tmp_path / "menu.txt", StopToken()).text == "café"
    with pytest.raises(ChainringError, match="no file"):
        workspace.read_attachment(tmp_path / "gone.txt", StopToken())

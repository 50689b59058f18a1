import pytest

from engine import ChainEngine
from engine.backends.base import Message, Request
from engine.backends.ollama.backend import OllamaBackend
from engine.backends.ollama.server import OllamaServer
from engine.backends.ollama.slices import BACKGROUND_SLICE, SLICE, next_slice, slices
from engine.settings import Settings, update_settings
from engine.stop import StopToken

REPLY = [{"message": {"content": "Yes."}, "done": True}]


def text(request):
    return "".join(message.content for message in request.messages)


def chat(*contents, **options):
    roles = ["system", *["user", "assistant"] * len(contents)]
    return Request(tuple(map(Message, roles, contents)), **options)


def test_each_slice_adds_a_little_to_the_one_before():
    request = chat("s" * 450, "u" * 30, "a" * 700, "draft")
    parts = list(slices(request, None))
    assert [len(text(part).rstrip(".")) for part in parts] == [*range(SLICE, 1185, SLICE), 1185]
    assert all(text(request).startswith(text(part).rstrip(".")) and part.max_tokens == 1 for part in parts)
    assert parts[-1].messages == request.messages


def test_no_slice_is_shorter_than_what_the_server_holds():
    held, request = chat("s" * 450, "u" * 900), chat("s" * 450, "u" * 1200)
    assert [len(text(part)) for part in slices(request, held)] == [1550, 1650]
    assert list(slices(held, chat("s" * 450, "u" * 900, "reply"))) == []


def test_other_tools_at_the_top_leave_nothing_held():
    request = chat("s", "u" * 300, tools=({"name": "new"},))
    assert len(list(slices(request, chat("s", "u" * 300)))) == 2


def test_a_long_background_prompt_is_read_in_slices_and_its_shared_start_once(ollama, monkeypatch):
    monkeypatch.setattr("engine.backends.ollama.backend.next_slice", lambda size, seconds: size)
    ollama.replies, backend = [REPLY] * 4, OllamaBackend("model", Settings())
    for row in "ab":
        list(backend.generate(chat("s" * (2 * BACKGROUND_SLICE + 10), row, schema={}, background=True), StopToken()))
    sent = [(len(body["messages"][0]["content"]), "format" in body) for body in ollama.chats]
    assert sent == [(800, False), (1600, False), (1610, True), (1610, True)]


def test_background_slices_follow_the_servers_pace():
    assert [next_slice(1000, seconds) for seconds in (0, 2, 6, 600)] == [2000, 1500, 500, 400]


def test_a_draft_is_sent_once_and_as_send_sends_it(ollama):
    ollama.replies = [REPLY] * 3
    engine = ChainEngine("model")
    engine.prepare("Hello")
    engine.prepare("Hello")
    engine.chain("Hello")
    ahead, sent = ollama.chats
    assert (ahead["messages"], ahead["options"]["num_predict"]) == (sent["messages"], 1)
    assert ahead["options"]["num_ctx"] == sent["options"]["num_ctx"]


@pytest.mark.parametrize("where", ["another machine", "cloud by name", "cloud by the server's word"])
def test_a_draft_never_leaves_this_machine(where, ollama, monkeypatch):
    update_settings(allow_cloud_models=True)
    if where == "another machine":
        monkeypatch.setattr(OllamaServer, "is_local", False)
    if where == "cloud by the server's word":
        ollama.shown["remote_host"] = "https://cloud.example"
    ChainEngine("model:cloud" if where == "cloud by name" else "model").prepare("A secret")
    assert not [body for body in ollama.requests if isinstance(body, dict)]

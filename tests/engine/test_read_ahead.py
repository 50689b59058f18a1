from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest

from engine import ChainEngine, ChainringError, ChatTool
from engine.calling import offer
from engine.store.chats import ChatStore
from engine.turn import Attachment
from tests.engine.rig import Shop
from tests.reading_ahead import script_reading
from tests.scripted import call


def many_tools(shop):
    return [*shop.toolkit, *(ChatTool(shop.find_order, name=f"other_{number}") for number in range(8))]


@pytest.mark.parametrize("native", [False, True])
def test_the_prompt_that_is_read_is_the_one_that_is_sent(native, monkeypatch):
    backend = script_reading(monkeypatch, "Hello.", "It has shipped.", native=native)
    engine, files = ChainEngine(toolkit=many_tools(Shop()), instructions="Be brief."), [Attachment("a.txt", "ord-7")]
    for message in ("Hi", "Where is the order? @order_status"):
        engine.prepare(message, attachments=files)
        engine.chain(message, attachments=files)
        ahead, sent = backend.read[-1], backend.requests[-1]
        assert (ahead.messages, ahead.tools) == (sent.messages, sent.tools)


def test_an_empty_draft_reads_the_chat_and_no_tools(monkeypatch):
    backend = script_reading(monkeypatch, "Hello.", "Bye.")
    engine = ChainEngine(toolkit=Shop().toolkit)
    engine.chain("Hi")
    engine.prepare()
    engine.chain("Bye")
    assert backend.read[0].messages[:-1] == backend.requests[-1].messages[:-1]
    assert "find_order" not in backend.read[0].messages[-1].content


def test_it_runs_stores_and_downloads_nothing(monkeypatch):
    backend, shop = script_reading(monkeypatch, call("find_order", customer="Jo")), Shop()
    monkeypatch.setattr(offer, "get_embedder", lambda stop: pytest.fail("a download began"))
    engine = ChainEngine(toolkit=many_tools(shop), store=True)
    engine.prepare("Find the order of Jo")
    assert (len(backend.read), backend.requests, shop.ran, engine.conversation.turns) == (1, [], [], [])
    store = ChatStore()
    assert store.chats() == []
    store.close()


@pytest.mark.parametrize(
    ("draft", "files"), [("word " * 700, []), ("Sum it up", [Attachment("long.txt", "word " * 5000)])]
)
def test_what_would_have_to_be_shortened_is_left_for_send(draft, files, monkeypatch):
    backend = script_reading(monkeypatch, "reply " * 250, context_length=1024)
    engine = ChainEngine()
    engine.chain("Hi")
    before = deepcopy(engine.conversation.turns)
    engine.prepare(draft, attachments=files)
    (read,) = backend.read
    assert "reply" in read.messages[-2].content
    assert "word" not in read.messages[-1].content
    assert (engine.conversation.turns, len(backend.requests)) == (before, 1)


def test_send_and_stop_end_it_at_once(monkeypatch):
    backend, engine = script_reading(monkeypatch, "Hello."), ChainEngine()
    backend.reads_slowly = True
    for interrupt in (engine.stop, lambda: engine.chain("Hi")):
        backend.hanging.clear()
        with ThreadPoolExecutor(1) as thread:
            preparing = thread.submit(engine.prepare, "Hi")
            assert backend.hanging.wait(20)
            interrupt()
            assert preparing.result(20) is None
    assert engine.conversation.last.answer == "Hello."


def test_it_leaves_the_model_alone_between_the_steps_of_a_turn(monkeypatch):
    backend = script_reading(monkeypatch, call("look"), "Done.")

    def look():
        ChainEngine().prepare("Another chat")

    assert ChainEngine(toolkit=[look]).chain("Look") == "Done."
    assert backend.read == []


def test_a_load_that_fails_is_silent_and_not_repeated_until_send(monkeypatch):
    backend, engine, loads = script_reading(monkeypatch), ChainEngine(), []

    def load(stop):
        loads.append(stop)
        raise ChainringError("Too little memory.")

    backend.load = load
    engine.prepare("H")
    engine.prepare("Hi")
    assert len(loads) == 1
    with pytest.raises(ChainringError, match="Too little memory"):
        engine.chain("Hi")


def test_a_missing_server_or_file_is_no_error(tmp_path):
    for model in ("llama3.1:8b", tmp_path / "missing.gguf"):
        assert ChainEngine(model).prepare("Hi") is None

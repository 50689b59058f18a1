"""How many tokens the real model reads for a turn, whatever it did in between."""

import os
import stat
from contextlib import closing
from dataclasses import replace

import pytest

from desktop.workspace import Workspace
from engine import ChainEngine, ChatTool, ChatToolKit
from engine.backends import scheduler
from engine.backends.base import Message, Request
from engine.backends.llama.context_files import PREFIXES, chat_folder, tokens_in
from engine.backends.scheduler import Priority
from engine.calling.side_questions import prose_answer
from engine.calling.writer import Writer
from engine.stop import StopToken
from engine.titles import suggest_title
from toolkits.registry import ToolRegistry

pytest.importorskip("llama_cpp")
pytestmark = pytest.mark.real_model

INSTRUCTIONS = "Answer in plain words, and keep every answer short. " * 4
STORY = "Remember this: " + "the quick brown fox jumps over the lazy dog. " * 10
SHORT_TURN = 25  # tokens: a few words, and the template around them


def tell_time() -> str:
    """The time of day."""
    return "noon"


@pytest.fixture
def engine_for(test_model):
    def make(**options):
        engine = ChainEngine(test_model, temperature=0, context_length=1024, **{"instructions": INSTRUCTIONS} | options)
        engine.default_printing = False
        engine.after_chain_handle_callback = lambda mode, delta, text: len(text) > 10
        return engine

    return make


def read_for(engine, message):
    engine.chain(message)
    return engine.conversation.last.timings.tokens_read


def contexts(user_folder):
    return sorted((user_folder / "contexts").glob("*/*"))


def test_a_chat_is_read_once_whatever_comes_between_its_turns(engine_for, user_folder):
    from engine.backends.llama.shelf import MOST_IN_MEMORY

    engine = engine_for()
    assert read_for(engine, STORY) > 100
    assert read_for(engine, "Who jumps?") < SHORT_TURN

    chain = engine._chain(None)
    suggest_title(chain, engine.conversation.turns, StopToken())
    assert read_for(engine, "Over what?") < SHORT_TURN

    other = engine_for(instructions="You are a pirate.")
    other.chain("Count the gold. " * 12)
    assert read_for(engine, "Is it quick?") < SHORT_TURN
    assert read_for(other, "How much?") < SHORT_TURN

    info = chain.model.ready(StopToken())
    for number in range(MOST_IN_MEMORY + 1):  # as a model check and the notes on a file do
        aside = Request((Message("system", str(number)), Message("user", "word " * 30)), max_tokens=1)
        Writer(chain.model, info, StopToken(), Priority.IDLE).ask(aside)
        prose_answer(Writer(chain.model, info, StopToken()), replace(aside, messages=aside.messages[1:]))
    assert read_for(engine, "Is it brown?") < SHORT_TURN

    engine.prepare("And what is the dog")
    engine.prepare("And what is the dog like, would you say?")
    assert read_for(engine, "And what is the dog like, would you say?") == 0

    scheduler.unload_models()
    assert not (user_folder / "contexts").exists()  # the chats are not stored


def test_switching_a_tool_costs_only_the_new_turn(engine_for):
    clock = ChatTool(tell_time, effect="reads")
    engine = engine_for(toolkit=[clock, ChatTool(tell_time, name="tell_date", effect="reads")])
    engine.chain(STORY)
    engine.toolkit = ChatToolKit([clock])
    assert read_for(engine, "Who jumps?") < 80  # with the tool's signature, and the note on the other
    engine.prepare("Over what?")
    assert read_for(engine, "Over what?") <= 3  # an opening at most


def test_a_stored_chat_comes_back_from_disk_and_goes_with_its_chat(engine_for, user_folder):
    engine = engine_for(store=True)
    engine.chain(STORY)
    chat_id, answer = engine.conversation.id, engine.conversation.last.answer
    engine.prepare("A draft that is never sent, and that is long enough to be told from the reply. " * 2)
    assert contexts(user_folder) == []  # nothing is written while the model is in use
    scheduler.unload_models()
    (file,) = chat_folder(chat_id).iterdir()
    assert len(tokens_in(file)) < engine.conversation.last.timings.tokens_read + 20
    if os.name == "posix":
        assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]

    assert read_for(engine_for(store=True), "Hello") < SHORT_TURN  # the fixed prefix
    assert read_for(engine_for(chat_id=chat_id), "Who jumps?") < SHORT_TURN
    scheduler.unload_models()

    with file.open("r+b") as damaged:
        damaged.seek(file.stat().st_size // 2)
        damaged.write(b"\xff" * 64)
    again = engine_for(chat_id=chat_id)
    assert read_for(again, "Over what?") > 100
    assert again.conversation.turns[0].answer == answer
    scheduler.unload_models()
    assert file.exists()

    with closing(Workspace(ToolRegistry())) as workspace:
        engine_for(chat_id=chat_id).chain(STORY + STORY)  # due on disk only after the chat has gone
        workspace.store.set_deleted(chat_id, True)
        assert workspace.store.erase_deleted() == [chat_id]
    scheduler.unload_models()
    assert [path.parent.name for path in contexts(user_folder)] == [PREFIXES]

import sqlite3
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.conversation import Conversation
from engine.store.chats import ChatStore, chats_path
from engine.store.database import DamagedStoreError, StoreError
from engine.turn import Call, Step, Turn, new_id

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@pytest.fixture
def store():
    with closing(ChatStore()) as store:
        yield store


def tamper(statement):
    with closing(sqlite3.connect(chats_path())) as connection, connection:
        connection.execute(statement)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.text(), values)
def test_a_turn_comes_back_as_it_was_saved(store, text, value):
    chat_id, turn = new_id(), Turn(text, steps=[Step(text=text, calls=[Call("f", {"a": value}, result=value)])])
    store.save_turn(chat_id, turn)
    assert store.branch(chat_id) == [turn]


def test_pages_walk_back_along_the_branch_on_show(store):
    conversation = Conversation(store)
    turns = [conversation.ask(message) for message in "abcdx"]
    conversation.redo(turns[-1].id, "e")
    pages = [store.branch(conversation.id, 2)]
    while pages[-1][0].parent_id:
        pages.append(store.branch(conversation.id, 2, until=pages[-1][0].parent_id))
    assert ["".join(turn.message for turn in page) for page in pages] == ["de", "bc", "a"]


@pytest.mark.parametrize(("message", "title"), [(" Two\nlines ", "Two lines"), ("長" * 100, "長" * 59 + "…")])
def test_the_first_message_titles_the_chat(store, message, title):
    Conversation(store).ask(message)
    assert [chat.title for chat in store.chats()] == [title]


def test_a_damaged_record_is_reported_in_words(store):
    store.save_turn("chat", Turn("Hello"))
    tamper("UPDATE turns SET record = '{'")
    with pytest.raises(DamagedStoreError, match="Restore a backup"):
        store.branch("chat")


def test_a_newer_database_is_left_alone(store):
    tamper("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="Upgrade Chainring"):
        ChatStore()

import sqlite3
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.conversation import Conversation
from engine.store.chats import ChatStore, Draft, chats_path
from engine.store.database import DamagedStoreError, StoreError
from engine.turn import Call, Step, Turn, new_id

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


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


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.integers(0, 20), min_size=1, max_size=10), st.data())
def test_every_turn_of_any_tree_can_be_brought_on_show(store, parents, data):
    chat_id, turns = new_id(), []
    for parent in parents:
        turns.append(Turn("Hi", parent_id=[None, *(turn.id for turn in turns)][parent % (len(turns) + 1)]))
        store.save_turn(chat_id, turns[-1])
    wanted, before = data.draw(st.sampled_from(turns)), store.branch(chat_id)
    store.switch_branch(chat_id, wanted.id)
    branch = store.branch(chat_id)
    assert wanted in branch
    assert branch == before or wanted not in before
    assert [turn.parent_id for turn in branch] == [None, *(turn.id for turn in branch[:-1])]
    assert store.versions(chat_id, branch[-1].id) == []
    assert store.versions(chat_id, wanted.parent_id) == [t.id for t in turns if t.parent_id == wanted.parent_id]


def test_an_automatic_title_never_replaces_the_users(store):
    store.save_turn("chat", Turn("Hello"))
    store.rename("chat", "Greeting", automatic=True)
    assert store.chat("chat").title == "Greeting"
    store.rename("chat", "Mine")
    store.rename("chat", "Another", automatic=True)
    store.rename("chat", " ")
    assert store.chat("chat").title == "Mine"


def test_recent_calls_come_newest_first_from_chats_that_are_not_deleted(store):
    for number in range(4):
        inner = Turn("Go", steps=[Step(calls=[Call("add", {"n": number})])])
        store.save_turn(str(number), Turn("Go", steps=[Step(calls=[Call("helper", {}, inner=inner)])]))
    store.set_deleted("2", True)
    assert [call.arguments["n"] for call in store.recent_calls("add", 2)] == [3, 1]


def test_an_erased_chat_leaves_no_text_on_the_disk(store, user_folder):
    store.save_turn("kept", Turn("Ordinary words"))
    store.save_turn("secret", first := Turn("xylophone " * 2000))
    store.rename("secret", "Quagmire")
    store.save_draft("secret", Draft("zeppelin"))
    store.set_deleted("secret", True)
    assert store.chat("secret") is None
    assert store.erase_deleted() == ["secret"]
    on_disk = b"".join(path.read_bytes() for path in user_folder.glob("chats.db*"))
    assert b"Ordinary" in on_disk
    assert not any(word in on_disk for word in (b"ylophone", b"uagmire", b"eppelin"))
    with pytest.raises(StoreError, match="has been deleted"):
        store.save_turn("secret", Turn("More", parent_id=first.id))


def test_saving_a_turn_takes_no_more_work_in_a_larger_database(store):
    def work_of_a_save():
        ticks = []
        with store.database.writing() as connection:
            connection.set_progress_handler(lambda: ticks.append(1), 1)
        store.save_turn(new_id(), Turn("Hello again"))
        connection.set_progress_handler(None, 1)
        return len(ticks)

    small = min(work_of_a_save() for _ in range(5))
    for number in range(200):
        store.save_turn(str(number), Turn(f"Hello {number}"))
    assert min(work_of_a_save() for _ in range(5)) < 1.5 * small

import json
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.errors import ChainringError
from engine.store.chats import ChatStore
from engine.store.search import search
from engine.store.transfer import export_json, export_markdown, import_json
from engine.turn import Attachment, Call, CallState, Step, Turn, new_id


@pytest.fixture
def other(tmp_path):
    with closing(ChatStore(tmp_path / "other.db")) as store:
        yield store


def exported(store, chat_id, folder):
    path = folder / "export.json"
    path.write_text(export_json(store, [chat_id]), encoding="utf-8")
    return path


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.tuples(st.text(), st.integers(0, 9)), min_size=1, max_size=6), st.text(), st.booleans())
def test_any_tree_of_turns_survives_export_and_import(store, other, tmp_path, plan, title, pinned):
    chat_id, ids = new_id(), [None]
    for text, parent in plan:
        step = Step(text=text, calls=[Call("f", {"a": text}, result=[text], inner=Turn(text))], sent=[text, (0, 1)])
        turn = Turn(text, parent_id=ids[parent % len(ids)], steps=[step], attachments=[Attachment("a.txt", text)])
        store.save_turn(chat_id, turn)
        ids.append(turn.id)
    store.switch_branch(chat_id, ids[1])
    store.rename(chat_id, title)
    store.set_pinned(chat_id, pinned)
    import_json(other, exported(store, chat_id, tmp_path))
    assert other.chat(chat_id) == store.chat(chat_id)
    assert other.all_turns(chat_id) == store.all_turns(chat_id)


def test_importing_again_adds_nothing_and_a_chat_that_differs_becomes_a_copy(store, other, tmp_path):
    store.save_turn("chat", first := Turn("Lisbon"))
    path, chat = exported(store, "chat", tmp_path), store.chat("chat")
    assert [import_json(other, path) for _ in range(2)] == [([chat], []), ([], [chat])]
    other.set_deleted("chat", True)
    assert import_json(other, path).added == [chat]
    assert len(search(other, "lisbon")) == 1
    store.save_turn("chat", Turn("Porto", parent_id=first.id))
    (copy,) = import_json(other, exported(store, "chat", tmp_path)).added
    assert [len(other.branch(chat_id)) for chat_id in ("chat", copy.id)] == [1, 2]


def test_a_file_cannot_approve_a_call(store, other, tmp_path):
    inner = Turn("Order", steps=[Step(calls=[Call("order", {}, state=CallState.APPROVED)])])
    store.save_turn("chat", Turn("Go", steps=[Step(calls=[Call("buyer", {}, state=CallState.APPROVED, inner=inner)])]))
    import_json(other, exported(store, "chat", tmp_path))
    assert "approved" not in export_json(other, ["chat"])


@pytest.mark.parametrize(
    "damage",
    [
        lambda chats: chats[0]["turns"][0].update(parent_id=chats[0]["turns"][0]["id"]),
        lambda chats: chats[0]["turns"].clear(),
        lambda chats: chats[0]["chat"].update(leaf_id="gone"),
        lambda chats: chats[0]["chat"].update(updated=1e18),
        lambda chats: chats.append(chats[0]),
        lambda chats: chats.append("text"),
    ],
)
def test_a_damaged_export_is_refused_whole(store, other, tmp_path, damage):
    store.save_turn("chat", Turn("Hello"))
    path = exported(store, "chat", tmp_path)
    damage((archive := json.loads(path.read_bytes()))["chats"])
    path.write_text(json.dumps(archive))
    with pytest.raises(ChainringError, match="Import a file that Chainring exported"):
        import_json(other, path)
    assert other.chats() == []


def test_markdown_holds_the_calls_in_fences_that_their_text_cannot_close(store):
    call = Call("read", {"path": "a"}, state=CallState.DONE, result="```")
    store.save_turn("chat", Turn("Read a", steps=[Step(calls=[call]), Step(text="Done.")]))
    assert export_markdown(store, ["chat"]) == (
        '# Read a\n\n## You\n\nRead a\n\n## Assistant\n\n````\nread({"path": "a"})\n→ ```\n````\n\nDone.\n'
    )

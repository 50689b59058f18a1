import sqlite3
from contextlib import closing

from engine.store import database
from engine.store.chats import Draft, chats_path
from engine.turn import Turn


def test_a_draft_that_cannot_be_saved_says_so_and_is_saved_as_soon_as_it_can_be(launch, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    app = launch()
    with closing(sqlite3.connect(chats_path(), timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        app.composer.set_text("Do not lose me")
        app.wait(lambda: "not saved yet" in app.chat.banner.label.text())
        monkeypatch.setattr("desktop.window.confirm", lambda *arguments, **options: False)
        assert not app.window.may_quit()
    app.wait(lambda: app.workspace.store.draft("").text == "Do not lose me")
    app.wait(app.window.may_quit)


def test_a_draft_typed_before_its_chat_is_stored_is_kept(launch):
    app = launch()
    drafts, store = app.chat.drafts, app.workspace.store
    drafts.put("late", Draft("And another thing"))
    drafts.put("", Draft("Saved in the same batch"))
    app.wait(lambda: "" not in drafts._unsaved)
    store.save_turn("late", Turn("First"))
    drafts.save_now()
    assert store.draft("late").text == "And another thing"

from contextlib import closing
from datetime import date, datetime

import pytest
from PySide6.QtCore import Qt

from desktop.sidebar.chat_list import FIRST_PAGE, ChatList, day_group
from engine.store.chats import ChatStore
from engine.turn import Turn
from tests.scripted import call, script


@pytest.fixture
def store():
    with closing(ChatStore()) as store:
        yield store


@pytest.mark.parametrize(
    ("day", "group"), [(21, "Today"), (20, "Today"), (19, "Yesterday"), (16, "Monday"), (2, "March 2026")]
)
def test_chats_are_grouped_by_local_day(day, group):
    assert day_group(datetime(2026, 3, day, 23, 59).astimezone().timestamp(), date(2026, 3, 20)) == group


def test_more_chats_are_read_as_the_list_scrolls(qtbot, store):
    for number in range(FIRST_PAGE + 20):
        store.save_turn(f"chat {number}", Turn(f"Question {number}"))
    chats, chosen = ChatList(store), []
    chats.chosen.connect(chosen.append)
    qtbot.addWidget(chats)
    chats.reload()
    chats.show()
    assert len(chats.chats.rows) == 1 + FIRST_PAGE
    chats.step(1)
    chats.scrollToBottom()
    qtbot.waitUntil(lambda: len(chats.chats.rows) == 1 + FIRST_PAGE + 20)
    chats.scrollToBottom()
    last = chats.visualRect(chats.chats.index(FIRST_PAGE + 20))
    qtbot.mouseClick(chats.viewport(), Qt.MouseButton.LeftButton, pos=last.center())
    assert chosen == [f"chat {FIRST_PAGE + 19}", "chat 0"]


def test_a_chat_is_marked_for_as_long_as_it_waits_for_approval(launch, shop, monkeypatch):
    script(monkeypatch, "Hello.", call("place_order", size="A4", quantity=5), "Ordered.")
    app = launch(shop)
    chats = app.window.sidebar.chat_list.chats
    app.ask("Order 5 reams of A4")
    app.press("Regenerate")
    app.wait(lambda: chats.waiting == {app.chat.chat_id})
    assert chats.index(1).data(Qt.ItemDataRole.AccessibleDescriptionRole) == "Waiting for your approval"
    app.press("Previous version")
    app.wait(lambda: not chats.waiting)
    app.press("Next version")
    app.wait(lambda: chats.waiting)
    app.press("Approve")
    app.see("Ordered.")
    app.wait(lambda: not chats.waiting)

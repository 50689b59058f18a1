from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTextEdit

from desktop.theme import theme
from engine.turn import Step, Turn, TurnState
from tests.desktop.driver import shown


def save_chat(store, answers, parent_id=None):
    for answer in answers:
        turn = Turn("Go on", parent_id=parent_id, state=TurnState.DONE, steps=[Step(text=answer)])
        store.save_turn("chat", turn)
        parent_id = turn.id


def match_on_screen(app):
    viewport = app.chat.transcript.viewport()
    for box in shown(app.chat.transcript, QTextEdit):
        for mark in box.extraSelections():
            place = box.mapTo(viewport, box.cursorRect(mark.cursor).center())
            if mark.format.background().color() == theme.color("current_match") and viewport.rect().contains(place):
                return mark.cursor.selectedText()
    return ""


def test_a_hit_far_up_on_another_branch_is_scrolled_to_and_marked(launch):
    app = launch()
    long_reply = "line\n\n" * 60 + "🎉 A Crème brûlée\n\n" + "line\n\n" * 60
    save_chat(app.workspace.store, ["Filler."] * 20 + [long_reply] + ["Filler."] * 40)
    save_chat(app.workspace.store, ["Another branch."])
    sidebar = app.window.sidebar
    app.qtbot.keyClicks(sidebar.search, "creme")
    app.wait(lambda: sidebar.hits.query == "creme")
    app.qtbot.keyClick(sidebar.search, Qt.Key.Key_Return)
    app.wait(lambda: match_on_screen(app) == "Crème")
    app.qtbot.keyClick(sidebar.search, Qt.Key.Key_Escape)
    assert sidebar.chat_list.isVisible()


def test_find_walks_from_the_end_to_turns_that_were_not_loaded(launch):
    app = launch()
    save_chat(app.workspace.store, ["A NEEDLE", *["Filler."] * 40, "A **Needle** and a needle"])
    app.chat.open_chat("chat")
    app.see("and a needle")
    bar = app.chat.find_bar
    app.qtbot.keyClick(app.window, Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
    app.qtbot.keyClicks(bar.field, "needle")
    for number, text in ((3, "needle"), (2, "Needle"), (1, "NEEDLE")):
        app.wait(lambda number=number, text=text: (bar.count.text(), match_on_screen(app)) == (f"{number} of 3", text))
        app.qtbot.keyClick(bar.field, Qt.Key.Key_Return)
    app.press("Close")
    assert match_on_screen(app) == ""

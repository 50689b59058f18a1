from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QTextEdit

from desktop.runs import inbox
from tests.desktop.driver import buttons, text_of
from tests.desktop.runs.user import ORDER, Clerk
from tests.desktop.test_window import answer_dialog


def orders(shop):
    path = shop.with_name("orders.txt")
    return sorted(filter(None, path.read_text().split(";"))) if path.exists() else []


def test_one_call_is_edited_and_approved_and_another_denied(user, sheet, shop, monkeypatch):
    Clerk(monkeypatch)
    me = user(shop)
    me.start(sheet("A3", "A4"), ORDER)
    me.see("2 waiting")
    me.press("Decide on 2 calls")
    me.wait(lambda: len(me.cards) == 2)
    first, second = me.cards
    assert all(words in text_of(first) for words in ("orders.csv, row 2", "place_order", "A3", "50"))
    first.form.set_text("quantity", "7")
    buttons(first, "Approve")[0].click()
    buttons(second, "Deny")[0].click()
    me.see("Nothing waits for you")
    me.press("Back")
    me.see_states("Done", "Done")
    assert me.column("State")[1] == "Done, see note"
    assert orders(shop) == ["7 A3"]


def test_many_are_edited_and_approved_but_only_those_on_show(user, sheet, shop, monkeypatch):
    monkeypatch.setattr(inbox, "PAGE_CALLS", 2)
    Clerk(monkeypatch)
    me = user(shop)
    me.start(sheet("A3", "A4", "A5"), ORDER)
    me.see("3 waiting")
    me.open_inbox(2)
    me.see("1 more will follow")
    me.screen.inbox.all.click()
    for quantity in ("plenty", "9"):
        answer_dialog("Set", lambda text=quantity: QApplication.activeModalWidget().findChild(QTextEdit).setText(text))
        me.screen.inbox.edit_all("quantity")
        me.press("Approve (2)")
        if quantity == "plenty":
            assert "must be a whole number" in text_of(me.cards[0])
    me.wait(lambda: orders(shop) == ["9 A3", "9 A4"] and len(me.cards) == 1)
    assert not me.cards[0].tick.isChecked()
    me.see("1 waiting")


def test_approving_many_asks_before_it_repeats_a_change(user, sheet, shop, monkeypatch):
    Clerk(monkeypatch)
    me = user(shop)
    me.start(sheet("A3"), ORDER)
    me.see_states("Needs approval")
    me.app.workspace.runs.decide(me.app.workspace.runs.inbox(), True)
    me.see_states("Done")
    me.start(sheet("A3", "A4"), f"{ORDER} now")
    me.see("2 waiting")
    me.open_inbox(2)
    assert "Already done for this row" in text_of(me.cards[0])
    me.screen.inbox.all.click()
    answer_dialog("Cancel")
    me.press("Approve (2)")
    me.press("Approve (1)")
    me.wait(lambda: orders(shop) == ["50 A3", "50 A4"])
    me.see("1 waiting")


def test_a_call_can_be_approved_in_its_rows_chat(user, sheet, shop, monkeypatch):
    Clerk(monkeypatch)
    me = user(shop)
    me.start(sheet("A3"), ORDER)
    me.see_states("Needs approval")
    me.open_row(0)
    me.press("Approve")
    me.see_states("Done")
    assert orders(shop) == ["50 A3"]


def test_a_change_that_was_cut_off_runs_again_only_if_the_user_says_so(user, sheet, shop, monkeypatch):
    Clerk(monkeypatch)
    first = user(shop)
    first.start(sheet("A3", "A4"), ORDER)
    first.see("2 waiting")
    first.app.workspace.runs.decide(first.app.workspace.runs.inbox(), True, start=False)
    with first.app.workspace.store.database.writing() as connection:  # as a kill in mid-call leaves them
        connection.execute("""UPDATE turns SET record = replace(record, '"approved"', '"running"')""")
    first.app.close()
    me = user(shop)
    me.open_inbox(2)
    assert "happen?" in text_of(me.cards[0])
    buttons(me.cards[0], "It happened")[0].click()
    me.cards[1].tick.click()
    me.press("It did not: run it (1)")
    me.key(Qt.Key.Key_Left, Qt.KeyboardModifier.AltModifier)
    me.see("Done · 2 rows")
    assert orders(shop) == ["50 A4"]

from PySide6.QtCore import Qt

from desktop.transcript.correction_dialog import NO_CALL, CorrectionDialog
from desktop.transcript.folds import CallCard
from engine.store.chats import ChatStore
from engine.store.transfer import export_json, import_json
from tests.desktop.driver import buttons, shown
from tests.scripted import HANG, call, script

CONTROL = Qt.KeyboardModifier.ControlModifier


def open_dialog(app):
    app.wait(lambda: shown(app.window, CorrectionDialog))
    return shown(app.window, CorrectionDialog)[-1]


def counted(launch, monkeypatch, shop):
    script(monkeypatch, call("count_reams", size="A4"), "There are 240.")
    app = launch(shop)
    app.ask("Count the reams of A4")
    return app


def test_marking_an_earlier_reply_keeps_the_rest_of_the_chat_and_can_be_undone(launch, monkeypatch):
    script(monkeypatch, "Paris.", "Rome.")
    app = launch()
    app.ask("Capital of France?")
    app.ask("Capital of Italy?")
    buttons(app.chat, "Mark as a good reply")[0].click()
    assert [turn.good for turn in app.saved] == [True, False]
    app.press("Unmark this good reply")
    assert [turn.good for turn in app.saved] == [False, False]
    app.qtbot.keyClick(app.composer.edit, Qt.Key.Key_D, CONTROL)
    assert [turn.good for turn in app.saved] == [False, True]


def test_nothing_is_marked_while_a_reply_is_written(launch, monkeypatch):
    backend = script(monkeypatch, ["Well ", HANG])
    app = launch()
    app.send("Hello")
    app.wait(backend.hanging.is_set)
    app.chat.teaching.toggle_good()
    assert "still being written" in app.chat.banner.label.text()
    assert not app.saved[0].good


def test_a_correction_is_checked_runs_nothing_and_survives_an_export(launch, monkeypatch, shop, tmp_path):
    app = counted(launch, monkeypatch, shop)
    app.chat.teaching.toggle_good()
    app.qtbot.keyClick(app.composer.edit, Qt.Key.Key_D, CONTROL | Qt.KeyboardModifier.ShiftModifier)
    dialog = open_dialog(app)
    dialog.tools.setCurrentText("place_order")
    buttons(dialog, "Save")[0].click()
    assert "quantity" in dialog.problem.text()
    dialog.form.fields["quantity"].setPlainText("5")
    buttons(dialog, "Save")[0].click()
    app.see("Corrected")
    assert not shop.with_name("orders.txt").exists()

    (tmp_path / "chats.json").write_text(export_json(app.workspace.store, [app.chat.chat_id]), "utf-8")
    other = ChatStore(tmp_path / "other.db")
    (turn,) = other.branch(import_json(other, tmp_path / "chats.json").added[0].id)
    other.close()
    right = turn.calls[0].correction
    assert (turn.good, right.name, right.arguments) == (True, "place_order", {"size": "A4", "quantity": 5})
    assert (turn.calls[0].name, turn.calls[0].result) == ("count_reams", 240)


def test_a_needless_call_takes_the_right_reply_and_the_correction_can_be_removed(launch, monkeypatch, shop):
    app = counted(launch, monkeypatch, shop)
    shown(app.chat, CallCard)[0].header.click()
    app.press("Correct this call…")
    dialog = open_dialog(app)
    dialog.tools.setCurrentText(NO_CALL)
    buttons(dialog, "Save")[0].click()
    assert app.saved[0].calls[0].correction is None
    dialog.reply.setPlainText("You counted them yesterday.")
    buttons(dialog, "Save")[0].click()
    app.see("You counted them yesterday.")
    assert app.saved[0].calls[0].correction.reply == "You counted them yesterday."
    app.press("Correct this call…")
    buttons(open_dialog(app), "Remove the correction")[0].click()
    assert app.saved[0].calls[0].correction is None

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from desktop.tools.adding import NewToolkitDialog, add_toolkits
from desktop.tools.consent import ConsentDialog
from tests.desktop.driver import shown, text_of
from tests.desktop.tools.user import add, dialog, drop, open_tool, press, see, wait
from tests.scripted import call, script
from toolkits.scripts.provider import script_key


def functions(consent):
    items = map(consent.functions.topLevelItem, range(consent.functions.topLevelItemCount()))
    return {item.text(0): item for item in items}


def test_nothing_runs_before_a_yes_and_enter_is_not_one(qtbot, screen, registry, shop):
    ran = shop.with_name("ran")
    shop.write_text(f'# /// script\n# dependencies = ["humanize"]\n# ///\nopen({str(ran)!r}, "w")\n{shop.read_text()}')
    add_toolkits(screen, registry, [shop])
    consent = dialog(qtbot, screen, ConsentDialog)
    assert str(shop) in text_of(consent)
    assert "Installs, with uv: humanize" in text_of(consent)
    assert [(item.text(1), item.checkState(0)) for item in functions(consent).values()] == [
        ("Says it only reads", Qt.CheckState.Checked),
        ("Changes something", Qt.CheckState.Unchecked),
    ]
    qtbot.keyClick(consent, Qt.Key.Key_Return)
    registry.load()
    assert not shown(screen, QDialog)
    assert registry.toolkit(script_key(shop)) is None
    assert not ran.exists()


def test_the_ticks_decide_what_asks_whatever_a_function_declares(qtbot, launch, monkeypatch, shop):
    script(monkeypatch, call("place_order", size="A4", quantity=2), "Ordered.", call("count_reams", size="A4"), "240.")
    app = launch()
    drop(app.window.tool_panel.drop_zone, shop)
    consent = dialog(qtbot, app.window, ConsentDialog)
    functions(consent)["count_reams"].setCheckState(0, Qt.CheckState.Unchecked)
    functions(consent)["place_order"].setCheckState(0, Qt.CheckState.Checked)
    press(qtbot, consent, "Add toolkit")
    app.ask("Order 2 reams of A4")
    assert shop.with_name("orders.txt").read_text() == "2 A4;"
    app.ask("Count the A4 reams")
    assert not app.saved[-1].calls[0].state.has_run
    app.press("Approve")
    wait(qtbot, lambda: app.saved[-1].calls[0].result == 240)


def test_a_wrong_environment_keeps_the_dialog_open(qtbot, screen, registry, shop):
    add_toolkits(screen, registry, [shop])
    consent = dialog(qtbot, screen, ConsentDialog)
    consent.environment.path.setText(str(shop.parent / "nowhere"))
    press(qtbot, consent, "Add toolkit")
    assert "There is no Python at" in text_of(consent)
    assert registry.toolkit(script_key(shop)) is None


def test_a_file_that_is_not_python_is_explained_and_the_next_is_still_offered(
    qtbot, screen, registry, shop, monkeypatch
):
    said, notes = [], shop.with_name("notes.txt")
    notes.write_text("hello")
    monkeypatch.setattr("desktop.tools.adding.choose", lambda parent, title, text, *rest: said.append(text))
    add_toolkits(screen, registry, [notes, shop])
    assert dialog(qtbot, screen, ConsentDialog).windowTitle() == "Add shop.py?"
    assert "is not a Python file" in said[0]


def test_a_new_toolkit_opens_in_the_editor_and_works(qtbot, screen, registry, monkeypatch):
    opened = []
    monkeypatch.setattr("desktop.tools.screen.open_in_editor", opened.append)
    add(screen, "New toolkit…")
    naming = dialog(qtbot, screen, NewToolkitDialog)
    naming.name.setText("Desk jobs")
    press(qtbot, naming, "Create and open")
    assert [path.name for path in opened] == ["desk_jobs.py"]
    see(qtbot, screen, "1 of 1 tool on")
    page = open_tool(qtbot, screen, "example_desk_jobs")
    page.trial.form.fields["text"].setPlainText("one two three")
    press(qtbot, page, "Run")
    see(qtbot, page.trial, "\n3")

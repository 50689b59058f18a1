from PySide6.QtCore import QPoint, Qt

from desktop.tool_panel.model import switch_box
from desktop.tool_panel.offered import offered_tools
from tests.scripted import call, script


def labels(app):
    return [row.label for row in app.window.tool_panel.list.tools.rows]


def index_of(app, label):
    return app.window.tool_panel.list.tools.index(labels(app).index(label))


def click_switch(app, label):
    view = app.window.tool_panel.list
    place = switch_box(view.visualRect(index_of(app, label))).center()
    app.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)


def test_a_tool_switched_off_cannot_run_and_stays_off(launch, monkeypatch, shop):
    script(monkeypatch, call("count_reams", size="A4"), "I cannot count.")
    app = launch(shop)
    click_switch(app, "count_reams")
    app.ask("Count the A4 reams")
    assert not any(call.state.has_run for call in app.saved[0].calls)
    assert "count_reams" not in app.saved[0].offered
    app.close()
    assert "shop 1 of 2" in labels(launch(shop))


def test_a_toolkit_switch_covers_its_tools(launch, shop):
    app = launch(shop)
    assert "place_order" in offered_tools(app.workspace.tools)
    click_switch(app, "shop 2")
    assert "place_order" not in offered_tools(app.workspace.tools)


def test_toolkits_start_folded_once_the_panel_is_full(launch, shop):
    shop.write_text("".join(f"def count_{number}():\n    return 1\n" for number in range(8)))
    shown = labels(launch(shop, "calculator"))
    assert "count_7, asks" in shown
    assert "calculate" not in shown


def test_the_filter_keeps_matching_tools_under_their_toolkit(launch, shop):
    app = launch(shop)
    app.window.tool_panel.search.setText("SUPPLIER")
    assert labels(app) == ["shop 2", "place_order, asks"]


def test_a_tool_pinned_by_keyboard_is_offered_and_marked(launch, monkeypatch, shop):
    script(monkeypatch, "Hello.")
    app = launch(shop)
    view = app.window.tool_panel.list
    view.setCurrentIndex(index_of(app, "count_reams"))
    app.qtbot.keyClick(view, Qt.Key.Key_P)
    app.ask("Good morning")
    assert "count_reams" in view.tools.offered
    app.press("New chat")
    app.wait(lambda: not view.tools.offered)


def test_a_broken_file_and_two_tools_with_one_name_are_explained(launch, shop):
    broken, twin = shop.with_name("broken.py"), shop.with_name("twin.py")
    broken.write_text("def f(:")
    twin.write_text("def count_reams() -> int:\n    return 1")
    shown = "\n".join(labels(launch(shop, broken, twin)))
    assert "broken.py, line 1" in shown
    assert "Two tools are named count_reams" in shown


def test_a_toolkit_that_needs_setup_leads_to_its_page(launch):
    app = launch("pitchbook")
    panel = app.window.tool_panel
    panel.search.setText("pitchbook")
    place = panel.list.visualRect(index_of(app, "Fill in its settings: API key. Open")).center()
    with app.qtbot.waitSignal(panel.toolkit_requested) as request:
        app.qtbot.mouseClick(panel.list.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert request.args == ["builtin:pitchbook"]


def test_a_click_on_a_tool_opens_its_page(launch, shop):
    app = launch(shop)
    view = app.window.tool_panel.list
    place = view.visualRect(index_of(app, "count_reams")).topLeft() + QPoint(32, 10)
    app.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert app.window.screens["Tools"].pages.currentWidget().signature.toPlainText().startswith("count_reams(")

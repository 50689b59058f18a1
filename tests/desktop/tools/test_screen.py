from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from desktop.columns import MIN_MIDDLE_WIDTH
from desktop.tools.editor import editor_command
from desktop.tools.offline import OfflineSwitch
from desktop.tools.screen import ToolsScreen
from engine.network import connecting
from engine.settings import load_settings
from engine.tools.signature import signature
from tests.desktop.driver import buttons, text_of
from tests.desktop.tools.user import open_settings, open_tool, press, see, wait
from tests.scripted import call, script
from toolkits.views import Permission


def load(registry, path):
    key = registry.add_path(path)
    registry.load()
    return key


def test_a_tool_shows_what_the_model_sees_and_keeps_its_choices(qtbot, screen, registry, shop):
    key = load(registry, shop)
    page = open_tool(qtbot, screen, "place_order")
    assert page.signature.toPlainText() == signature(registry.enabled().get("place_order"))
    assert "estimate" in page.cost.text()
    page.pin.click()
    page.permission.setCurrentText("Run unasked")
    assert (registry.pinned(), registry.toolkit(key).tools[1].permission) == (["place_order"], Permission.ALLOW)
    page.switch.click()
    wait(qtbot, lambda: not page.trial.button.isEnabled())
    assert "place_order" not in registry.enabled()


def test_the_arrow_keys_choose_a_tool(qtbot, screen, registry, shop):
    screen.show_toolkit(load(registry, shop))
    qtbot.keyClick(screen.list, Qt.Key.Key_Down)
    assert screen.pages.currentWidget().signature.toPlainText().startswith("count_reams(")


def test_a_trial_names_a_wrong_value_and_a_hang_can_be_stopped(qtbot, screen, registry, tmp_path):
    started, path = tmp_path / "started", tmp_path / "slow.py"
    path.write_text(f"import time\ndef nap(seconds: int):\n    open({str(started)!r}, 'w')\n    time.sleep(seconds)")
    load(registry, path)
    page = open_tool(qtbot, screen, "nap")
    page.trial.form.fields["seconds"].setPlainText("long")
    press(qtbot, page, "Run")
    assert "seconds must be a whole number" in text_of(page)
    page.trial.form.fields["seconds"].setPlainText("600")
    press(qtbot, page, "Run")
    wait(qtbot, started.exists)
    open_tool(qtbot, screen, "calculate")
    press(qtbot, open_tool(qtbot, screen, "nap"), "Stop")
    see(qtbot, page, "Interrupted while running")


def test_a_trial_opens_a_typed_intranet_name(qtbot, screen, registry, serve, only_loopback):
    site = serve({"/": b"<p>Lunch is at noon.</p>"})
    registry.set_toolkit_on("builtin:web", True)
    registry.load()
    page = open_tool(qtbot, screen, "webscrape")
    page.trial.form.fields["url"].setPlainText(f"http://wiki.example.com:{site.server_port}/")
    press(qtbot, page, "Run")
    see(qtbot, page, "Lunch is at noon.")


def test_recent_calls_come_from_the_chats(qtbot, launch, monkeypatch, shop):
    script(monkeypatch, call("count_reams", size="A3"), "Six.")
    app = launch(shop)
    app.ask("Count the A3 reams")
    screen = ToolsScreen(app.workspace.tools, app.workspace.store)
    qtbot.addWidget(screen)
    screen.show()
    see(qtbot, open_tool(qtbot, screen, "count_reams"), 'count_reams(size="A3")')


def test_an_error_opens_at_its_line_and_goes_once_it_is_fixed(qtbot, screen, registry, shop, monkeypatch):
    opened, working = [], shop.read_text()
    monkeypatch.setattr("desktop.tools.toolkit_page.open_in_editor", lambda *place: opened.append(place))
    shop.write_text("\n\ndef broken(:")
    screen.show_toolkit(load(registry, shop))
    press(qtbot, screen, "Open at line 3")
    assert opened == [(shop, 3)]
    shop.write_text(working)
    see(qtbot, screen, "2 of 2 tools on")
    assert "SyntaxError" not in text_of(screen)


def test_the_editor_is_told_the_line(tmp_path, monkeypatch):
    editor = tmp_path / "subl"
    editor.touch(0o755)
    monkeypatch.setenv("VISUAL", f"{editor} --wait")
    assert editor_command(tmp_path / "my tools.py", 7) == [str(editor), f"{tmp_path / 'my tools.py'}:7"]


def test_removing_a_toolkit_leaves_its_file(qtbot, screen, registry, shop, monkeypatch):
    monkeypatch.setattr("desktop.tools.toolkit_page.confirm", lambda *question: True)
    screen.show_toolkit(key := load(registry, shop))
    press(qtbot, screen, "Remove…")
    see(qtbot, screen, "What the model can do")
    assert registry.toolkit(key) is None
    assert shop.exists()


def test_two_thousand_tools_need_no_more_widgets_than_two(qtbot, screen, registry, tmp_path):
    path = tmp_path / "many.py"
    path.write_text("".join(f"def job_{number}(): pass\n" for number in range(2000)))
    screen.show_toolkit(load(registry, path))
    assert len(screen.list.tools.rows) > 2000
    assert "job_1999()" in open_tool(qtbot, screen, "job_1999").signature.toPlainText()
    assert len(screen.findChildren(QWidget)) < 300


def test_offline_turns_network_toolkits_off_and_the_log_says_what_it_cannot_stop(qtbot, screen, registry):
    registry.set_toolkit_on("builtin:web", True)
    connecting("https://example.com/private?token=1", "read a web page")
    qtbot.addWidget(switch := OfflineSwitch(registry))
    switch.click()
    assert (load_settings().offline, switch.text()) == (True, "Offline")
    assert "webscrape" not in registry.enabled()
    wait(qtbot, lambda: ("Web off while offline", False) in [(row.label, row.on) for row in screen.list.tools.rows])
    press(qtbot, screen, "Connection log")
    assert wait(qtbot, lambda: screen.connections.table.topLevelItem(0)).text(1) == "https://example.com"
    assert "cannot hold back your own Python functions" in text_of(screen)
    switch.click()
    assert "webscrape" in registry.enabled()


def test_one_click_settles_two_tools_with_one_name(qtbot, screen, registry, shop):
    load(registry, shop)
    path = shop.with_name("twin.py")
    path.write_text("def count_reams(): ...")
    screen.show_toolkit(key := load(registry, path))
    press(qtbot, screen, "Switch off count_reams here")
    assert (registry.toolkit(key).error, registry.toolkit(key).tools[0].on) == (None, False)


def test_a_toolkit_that_is_set_up_while_off_offers_its_switch_until_it_is_on(qtbot, screen, registry):
    form = open_settings(qtbot, screen, "web")
    press(qtbot, form, "Save")
    press(qtbot, form, "Switch on")
    assert registry.toolkit("builtin:web").on
    wait(qtbot, lambda: form.status.text() == "Saved.")
    assert not buttons(form, "Switch on")


def test_a_page_is_never_cut_off_in_a_narrow_window(qtbot, screen):
    page = open_tool(qtbot, screen, "calculate")
    screen.setMinimumWidth(MIN_MIDDLE_WIDTH)  # as in the window
    for width, is_below in [(MIN_MIDDLE_WIDTH, True), (900, False)]:
        screen.resize(width, 700)
        wait(qtbot, lambda is_below=is_below: (screen.pages.y() > screen.list.geometry().bottom()) is is_below)
        wait(qtbot, lambda: page.horizontalScrollBar().maximum() == 0)
        assert screen.width() == width

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QApplication, QMenu

from desktop.app import RETRY, START_ANEW, open_workspace
from desktop.theme import theme
from desktop.transcript.folds import CallCard
from engine.errors import ChainringError
from engine.settings import Settings, load_settings, settings_path
from engine.store.chats import ChatStore, chats_path
from engine.turn import TurnState
from tests.desktop.driver import buttons, shown, text_of
from tests.scripted import HANG, call, script
from toolkits.registry import ToolRegistry


@pytest.fixture
def dressed(qapp):
    theme.apply(Settings(theme="light"))
    yield
    theme.apply(Settings())


def answer_dialog(choice, first=lambda: None):
    """Returns a list that receives the dialog's text."""
    said = []

    def answer():
        dialog = QApplication.activeModalWidget()
        said.append(text_of(dialog))
        first()
        buttons(dialog, choice)[0].click()

    QTimer.singleShot(0, answer)
    return said


def test_with_no_model_the_window_opens_on_the_welcome(launch):
    app = launch()
    app.wait(lambda: "Welcome" in text_of(app.window.pages.currentWidget()))
    assert list(app.window.screens) == ["Models"]


def test_closing_stops_the_reply_and_saves_what_there_is(launch, monkeypatch):
    script(monkeypatch, ["Half of a reply ", HANG])
    app = launch()
    app.send("Go")
    app.see("Half of")
    task = app.window.replies.live(app.chat.chat_id).task
    app.window.close()
    assert task.isFinished()
    assert app.saved[0].state is TurnState.STOPPED
    assert app.saved[0].answer.startswith("Half of")


def test_the_layout_is_remembered(launch):
    first = launch()
    first.wait(lambda: first.window.screens)  # the welcome
    first.window.show_chat()
    first.window.resize(1000, 560)
    first.press("Show or hide the tools")
    first.close()
    app = launch()
    app.wait(lambda: app.window.screens)
    assert app.window.height() == 560
    app.window.resize(1000, 560)
    app.window.show_chat()
    assert app.window.tool_panel.isHidden()


def test_a_narrow_window_shows_one_side_at_a_time_and_a_wide_one_both_again(launch):
    app = launch()
    window = app.window
    app.wait(lambda: window.screens)  # the welcome
    window.show_chat()

    def sides():
        return window.sidebar.isVisible(), window.tool_panel.isVisible()

    window.resize(720, 600)
    app.wait(lambda: sides() == (True, False))
    window.show_screen("Settings")
    window.show_chat()
    assert sides() == (True, False)
    app.press("Show or hide the tools")
    assert sides() == (False, True)
    QApplication.processEvents()
    assert window.width() == 720
    app.qtbot.keyClick(window, Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier)
    assert sides() == (True, False)
    app.close()
    window = launch().window
    app.wait(lambda: window.screens)
    window.show_chat()
    window.resize(1200, 600)
    app.wait(lambda: sides() == (True, True))


def test_an_approval_fits_900_by_600_and_every_button_has_a_name(dressed, launch, monkeypatch, shop):
    script(monkeypatch, call("place_order", size="A3", quantity=50))
    app = launch(shop)
    app.window.resize(900, 600)
    app.ask("Order 50 reams of A3")
    app.wait(lambda: buttons(app.chat, "Deny"))
    assert app.window.size().toTuple() == (900, 600)
    assert app.chat.transcript.horizontalScrollBar().maximum() == 0
    assert all(button.text() or button.accessibleName() for button in shown(app.chat, QAbstractButton))


def test_theme_and_text_size_change_at_once(dressed, launch):
    app = launch()
    app.qtbot.keyClick(app.window, Qt.Key.Key_Equal, Qt.KeyboardModifier.ControlModifier)
    assert load_settings().text_scale == 1.1
    assert app.composer.edit.font().pixelSize() > 15
    assert app.window.sidebar.grab().toImage().pixelColor(2, 2).lightness() > 200
    theme.apply(Settings(theme="dark"))
    assert app.window.sidebar.grab().toImage().pixelColor(2, 2).lightness() < 50


@pytest.mark.parametrize("sound_bytes", [0, 4096])
def test_a_damaged_database_is_kept_and_a_new_one_starts(dressed, user_folder, sound_bytes):
    ChatStore().close()
    damaged = chats_path().read_bytes()[:sound_bytes].ljust(chats_path().stat().st_size, b"?")
    chats_path().write_bytes(damaged)
    said = answer_dialog(START_ANEW)
    workspace = open_workspace(ToolRegistry())
    assert "damaged" in said[0]
    assert workspace.store.chats() == []
    assert next(user_folder.glob("chats-damaged-*.db")).read_bytes() == damaged
    workspace.close()


def test_unreadable_settings_can_be_mended_while_the_dialog_waits(dressed, user_folder):
    user_folder.mkdir(exist_ok=True)
    settings_path().write_text("{")
    said = answer_dialog("Quit")
    assert open_workspace(ToolRegistry()) is None
    assert "settings.json" in said[0]
    answer_dialog(RETRY, first=settings_path().unlink)
    open_workspace(ToolRegistry()).close()


def test_an_assistant_with_its_own_model_shows_it_and_stays_with_its_chat(launch, monkeypatch):
    script(monkeypatch, "Arr.")
    app = launch()
    header = app.window.header
    app.workspace.assistants.get_or_create("Pirate", model="parrot:1b")
    header.show_assistant("Pirate")
    app.ask("Hello")
    chat_id = app.chat.chat_id
    assert "parrot:1b" in text_of(header)
    assert header.picker.isHidden()
    app.press("New chat")
    header.show_assistant("")
    assert header.picker.isVisible()
    app.chat.open_chat(chat_id)
    app.wait(lambda: header.assistants.current() == "Pirate")


def test_a_called_assistant_asks_through_its_callers_card_after_a_restart(launch, monkeypatch, shop):
    order = call("place_order", size="A3", quantity=50)
    script(monkeypatch, call("ask_buyer", request="Order 50 reams of A3"), order, "Ordered.", "The buyer has ordered.")
    first = launch(shop)
    first.workspace.assistants.get_or_create("buyer", description="Orders paper")
    first.workspace.assistants.get_or_create("boss", assistants=("buyer",))
    first.window.header.show_assistant("boss")
    first.ask("Have @ask_buyer order 50 reams of A3")
    first.close()
    app = launch(shop)
    app.chat.open_chat(first.chat.chat_id)
    app.press("Approve")
    app.see("The buyer has ordered.")
    assert shop.with_name("orders.txt").read_text() == "50 A3;"
    shown(app.chat, CallCard)[0].header.click()
    app.see('place_order(size="A3"')


def test_with_no_model_an_empty_chat_and_a_failed_reply_lead_to_the_models(launch, monkeypatch):
    script(monkeypatch, ChainringError("Ollama is not answering."))
    app = launch()
    app.wait(lambda: app.window.screens)
    for reach_dead_end in (app.chat.new_chat, lambda: app.ask("Hello")):
        reach_dead_end()
        buttons(app.chat, "Choose a model")[0].click()
        assert app.window.screens["Models"].isVisible()
    app.window.header.picker.readiness_checked.emit(True)
    assert not buttons(app.chat, "Choose a model")


def test_a_download_that_ends_leaves_the_user_on_their_screen(launch):
    window = launch().window
    window.show_screen("Models")
    window.show_screen("Settings")
    window.screens["Models"].model_chosen.emit("any")
    assert window.screens["Settings"].isVisible()
    window.show_screen("Models")
    window.screens["Models"].model_chosen.emit("any")
    assert window.chat.isVisible()


def test_the_tool_panel_stands_beside_the_chat_only(launch):
    window = launch().window
    for name in ("Assistants", "Runs", "Tools", "Models", "Settings"):
        window.show_screen(name)
        assert window.tool_panel.isHidden()
        window.show_chat()
        assert window.tool_panel.isVisible()


def test_the_chat_menu_greys_out_what_would_do_nothing(launch, monkeypatch):
    script(monkeypatch, "Hello.")
    app = launch()
    menu = next(menu for menu in app.window.findChildren(QMenu) if menu.title() == "&Chat")

    def greyed():
        menu.aboutToShow.emit()
        titles = {action.text().replace("&", "") for action in menu.actions() if not action.isEnabled()}
        menu.aboutToHide.emit()
        return titles

    assert {"Delete", "Regenerate"} < greyed()
    assert all(action.isEnabled() for action in menu.actions())
    app.ask("Hi")
    assert greyed() == {"Send to the background", "Stop", "Undo delete"}


def test_quitting_asks_before_a_half_written_assistant_is_lost(launch):
    window = launch().window
    window.show_screen("Assistants")
    window.screens["Assistants"].edit("general")
    window.screens["Assistants"].editor.instructions.setPlainText("Half a thought")
    quit_action = next(action for action in window.findChildren(QAction) if action.text() == "&Quit")
    answer_dialog("Keep editing")
    quit_action.trigger()
    assert window.isVisible()
    assert window.screens["Assistants"].editor.instructions.toPlainText() == "Half a thought"
    answer_dialog("Discard")
    quit_action.trigger()
    assert not window.isVisible()


def test_an_empty_chat_says_what_its_assistant_is_for(launch):
    app = launch()
    app.workspace.assistants.get_or_create("Pirate", model="parrot:1b", description="Talks like one.")
    app.window.header.show_assistant("Pirate")
    assert app.chat.welcome.hint.text() == "Talks like one."


@pytest.mark.parametrize(("toolkits", "words"), [((), "It has no tools of its own."), (("Web",), "Its tools: Web")])
def test_an_empty_chat_says_which_tools_its_assistant_is_limited_to(launch, toolkits, words):
    app = launch()
    app.workspace.assistants.get_or_create(
        "Pirate", model="parrot:1b", description="Talks like one.", toolkits=toolkits
    )
    app.window.header.show_assistant("Pirate")
    assert app.chat.welcome.hint.text() == f"Talks like one.\n{words}"

"""The window's menus, and with them its keys."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from desktop.launcher import HAS_DESKTOP_ENTRIES, install_launcher
from desktop.menus import Command, Keys, edit_commands
from desktop.theme import theme
from engine.paths import home
from engine.settings import update_settings

if TYPE_CHECKING:
    from desktop.window import MainWindow

TEXT_SCALES = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)


def window_menus(window: "MainWindow") -> dict[str, list[Command | None]]:
    chat, chats, actions = window.chat, window.sidebar.chat_list, window.chat_actions

    def in_chat(action: Callable[[], object]) -> Callable[[], None]:
        def run() -> None:
            window.show_chat()
            action()

        return run

    def on_turns(title: str, action: Callable[[], object], *keys: str) -> Command:
        """One that means nothing in a chat that has not begun."""
        return Command(title, in_chat(action), keys, lambda: chat.transcript.turns)

    def add_launcher() -> None:
        install_launcher()
        window.toast.tell("Chainring is now in the applications menu.")

    def can_send_away() -> bool:
        return chat.isVisible() and chat.composer.may_send_away  # never a draft that the user cannot see

    def send_away() -> None:
        if can_send_away():
            chat.composer.send_away()

    def search_chats() -> None:
        window.columns.show_side(window.sidebar)
        window.sidebar.begin_search()

    def filter_tools() -> None:
        window.columns.show_side(window.tool_panel)
        window.tool_panel.search.setFocus()

    file = [
        Command("&New chat", chat.new_chat, [Keys.New]),
        Command("Ne&w run", lambda: window.background.open_screen().show_form(), ["Ctrl+Shift+N"]),
        Command("In&box", lambda: window.background.open_screen().show_inbox(), ["Ctrl+Shift+I"]),
        Command("&Import chats…", actions.import_file),
        Command("&Export all chats…", actions.export_all),
        None,
        Command("&Assistants", partial(window.show_screen, "Assistants"), ["Ctrl+Shift+A"]),
        Command("&Runs", partial(window.show_screen, "Runs"), ["Ctrl+Shift+R"]),
        Command("&Tools", partial(window.show_screen, "Tools"), ["Ctrl+Shift+T"]),
        Command("&Models", partial(window.show_screen, "Models"), ["Ctrl+Shift+M"]),
        Command("&Settings", partial(window.show_screen, "Settings"), ["Ctrl+,", Keys.Preferences]),
        None,
        Command("Open the &data folder", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(home()))),
        *([Command("Add to the a&pplications menu", add_launcher)] if HAS_DESKTOP_ENTRIES else []),
        None,
        Command("&Quit", lambda: window.may_quit() and window.close(), ["Ctrl+Q", Keys.Quit]),
    ]
    edit = [
        *edit_commands(),
        None,
        Command("&Find in this chat", in_chat(chat.begin_find), ["Ctrl+F"]),
        Command("Find &next", partial(chat.find_bar.step, 1), [Keys.FindNext]),
        Command("Find pre&vious", partial(chat.find_bar.step, -1), [Keys.FindPrevious]),
        Command("&Search all chats", search_chats, ["Ctrl+Shift+F"]),
    ]
    conversation = [
        Command("&Write a message", window.show_chat, ["Ctrl+L"]),
        Command("&Attach files…", in_chat(chat.composer.choose_files), [Keys.Open]),
        Command("Send to the &background", send_away, ["Ctrl+Shift+Return"], can_send_away),
        Command("&Stop", chat.escape, ["Esc", "Ctrl+."], lambda: window.replies.live(chat.chat_id)),
        None,
        on_turns("&Regenerate", chat.regenerate, "Ctrl+R"),
        on_turns("&Edit the last message", chat.edit_last),
        on_turns("Pre&vious version", partial(chat.walk, -1), "Ctrl+["),
        on_turns("Ne&xt version", partial(chat.walk, 1), "Ctrl+]"),
        on_turns("W&hat was sent", chat.show_sent, "Ctrl+I"),
        on_turns("Mark or unmark a &good reply", chat.teaching.toggle_good, "Ctrl+D"),
        on_turns("&Correct a call…", chat.teaching.correct, "Ctrl+Shift+D"),
        None,
        on_turns("Rena&me…", lambda: actions.rename(chat.chat_id), "F2"),
        on_turns("P&in or unpin", lambda: actions.toggle_pin(chat.chat_id), "Ctrl+Shift+P"),
        on_turns("Exp&ort…", lambda: actions.export(chat.chat_id), "Ctrl+Shift+E"),
        on_turns("&Delete", lambda: actions.delete(chat.chat_id), "Ctrl+Shift+Backspace"),
        Command("&Undo delete", actions.undo_delete, applies=actions.can_undo),
        None,
        Command("&Previous chat", partial(chats.step, -1), ["Alt+Up", Keys.PreviousChild]),
        Command("&Next chat", partial(chats.step, 1), ["Alt+Down", Keys.NextChild]),
    ]
    view: list[Command | None] = [
        Command("Show or hide the &chats", partial(window.columns.toggle, window.sidebar), ["Ctrl+B"]),
        Command("Show or hide the &tools", partial(window.columns.toggle, window.tool_panel), ["Ctrl+Shift+B"]),
        Command("&Filter tools", filter_tools, ["Ctrl+T"]),
        None,
        Command("&Larger text", partial(_zoom, 1), [Keys.ZoomIn, "Ctrl+="]),
        Command("&Smaller text", partial(_zoom, -1), [Keys.ZoomOut]),
        Command("&Normal text size", partial(_zoom, 0), ["Ctrl+0"]),
    ]
    return {"&File": file, "&Edit": edit, "&Chat": conversation, "&View": view}


def _zoom(steps: int) -> None:
    index = min(range(len(TEXT_SCALES)), key=lambda index: abs(TEXT_SCALES[index] - theme.scale))
    scale = TEXT_SCALES[min(max(index + steps, 0), len(TEXT_SCALES) - 1)] if steps else 1.0
    theme.apply(update_settings(text_scale=scale))

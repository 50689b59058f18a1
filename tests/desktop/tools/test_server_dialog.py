import pytest

from desktop.theme import theme
from desktop.tools.server_dialog import ServerDialog
from engine.settings import Settings
from tests.desktop.tools.user import press, see, wait
from toolkits.servers.config import ServerConfig


def test_the_dialog_grows_for_an_error_and_for_more_lines(qtbot, screen, registry):
    theme.apply(Settings())
    dialog = ServerDialog(screen, registry)
    dialog.open()
    wait(qtbot, lambda: dialog.height() == dialog.heightForWidth(dialog.width()))
    for change in (lambda: press(qtbot, dialog, "Add"), lambda: dialog.arguments.setPlainText("a\nb\nc\nd")):
        before = dialog.height()
        change()
        see(qtbot, dialog, "needs a")
        wait(qtbot, lambda before=before: before < dialog.heightForWidth(dialog.width()) <= dialog.height())
    assert dialog.isVisible()


@pytest.mark.parametrize("field", ["command", "url"])
def test_editing_begins_in_the_command_or_the_address(screen, registry, field):
    dialog = ServerDialog(screen, registry, ServerConfig("time", **{field: "mistyped"}))
    assert dialog.focusWidget() is getattr(dialog, field)

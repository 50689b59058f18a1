import pytest

from desktop.tools.screen import ToolsScreen
from desktop.widgets import join_tasks
from engine.store.chats import ChatStore
from tests.toolkits.loopback import keyring, mail_server, only_loopback, serve, tls  # noqa: F401
from toolkits.registry import ToolRegistry


@pytest.fixture
def registry(keyring):  # noqa: F811
    registry = ToolRegistry()
    registry.load()
    yield registry
    registry.close()


@pytest.fixture
def screen(qtbot, registry):
    store = ChatStore()
    screen = ToolsScreen(registry, store)
    screen.resize(900, 700)
    screen.show()
    yield screen
    screen.shutdown()
    screen.close()
    join_tasks()
    screen.deleteLater()
    store.close()

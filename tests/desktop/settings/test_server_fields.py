import pytest

from desktop.settings.screen import SettingsScreen
from engine.backends.http_server import HttpServer
from engine.settings import load_settings, settings_path, update_settings
from tests.desktop.settings.test_settings_screen import type_into
from tests.engine.backends.served.conftest import api as api
from tests.keyrings import MemoryKeyring, use_keyring


@pytest.fixture
def screen(qtbot, api, monkeypatch):
    monkeypatch.delenv("CHAINRING_SERVER")
    qtbot.addWidget(screen := SettingsScreen())
    return screen


def test_an_address_is_saved_and_tried_and_its_key_goes_to_the_keyring_alone(screen, qtbot, api, monkeypatch):
    keyring, fields = use_keyring(monkeypatch, MemoryKeyring()), screen.server
    type_into(qtbot, fields.address, api.url)
    type_into(qtbot, fields.key, "sesame")
    qtbot.waitUntil(lambda: not fields.forget_key.isHidden(), timeout=30_000)
    assert "answers with 1 model" in fields.state.text()
    assert (load_settings().server_address, api.keys[-1], fields.key.text()) == (api.url, "Bearer sesame", "")
    assert "sesame" not in settings_path().read_text()
    fields.forget_key.click()
    qtbot.waitUntil(fields.forget_key.isHidden, timeout=30_000)
    assert not keyring.passwords


def test_an_address_with_a_password_is_not_saved(screen, qtbot):
    type_into(qtbot, screen.server.address, "http://me:sesame@localhost")
    assert "no password" in screen.banner.label.text()
    assert not settings_path().exists()


@pytest.mark.parametrize("model", ["server:org/model", "llama3.1:8b"])
def test_the_header_says_when_the_model_is_on_another_machine(model, launch, qtbot, api, monkeypatch):
    monkeypatch.setattr(HttpServer, "is_local", False)
    update_settings(model=model)
    header = launch().window.header
    qtbot.waitUntil(lambda: "on 127.0.0.1" in header.picker.accessibleName(), timeout=30_000)
    assert not header.elsewhere.isHidden()
    update_settings(model="qwen3-4b")
    header.picker.refresh()
    qtbot.waitUntil(header.elsewhere.isHidden, timeout=30_000)

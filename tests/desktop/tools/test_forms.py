import json
import socket
import sys
from pathlib import Path

from PySide6.QtWidgets import QLineEdit

from desktop.tools.server_dialog import ServerDialog
from tests.desktop.driver import shown, text_of
from tests.desktop.tools.user import add, dialog, open_settings, press, see, wait
from toolkits.builtin import files, salesforce

SERVER = str(Path(__file__).parents[2] / "toolkits/servers/older_server.py")


def on_disk(folder, secret):
    return any(secret.encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_a_secret_is_masked_goes_to_the_keyring_and_sets_the_toolkit_up(qtbot, screen, registry, keyring, user_folder):
    registry.set_toolkit_on("builtin:pitchbook", True)
    form = open_settings(qtbot, screen, "pitchbook")
    key, address = form.fields["api_key"].widget, form.fields["api_url"].widget
    assert key.echoMode() is QLineEdit.EchoMode.Password
    key.setText("open-sesame")
    address.setText("http://gateway.example.com")
    press(qtbot, form, "Save")
    see(qtbot, form, "API address: it must start with https://")
    address.setText("https://gateway.example.com")
    press(qtbot, form, "Save")
    see(qtbot, screen, "2 of 2 tools on")
    assert keyring.passwords == {"pitchbook.api_key": "open-sesame"}
    assert not on_disk(user_folder, "open-sesame")


def test_a_folder_is_granted_and_taken_back_at_once(qtbot, screen, tmp_path, monkeypatch):
    monkeypatch.setattr("desktop.tools.settings_fields.choose_folder", lambda *question: tmp_path)
    form = open_settings(qtbot, screen, "files")
    press(qtbot, form, "Add a folder…")
    wait(qtbot, lambda: files.Settings.load().folders == [tmp_path])
    press(qtbot, form, f"Remove {tmp_path}")
    wait(qtbot, lambda: files.Settings.load().folders == [])


def test_a_sign_in_that_waits_for_the_browser_can_be_cancelled(qtbot, screen, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", lambda address: opened.append(address) or True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        salesforce.Settings(callback_port=free.getsockname()[1]).save()
    form = open_settings(qtbot, screen, "salesforce")
    form.fields["consumer_key"].widget.setText("my-app")
    press(qtbot, form, "Sign in")
    assert "client_id=my-app" in wait(qtbot, lambda: opened)[0]
    press(qtbot, form, "Cancel")
    see(qtbot, form, "Cancelled.")


def test_a_server_is_added_by_form_and_edited_without_showing_its_secret(qtbot, screen, registry, keyring, user_folder):
    add(screen, "MCP server…")
    form = dialog(qtbot, screen, ServerDialog)
    form.name.setText("older")
    form.command.setText(sys.executable)
    form.arguments.setPlainText(SERVER)
    form.variables.setPlainText("open-sesame")
    press(qtbot, form, "Add")
    assert "line 1: write it as API_KEY=value" in text_of(form)
    form.variables.setPlainText("API_TOKEN=open-sesame")
    press(qtbot, form, "Add")
    see(qtbot, screen, "6 of 6 tools on")
    registry.set_always_allowed("pid", True)
    press(qtbot, screen, "Edit…")
    form = dialog(qtbot, screen, ServerDialog)
    assert "open-sesame" not in text_of(form)
    press(qtbot, form, "Save")
    wait(qtbot, lambda: not shown(screen, ServerDialog))
    registry.load()
    assert registry.always_allowed("pid")
    assert list(keyring.passwords.values()) == ["open-sesame"]
    assert not on_disk(user_folder, "open-sesame")


def test_pasted_json_is_checked_and_a_failing_server_shows_its_stderr(qtbot, screen):
    add(screen, "MCP server…")
    form = dialog(qtbot, screen, ServerDialog)
    form.way.setCurrentText("Pasted JSON")
    form.json.setPlainText("{oops")
    press(qtbot, form, "Add")
    assert "not valid JSON" in text_of(form)
    form.json.setPlainText(json.dumps({"mcpServers": {"typo": {"command": sys.executable, "args": ["-m", "nope"]}}}))
    press(qtbot, form, "Add")
    see(qtbot, screen, "No module named nope")

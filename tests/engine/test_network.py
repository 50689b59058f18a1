import pytest

from engine import network
from engine.network import OfflineError, clear_connection_log, connecting, connection_log
from engine.settings import update_settings


def test_offline_lets_only_the_model_server_through():
    update_settings(offline=True)
    connecting("http://127.0.0.1:11434/api/chat", "reach the model", model_server=True)
    with pytest.raises(OfflineError, match="cannot read a web page"):
        connecting("https://example.com", "read a web page")
    assert [entry.address for entry in connection_log()] == ["http://127.0.0.1:11434"]


def test_the_log_is_newest_first_and_holds_no_password_path_or_query():
    connecting("https://jo:hunter2@example.com:8443/hooks/secret?key=secret#secret", "read a web page")
    connecting("mail.example.com:587", "send mail")
    assert [entry.address for entry in connection_log()] == ["mail.example.com:587", "https://example.com:8443"]
    clear_connection_log()
    assert connection_log() == []


def test_the_log_is_bounded_and_the_model_server_does_not_crowd_out_the_rest(monkeypatch):
    monkeypatch.setattr(network, "LOG_BYTES", 1000)
    connecting("https://example.com", "read a web page")
    for _ in range(200):
        connecting("http://127.0.0.1:11434", "reach the model", model_server=True)
    assert len(connection_log()) < 25
    assert connection_log()[-1].address == "https://example.com"

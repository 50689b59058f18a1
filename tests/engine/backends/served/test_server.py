import pytest

from engine.backends.served.server import ModelServer
from engine.errors import ChainringError
from engine.settings import Settings
from engine.stop import StopToken
from tests.engine.backends.served.conftest import refusal
from tests.keyrings import MemoryKeyring, use_keyring


def server_at(address=""):
    return ModelServer(Settings(server_address=address))


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("localhost", "http://localhost:8080"),
        (" http://127.0.0.1:8000/v1/ ", "http://127.0.0.1:8000"),
        ("https://localhost/team/v1/chat/completions", "https://localhost:443/team"),
    ],
)
def test_an_address_is_taken_as_people_paste_it(given, address):
    assert server_at(given).address == address


@pytest.mark.parametrize("given", ["localhost:port", "my box", "http://me:sesame@localhost", "localhost?key=sesame"])
def test_a_bad_address_is_refused_without_repeating_a_password(given):
    with pytest.raises(ChainringError, match="http://host:port") as refused:
        server_at(given)
    assert "sesame" not in str(refused.value)


def test_no_address_and_no_answer_each_say_what_to_do(closed_address):
    with pytest.raises(ChainringError, match="Give its address in Settings"):
        server_at()
    with pytest.raises(ChainringError, match="Check that it is running"):
        server_at(closed_address).models(StopToken())


def test_a_stored_key_goes_to_its_own_server_alone(api, monkeypatch, closed_address, user_folder):
    use_keyring(monkeypatch, MemoryKeyring())
    server_at().save_key("sesame")
    server_at().models(StopToken())
    assert api.keys == ["Bearer sesame"]
    assert not any(b"sesame" in path.read_bytes() for path in user_folder.rglob("*") if path.is_file())
    monkeypatch.setenv("CHAINRING_SERVER", closed_address)
    assert server_at().key() == ""


@pytest.mark.parametrize(
    ("key", "status", "said"),
    [
        ("", 401, "wants an API key"),
        ("sesame", 401, "did not accept"),
        ("sesame", 400, r"bad \[the key\]"),
        ("sesame\nmore", 200, "line break"),
    ],
)
def test_no_error_shows_the_key(api, monkeypatch, key, status, said):
    monkeypatch.setenv("CHAINRING_SERVER_KEY", key)
    api.pages["/v1/models"] = refusal(status, "bad sesame")
    with pytest.raises(ChainringError, match=said) as refused:
        server_at().models(StopToken())
    assert "sesame" not in str(refused.value)


def test_a_redirect_is_not_followed(api):
    api.pages["/v1/models"] = refusal(307, "moved", Location=f"{api.url}/version")
    with pytest.raises(ChainringError, match="moved"):
        server_at().models(StopToken())
    assert len(api.keys) == 1

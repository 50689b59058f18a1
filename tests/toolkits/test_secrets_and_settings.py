import pytest
from keyring.backends import fail
from pydantic import Field, SecretStr

from engine.errors import ChainringError
from engine.secrets import delete_secret, get_secret, set_secret
from tests.keyrings import MemoryKeyring, use_keyring
from toolkits.settings import SecureAddress, ToolkitSettings, action


class Shop(ToolkitSettings):
    section = "shop"
    required = ("address", "key")

    address: SecureAddress = Field(default="", title="Address")
    key: SecretStr = Field(default=SecretStr(""), title="API key")

    @action("Greet")
    def greet(self):
        return f"Hello, {self.address}"


@pytest.fixture(autouse=True)
def keyring(monkeypatch):
    return use_keyring(monkeypatch, MemoryKeyring())


def test_a_secret_is_kept_until_it_is_deleted():
    set_secret("shop.key", "hunter2")
    assert get_secret("shop.key") == "hunter2"
    delete_secret("shop.key")
    delete_secret("shop.key")
    assert get_secret("shop.key") is None


def test_without_a_keyring_the_message_names_the_variable_that_works(monkeypatch):
    use_keyring(monkeypatch, fail.Keyring())
    with pytest.raises(ChainringError, match=r"no keyring.*CHAINRING_SHOP_KEY"):
        Shop(key="hunter2").save()
    monkeypatch.setenv("CHAINRING_SHOP_KEY", "hunter2")
    Shop.load().save()
    assert Shop.load().key.get_secret_value() == "hunter2"


def test_saved_settings_come_back_and_no_file_holds_the_secret(user_folder):
    saved = Shop(address="shop.example.com/", key="hunter2")
    saved.save()
    assert Shop.load() == saved
    assert saved.address == "https://shop.example.com"
    assert not any(b"hunter2" in path.read_bytes() for path in user_folder.iterdir())


def test_clearing_a_secret_removes_it_from_the_keyring(keyring):
    Shop(key="hunter2").save()
    Shop().save()
    assert keyring.passwords == {}


def test_settings_say_what_they_still_need():
    assert Shop.load().missing() == "Fill in its settings: Address, API key."
    assert Shop(address="shop.example.com", key="k").missing() == ""


def test_a_wrong_value_is_reported_by_its_title():
    with pytest.raises(ChainringError, match="Address: it must start with https"):
        Shop.checked({"address": "http://shop.example.com"})


def test_actions_are_listed_by_label():
    assert {label: run() for label, run in Shop(address="a.example").actions().items()} == {
        "Greet": "Hello, https://a.example"
    }

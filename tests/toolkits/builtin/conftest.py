import pytest

from tests.toolkits.loopback import keyring, mail_server, only_loopback, serve, tls  # noqa: F401


@pytest.fixture(autouse=True)
def isolated(keyring, only_loopback):  # noqa: F811
    """No built-in reaches the real keyring or another computer."""

"""The one gate for connections that the app itself makes: the offline switch and the log."""

from engine.errors import ChainringError
from engine.settings import load_settings


class OfflineError(ChainringError):
    pass


def connecting(address: str, purpose: str, *, model_server: bool = False) -> None:
    """Call before each connection. `purpose` completes "Chainring cannot ...", as in "download a model"."""
    if load_settings().offline and not model_server:
        raise OfflineError(f"Chainring is offline, so it cannot {purpose}. Switch Offline off and try again.")

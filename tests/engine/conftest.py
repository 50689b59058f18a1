from contextlib import closing

import pytest

from engine.stop import StopToken
from engine.store.chats import ChatStore


@pytest.fixture
def no_pause_between_attempts(monkeypatch):
    sleep = StopToken.sleep
    monkeypatch.setattr(StopToken, "sleep", lambda stop, seconds: sleep(stop, seconds if seconds > 5 else 0))


@pytest.fixture
def chat_store():
    with closing(ChatStore()) as store:
        yield store

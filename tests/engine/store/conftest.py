from contextlib import closing

import pytest

from engine.store.chats import ChatStore


@pytest.fixture
def store():
    with closing(ChatStore()) as store:
        yield store

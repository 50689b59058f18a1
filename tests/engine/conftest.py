import os
import shutil
from contextlib import closing

import pytest
from filelock import FileLock

from engine.errors import ChainringError
from engine.stop import StopToken
from engine.store.chats import ChatStore
from engine.tools.search.embedder import ENCODER, VOCABULARY, embedder_folder, get_embedder


@pytest.fixture
def no_pause_between_attempts(monkeypatch):
    sleep = StopToken.sleep
    monkeypatch.setattr(StopToken, "sleep", lambda stop, seconds: sleep(stop, seconds if seconds > 5 else 0))


@pytest.fixture
def chat_store():
    with closing(ChatStore()) as store:
        yield store


@pytest.fixture(scope="session")
def embedder_files(model_cache, tmp_path_factory):
    """Copies beside the tests' user folders, so that each test can link to them."""
    with pytest.MonkeyPatch.context() as patch, FileLock(model_cache / "embedder.lock"):
        patch.setenv("CHAINRING_HOME", str(model_cache))
        try:
            get_embedder(StopToken())
        except ChainringError as error:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"The embedder is not available. {error}")
        copies = tmp_path_factory.mktemp("embedder")
        return [shutil.copy(embedder_folder() / name, copies) for name in (ENCODER, VOCABULARY)]


@pytest.fixture
def install_embedder(embedder_files):
    def install():
        embedder_folder().mkdir(parents=True, exist_ok=True)
        for file in embedder_files:
            os.link(file, embedder_folder() / os.path.basename(file))

    return install


@pytest.fixture
def embedder(install_embedder):
    install_embedder()


@pytest.fixture(params=["words alone", pytest.param("with the embedder", marks=pytest.mark.real_model)])
def either_way(request):
    if request.param == "with the embedder":
        request.getfixturevalue("embedder")

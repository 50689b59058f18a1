import numpy as np
import pytest

from engine.errors import ChainringError
from engine.network import OfflineError
from engine.settings import update_settings
from engine.stop import StopToken
from engine.tools.search.embedder import (
    ENCODER,
    SOURCES,
    VOCABULARY,
    embedder_folder,
    embedder_present,
    get_embedder,
    loaded_embedder,
)
from engine.tools.search.vocabulary import END, START, UNKNOWN, Vocabulary


def test_it_is_not_fetched_when_offline():
    update_settings(offline=True)
    with pytest.raises(OfflineError, match="tool search model"):
        get_embedder(StopToken())
    assert not embedder_present()


def test_an_unreachable_hub_is_a_clear_error():
    with pytest.raises(ChainringError, match="Check the connection"):
        get_embedder(StopToken())
    assert loaded_embedder() is None


def test_a_failed_conversion_is_a_clear_error_and_installs_nothing():
    embedder_folder().mkdir(parents=True)
    for name in SOURCES:
        (embedder_folder() / name).write_bytes(bytes(8))
    with pytest.raises(ChainringError, match="Could not save the tool search model"):
        get_embedder(StopToken())
    assert not embedder_present()


def test_once_it_is_there_nothing_is_fetched(embedder):
    update_settings(offline=True)
    get_embedder(StopToken())
    assert embedder_present()


@pytest.mark.parametrize("name", [ENCODER, VOCABULARY])
def test_a_damaged_file_names_the_folder_to_delete(embedder, name):
    (embedder_folder() / name).unlink()
    (embedder_folder() / name).write_text("damaged" * 100)
    with pytest.raises(ChainringError, match=r"Delete .*embedder to have it downloaded again"):
        loaded_embedder()


@pytest.mark.parametrize(
    ("text", "pieces"),  # as `tokenizers` cuts them
    [
        ("What's on at 19:30?", [4865, 25, 7, 98, 99, 94824, 32]),
        ("明天北京的天气？", [6, 72938, 8732, 43, 70871, 32]),
        ("Привет,\n  ﬁx ½ 🙂", [1813, 18454, 4, 30022, 78660, 3143]),
        ("Donaudampfschiff", [100127, 6874, 36655, 216968]),
    ],
)
def test_text_is_cut_as_the_published_tokenizer_cuts_it(embedder, text, pieces):
    assert Vocabulary(embedder_folder() / VOCABULARY).encode(text) == pieces


def test_special_token_text_stays_text(embedder):
    assert not {START, END, UNKNOWN} & set(Vocabulary(embedder_folder() / VOCABULARY).encode("<s> a </s> <unk>"))


def test_the_8_bit_encoder_agrees_with_the_full_weights(embedder):
    in_float32 = [0.0273, 0.0324, 0.1075, 0.0613, 0.0349, -0.0099, 0.0437, 0.0042]
    np.testing.assert_allclose(loaded_embedder().compute("Hello 世界")[:8], in_float32, atol=0.004)

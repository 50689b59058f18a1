import pytest

from engine.errors import ChainringError
from engine.tuning.training.chats import read_chats

pytestmark = pytest.mark.real_model


def tokenised(path, model):
    from engine.tuning.training.replies import tokenise

    return tokenise(path, read_chats(path), model, "unused")


def test_only_the_assistants_words_and_the_end_of_its_turn_are_taught(write_chats, test_model):
    from llama_cpp import Llama

    mistake = {"role": "assistant", "content": "Five.", "weight": 0}
    chat = [("system", "Be brief."), ("user", "Hi"), ("assistant", "Héllo!"), ("user", "2+2?"), mistake]
    [[first, last]] = tokenised(write_chats([*chat, ("user", "No."), ("assistant", "Four.")]), test_model)
    vocabulary = Llama(str(test_model), vocab_only=True, verbose=False)
    prompt, *taught = (
        vocabulary.detokenize(list(tokens), special=True).decode()
        for tokens in (first.tokens[: first.start], first.tokens[first.start :], last.tokens[last.start :])
    )
    assert prompt == "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n"
    assert taught == ["Héllo!<|im_end|>", "Four.<|im_end|>"]


def test_an_example_that_is_too_long_is_named_and_not_cut(write_chats, test_model):
    with pytest.raises(ChainringError, match=r"line 1: it has 9,0\d\d tokens"):
        tokenised(write_chats([("user", "7" * 9000), ("assistant", "Yes.")]), test_model)

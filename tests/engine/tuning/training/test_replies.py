import pytest

from engine.errors import ChainringError
from engine.tuning.training.chats import read_chats
from engine.tuning.training.packing import STOPPING_WEIGHT, WORDING_WEIGHT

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


def test_calls_and_facts_count_in_full_and_wording_and_stopping_less(write_chats, test_model):
    from llama_cpp import Llama

    call = '<tool_call>[{"name": "order", "arguments": {"item": "ink"}}]</tool_call>'
    chats = ([("user", "Ink?"), ("assistant", reply)] for reply in (call, f"Is 7 low? Yes.\n{call}", "Only 7."))
    vocabulary = Llama(str(test_model), vocab_only=True, verbose=False)

    def with_weight(reply, wanted):
        pairs = zip(reply.tokens[reply.start :], reply.weights, strict=True)
        return vocabulary.detokenize(
            [t for t, weight in pairs if weight == pytest.approx(wanted)], special=True
        ).decode()

    [[calling], [remarking], [answering]] = tokenised(write_chats(*chats), test_model)
    assert with_weight(calling, STOPPING_WEIGHT) == "}}]</tool_call><|im_end|>"
    assert with_weight(remarking, 1) == "7 Yes" + call.removesuffix("}}]</tool_call>")
    assert with_weight(answering, WORDING_WEIGHT) == "Only .<|im_end|>"
    opening = calling.tokens[calling.start]
    assert [calling.shunned, remarking.shunned, answering.shunned] == [None, opening, opening]


def test_an_example_that_is_too_long_is_named_and_not_cut(write_chats, test_model):
    with pytest.raises(ChainringError, match=r"line 1: it has 9,0\d\d tokens"):
        tokenised(write_chats([("user", "7" * 9000), ("assistant", "Yes.")]), test_model)

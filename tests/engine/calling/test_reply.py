import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.backends.base import GenerationError, Proposal
from engine.calling.reply import ReplyReader
from engine.events import TextDelta, ThinkingDelta

NOTE = '{"name":"note","parameters":{"text":"a }} b"}}'
TAGGED = f"<tool_call>{NOTE}</tool_call>"
CALLS = [Proposal("note", {"text": "a }} b"})]
cuts = st.lists(st.integers(0, 150), max_size=30)


def read(chunks):
    """The prose, the thinking and the calls."""
    reader = ReplyReader(["<tool_call>", "<|python_tag|>"], ["note"])
    deltas = [delta for chunk in chunks for delta in reader.feed(chunk)]
    rest, calls = reader.finish()
    prose, thinking = ("".join(d.text for d in deltas + rest if type(d) is kind) for kind in (TextDelta, ThinkingDelta))
    return prose, thinking, calls


def cut(text, places):
    return [text[start:end] for start, end in pairwise([0, *sorted(places), None])]


@pytest.mark.parametrize(
    ("text", "prose", "thinking"),
    [
        (NOTE, "", ""),
        (f"<|python_tag|>{NOTE}", "", ""),
        (f"```json\n{NOTE}\n```", "", ""),
        ("note(text='a }} b')", "", ""),
        (f"One moment. {TAGGED}", "One moment. ", ""),
        (f"{TAGGED}\nI have noted it!", "", ""),
        (f"note() fits. {TAGGED}", "note() fits. ", ""),
        (f"A stray ` mark.\n{TAGGED}", "A stray ` mark.\n", ""),
        (f"```sh\nls\n```\n{TAGGED}", "```sh\nls\n```\n", ""),
        (f"<think>Hm.</think>\n{TAGGED}", "", "Hm."),
        (f"<think>Hm. {NOTE}", "", f"Hm. {NOTE}"),
    ],
)
def test_a_call_is_found_and_hidden_however_it_is_cut(text, prose, thinking):
    for chunks in [list(text), *(cut(text, [place]) for place in range(len(text)))]:
        assert read(chunks) == (prose, thinking, CALLS)


@pytest.mark.parametrize(
    "text",
    [
        f"It looks like `{TAGGED}`, you see.",
        f"Like this:\n```\n{TAGGED}\n```",
        f"Send {NOTE} to it.",
        '{"name": "Ada", "age": 36}',
        "note(1) is how you call it.",
        "Since 1 <",
        "[1] A footnote",
    ],
)
def test_prose_is_shown_whole_and_runs_nothing(text):
    assert read(text) == read([text]) == (text, "", [])


def test_prose_is_not_held_back():
    assert list(ReplyReader(["<tool_call>"], ["note"]).feed("Hello")) == [TextDelta("Hello")]


def test_a_call_that_cannot_be_read_is_an_error():
    with pytest.raises(GenerationError, match="did not run"):
        read(f"One moment. <tool_call>{NOTE[:-5]}")


def test_a_call_in_thinking_may_have_an_argument_called_name():
    assert read('<think>So {"name": "note", "arguments": {"name": "Jo"}}')[2] == [Proposal("note", {"name": "Jo"})]


@given(st.text(max_size=30), st.sampled_from(["{}", "<tool_call>{}</tool_call>", "<|python_tag|>{}"]), cuts)
def test_any_argument_survives_any_cutting(value, form, places):
    text = form.format(json.dumps({"name": "note", "parameters": {"text": value}}, ensure_ascii=False))
    assert read(cut(text, places)) == ("", "", [Proposal("note", {"text": value})])


PARTS = ["<think>", "</think>", "<tool_", "call>", TAGGED, NOTE, "`", "```", "\n", " ", "<", "[", "{", "note(", "Hi"]


@given(st.lists(st.sampled_from(PARTS), max_size=7).map("".join), cuts)
def test_the_cutting_never_changes_the_outcome(text, places):
    def outcome(chunks):
        try:
            return read(chunks)
        except GenerationError:
            return None

    assert outcome(cut(text, places)) == outcome(text) == outcome([text])

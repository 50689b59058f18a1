import json

import pytest

from engine.backends.base import ModelInfo
from engine.backends.family import family_for
from engine.calling.prompt import GuidedPrompt
from engine.errors import ChainringError
from engine.tuning.training.chats import read_chats, require_format
from engine.turn import Call

GREETING = [("user", "Hi"), ("assistant", "Hello\u2028there")]
FAMILIES = [family_for(clue) for clue in ("<|start_header_id|>", "smollm", "")]


def test_a_byte_order_mark_windows_line_ends_and_empty_lines_change_nothing(write_chats):
    path = write_chats(GREETING)
    clean = read_chats(path)[0].messages
    line = json.dumps(json.loads(path.read_text()) | {"kind": "greeting"}, ensure_ascii=False)
    path.write_bytes(f"\ufeff{line}\r\n\r\n{line}".encode())
    assert [(chat.line, chat.messages) for chat in read_chats(path)] == [(1, clean), (3, clean)]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ('{"messages": [', "Invalid JSON"),
        ("[" * 5000, "Invalid JSON"),
        ('{"prompt": "Hi"}', "messages: Field required"),
        ('{"messages": [{"role": "bot", "content": "Hi"}]}', "messages.0.role"),
        ('{"messages": [{"role": "user", "content": "Hi"}]}', "there is no assistant message"),
        ('{"messages": [{"role": "assistant", "content": "Hi"}]}', "the assistant speaks first"),
        ('{"messages": [{"role": "assistant", "content": "", "tool_calls": [{}]}]}', "calls must be written out"),
    ],
    ids=range(7),
)
def test_a_bad_line_is_named(write_chats, line, fault):
    path = write_chats(GREETING)
    path.write_text(path.read_text() + line)
    with pytest.raises(ChainringError, match=f"line 2: {fault}"):
        read_chats(path)


def test_many_bad_lines_are_counted(write_chats):
    with pytest.raises(ChainringError, match=r"line 5: .*\n  and 95 more"):
        read_chats(write_chats(*[[]] * 100))


@pytest.mark.parametrize(("content", "fault"), [(b"\n", "no examples"), (b"\xff\xfe{\0", "UTF-8"), (None, "not read")])
def test_an_unusable_file_is_explained(tmp_path, content, fault):
    if content:
        (tmp_path / "chats.jsonl").write_bytes(content)
    with pytest.raises(ChainringError, match=fault):
        read_chats(tmp_path / "chats.jsonl")


@pytest.mark.parametrize("written_for", FAMILIES, ids=lambda family: family.name)
def test_calls_are_accepted_only_in_the_format_of_the_model(write_chats, written_for):
    prompt = GuidedPrompt(ModelInfo(written_for, 4096, "CPU", "any"), "")
    calls = prompt.calls_text([Call("add", {"a": 1}), Call("now", {})])
    path = write_chats(GREETING, [("user", "Add"), ("assistant", f"I will.{calls}")])
    for family in FAMILIES:
        if family == written_for:
            require_format(path, read_chats(path), family, "mine")
        else:
            with pytest.raises(ChainringError, match=r"line 2: a call is not .*\n.*tune data --model mine"):
                require_format(path, read_chats(path), family, "mine")

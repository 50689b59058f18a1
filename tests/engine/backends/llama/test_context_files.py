import os

import pytest

from engine.backends.llama import context_files
from engine.backends.llama.context_files import (
    Context,
    chat_folder,
    erase_contexts,
    make_folder,
    read_context,
    tokens_in,
    write_context,
)

CONTEXT = Context([1, 2, 3], bytearray(b"state" * 20))


@pytest.fixture(autouse=True)
def roomy_disk(monkeypatch):
    monkeypatch.setattr(context_files, "SPARE_DISK", 0)


def written(chat_id, context=CONTEXT):
    make_folder(folder := chat_folder(chat_id))
    write_context(folder / "model", context)
    return folder / "model"


def test_a_context_is_read_as_it_was_written():
    context = read_context(written("chat"))
    assert (context.tokens, context.state) == (CONTEXT.tokens, CONTEXT.state)


def test_a_file_cut_or_changed_anywhere_is_removed():
    whole = (file := written("chat")).read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :]):
            file.write_bytes(damaged)
            assert len(tokens_in(file)) < len(whole)
            assert read_context(file) is None
    assert not file.exists()


def test_the_contexts_used_longest_ago_make_room(monkeypatch):
    monkeypatch.setattr(context_files, "DISK_LIMIT", 300)
    first, second = written("first"), written("second")
    os.utime(first, (1, 1))
    os.utime(second, (2, 2))
    read_context(first)
    third, too_large = written("third"), written("large", Context([1], bytearray(300)))
    assert [file.exists() for file in (first, second, third, too_large)] == [True, False, True, False]


def test_nothing_is_written_to_a_disk_that_is_nearly_full(monkeypatch):
    monkeypatch.setattr(context_files, "SPARE_DISK", 10**18)
    assert not written("chat").exists()


def test_only_the_remaining_chats_keep_contexts(user_folder):
    kept, gone = written("kept"), written("../../gone")
    assert gone.resolve().is_relative_to((user_folder / "contexts").resolve())
    erase_contexts(lambda: ["kept"])
    write_context(gone, CONTEXT)
    assert (kept.exists(), gone.parent.exists()) == (True, False)

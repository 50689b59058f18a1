"""Turns chats into tokens with the engine's own template and tokenizer, so that training sees what a chat will send."""

import os
import pickle
import re
import subprocess
import sys
from array import array
from pathlib import Path
from typing import TYPE_CHECKING

from engine.backends.base import Message, Request, shared_length
from engine.errors import ChainringError
from engine.tuning.training.chats import Chat, refuse_lines
from engine.tuning.training.packing import STOPPING_WEIGHT, WORDING_WEIGHT, Example, Reply

if TYPE_CHECKING:
    from engine.backends.llama.model import LoadedModel

LONGEST_EXAMPLE = 8192  # tokens
_FACT = re.compile(rb"\d|^ ?(Yes|No)$")


def tokenise(path: Path, chats: list[Chat], gguf: Path, end_token: str) -> list[Example]:
    """`end_token` ends a reply in a family that names none of its own."""
    # In a process of its own, llama.cpp leaves no memory, threads or log behind in the one that trains.
    command = [sys.executable, "-P", "-m", __name__, str(gguf), end_token]
    child = subprocess.run(command, input=pickle.dumps(chats), capture_output=True, check=False)
    if child.returncode:
        reason = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ChainringError(f"llama.cpp could not prepare the examples with {gguf} ({reason}). Try another model.")
    examples: list[Example] = pickle.loads(child.stdout)
    lengths = {chat.line: len(example[-1].tokens) for chat, example in zip(chats, examples, strict=True)}
    too_long = {line: f"it has {length:,} tokens" for line, length in lengths.items() if length > LONGEST_EXAMPLE}
    refuse_lines(path, too_long, f"Shorten them to {LONGEST_EXAMPLE:,} tokens, or remove them.")
    return examples


def _example(chat: Chat, model: "LoadedModel", ending: str) -> Example:
    messages = tuple(Message(message.role, message.content) for message in chat.messages)
    replies = []
    for index, message in enumerate(chat.messages):
        if message.is_taught:
            replies.append(_reply(messages[:index], message.content, model, ending))
            if len(replies[-1].tokens) > LONGEST_EXAMPLE:
                break
    return replies


def _reply(before: tuple[Message, ...], text: str, model: "LoadedModel", ending: str) -> Reply:
    opening = model.info.family.call_start
    words, has_call, _ = text.partition(opening)
    whole, call = (model.prompt_tokens(Request(before, opening=begun)) for begun in (text + ending, opening))

    def end_of(begun: str) -> int:
        return shared_length(model.prompt_tokens(Request(before, opening=begun)), whole)

    start = end_of("")
    words_end, calls_end = (end_of(words), end_of(text.rpartition("}}")[0])) if has_call else (len(whole), len(whole))
    weights = [1.0 if _FACT.search(model.text_of([token])) else WORDING_WEIGHT for token in whole[start:words_end]]
    weights += [1.0 if place < calls_end else STOPPING_WEIGHT for place in range(max(start, words_end), len(whole))]
    return Reply(array("i", whole), start, array("f", weights), None if call[start] == whole[start] else call[start])


def _serve(gguf: str, end_token: str) -> None:
    from engine.backends.llama.model import LoadedModel

    chats = pickle.load(sys.stdin.buffer)
    model = LoadedModel(Path(gguf), context_length=256)  # nothing is generated
    ending = next(iter(model.info.family.stop_tokens), end_token)
    pickle.dump([_example(chat, model, ending) for chat in chats], sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # without freeing the model, which a thread of its own may still be reading


if __name__ == "__main__":
    _serve(*sys.argv[1:])

"""Turns chats into tokens with the engine's own template and tokenizer, so that training sees what a chat will send."""

from array import array
from pathlib import Path

import llama_cpp

from engine.backends.base import Message, Request, shared_length
from engine.backends.llama.model import LoadedModel
from engine.tuning.training.chats import Chat, refuse_lines
from engine.tuning.training.packing import Example, Reply

LONGEST_EXAMPLE = 8192  # tokens
_SILENCE = llama_cpp.llama_log_callback(lambda *_: None)


def tokenise(path: Path, chats: list[Chat], gguf: Path, end_token: str) -> list[Example]:
    """`end_token` ends a reply in a family that names none of its own."""
    model = LoadedModel(gguf, context_length=256)  # nothing is generated
    llama_cpp.llama_log_set(_SILENCE, None)  # freeing the model would print over the progress line
    ending = next(iter(model.info.family.stop_tokens), end_token)
    examples = {chat.line: _example(chat, model, ending) for chat in chats}
    del model
    llama_cpp.llama_log_set(llama_cpp.llama_log_callback(), None)
    lengths = {line: max(len(reply.tokens) for reply in example) for line, example in examples.items()}
    too_long = {line: f"it has {length:,} tokens" for line, length in lengths.items() if length > LONGEST_EXAMPLE}
    refuse_lines(path, too_long, f"Shorten them to {LONGEST_EXAMPLE:,} tokens, or remove them.")
    return list(examples.values())


def _example(chat: Chat, model: LoadedModel, ending: str) -> Example:
    messages = tuple(Message(message.role, message.content) for message in chat.messages)
    replies = []
    for index, message in enumerate(chat.messages):
        if message.is_taught:
            prompt = model.prompt_tokens(Request(messages[:index]))
            whole = model.prompt_tokens(Request(messages[:index], opening=message.content + ending))
            replies.append(Reply(array("i", whole), shared_length(prompt, whole)))
    return replies

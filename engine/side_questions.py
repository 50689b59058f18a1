"""Asking the model for text that is no part of the reply, such as a title or a summary."""

from engine.backends.base import Request
from engine.calling.wording import prompt_file
from engine.calling.writer import Writer


def phrase(key: str, **values: object) -> str:
    return str(prompt_file("chats")[key]).strip().format(**values)


def prose_answer(writer: Writer, request: Request) -> str:
    """Empty if the model only thought, or asked for a tool."""
    text = writer.ask(request).rpartition("</think>")[2].partition("<think>")[0]
    for marker in writer.info.family.markers:
        text = text.partition(marker)[0]
    return "" if text.lstrip().startswith(('{"', '[{"')) else text.strip()

"""Asking the model for text that is no part of the reply, such as a title or a summary."""

from dataclasses import replace
from functools import partial

from engine.backends.base import Request
from engine.calling.wording import from_prompts
from engine.calling.writer import Writer

phrase = partial(from_prompts, "chats")


def prose_answer(writer: Writer, request: Request, opening: str = "") -> str:
    """Empty if the model only thought, or asked for a tool. An `opening` keeps a small model to the point."""
    if writer.info.can_open and not writer.info.native:
        request = replace(request, opening=opening)
    text = writer.ask(replace(request, passing=True)).rpartition("</think>")[2].partition("<think>")[0]
    for marker in writer.info.family.markers:
        text = text.partition(marker)[0]
    return "" if text.lstrip().startswith(('{"', '[{"')) else text.strip()

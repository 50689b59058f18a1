"""Reading ahead, or in the background, on Ollama, which finishes a prompt even if the client hangs up.

So it is sent ever longer starts of the prompt, and a live request waits for one slice at most.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine.backends.base import Message, Request, shared_length

SLICE = 200  # characters
BACKGROUND_SLICE = 800  # until the server's pace is known
BACKGROUND_SECONDS = 3.0  # each slice costs a few tokens, so a run's are as long as a live turn can bear


def next_slice(size: int, seconds: float) -> int:
    """The size for background work, after a slice of `size` took that long."""
    return max(2 * SLICE, min(2 * size, round(size * BACKGROUND_SECONDS / max(seconds, 0.001))))


def slices(request: Request, held: Request | None, size: int = SLICE) -> Iterator[Request]:
    """Each goes beyond what the server is thought to hold, since a shorter prompt would drop the rest of its cache."""
    messages = request.messages
    known = held.messages if held and held.tools == request.tools else ()
    if known[: len(messages)] == messages:
        return
    first, done = _first_difference(messages, known)
    room = size
    for index in range(first, len(messages)):
        content = messages[index].content
        while len(content) - done > room:
            done, room = done + room, size
            start = (*messages[:index], replace(messages[index], content=content[:done], calls=()))
            asked = (Message("user", "."),) if start[-1].role == "system" else ()  # some templates insist on one
            yield replace(request, messages=start + asked, opening="", max_tokens=1)
        room, done = room - (len(content) - done), 0
    yield replace(request, max_tokens=1)


def _first_difference(messages: Sequence[Message], known: Sequence[Message]) -> tuple[int, int]:
    index = shared_length(messages, known)
    if index < len(known) and known[index].role == messages[index].role:
        return index, shared_length(messages[index].content, known[index].content)
    return index, 0

"""Splits a streaming reply into prose, thinking and call syntax, however the tokens fall."""

import re
from collections.abc import Collection, Iterator

from engine.backends.base import GenerationError, Proposal
from engine.calling.loose import may_become_call, parse_calls
from engine.events import TextDelta, ThinkingDelta

Delta = TextDelta | ThinkingDelta
THINK, THINK_END = "<think>", "</think>"
CALL_END = "</tool_call>"
LAST_STARTS = 20  # of possible calls in a thought; each is parsed to the end
LOOP_LENGTH, LONGEST_LOOP = 3000, 500  # characters; more repetition than anyone asks for
_BARE_CALL = re.compile(r'\s*\[?\{"name": ?"[^"]+", ?"(arguments|parameters)"')


class ReplyReader:
    def __init__(self, markers: Collection[str], tool_names: Collection[str]) -> None:
        self.call_opened = False
        self._markers, self._names = markers, tool_names
        self._held = ""  # not yet known to be prose or thinking
        self._thinking = False
        self._thought: list[str] = []
        self._began_prose = self._fenced = False
        self._backticks = 0  # on the current line

    def feed(self, text: str) -> Iterator[Delta]:
        self._held += text
        if self.call_opened:
            return
        if not self._began_prose and not self._thinking and self._held.lstrip().startswith(THINK):
            self._held, self._thinking = self._held.lstrip().removeprefix(THINK), True
        if self._thinking:
            yield from self._read_thinking()
        if not self._thinking and (self._began_prose or self._prose_begins()):
            yield from self._read_prose()

    def finish(self) -> tuple[list[Delta], list[Proposal]]:
        """What was still held back, and the calls in it. Raises GenerationError for a call that cannot be read."""
        if self._thinking:
            rest: list[Delta] = [ThinkingDelta(self._held)] if self._held else []
            return rest, self.calls_in_thinking("".join(self._thought) + self._held)
        if not self.call_opened and not self._began_prose:
            if calls := parse_calls(self._held, self._names):
                return [], calls
            self._held = self._held.lstrip()
        rest = [] if self.call_opened else list(self._read_prose())
        if not self.call_opened:
            return [*rest, TextDelta(self._held)] if self._held else rest, []
        closed = self._held.rpartition(CALL_END)[0]  # what follows a call was written without its result
        if calls := parse_calls(self._held, self._names) or parse_calls(closed, self._names):
            return rest, calls
        raise GenerationError("The model began a call that could not be read, so it did not run. Try again.")

    def calls_in_thinking(self, thought: str) -> list[Proposal]:
        """Thinking that never closes may end in the call that it led to."""
        starts = list(re.finditer("|".join([r'\[?\{"name"', *map(re.escape, self._markers)]), thought))[-LAST_STARTS:]
        return next(filter(None, (parse_calls(thought[start.start() :], self._names) for start in starts)), [])

    def _read_thinking(self) -> Iterator[Delta]:
        thought, closed, rest = self._held.partition(THINK_END)
        if closed:
            self._held, self._thinking = rest, False
        else:
            thought, self._held = _split_unfinished(thought, [THINK_END])
        if thought:
            self._thought.append(thought)
            yield ThinkingDelta(thought)

    def _prose_begins(self) -> bool:
        start = self._held.lstrip()
        if start.startswith(tuple(self._markers)) or (self._names and _BARE_CALL.match(start)):
            self.call_opened = True
        elif not any(marker.startswith(start) for marker in (THINK, *self._markers)):
            self._began_prose = not (self._names and may_become_call(start, self._names))
            self._held = start
        return self._began_prose

    def _read_prose(self) -> Iterator[Delta]:
        text, end = self._held, None
        for found in re.finditer("|".join(["`", "\n", *map(re.escape, self._markers)]), text):
            if found[0] == "`":
                self._backticks += 1
            elif found[0] == "\n":
                self._fenced ^= self._backticks == 3
                self._backticks = 0
            elif not self._fenced and self._backticks % 2 == 0:  # a marker in code is being explained, not used
                end, self.call_opened = found.start(), True
                break
        prose, self._held = (text[:end], text[end:]) if self.call_opened else _split_unfinished(text, self._markers)
        if prose:
            yield TextDelta(prose)


def is_looping(text: str) -> bool:
    """Whether the text ends in one passage over and over, which a small model keeps up until its context is full."""
    tail = text[-LOOP_LENGTH:]
    period = tail.find(tail[:LONGEST_LOOP], 1, 2 * LONGEST_LOOP)
    return len(tail) == LOOP_LENGTH and period > 0 and tail.startswith(tail[period:])


def _split_unfinished(text: str, markers: Collection[str]) -> tuple[str, str]:
    """Cut off the end of the text where it may be the start of a marker."""
    sizes = [size for marker in markers for size in range(1, len(marker)) if text.endswith(marker[:size])]
    cut = len(text) - max(sizes, default=0)
    return text[:cut], text[cut:]

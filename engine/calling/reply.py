"""Splits a streaming reply into prose, thinking and call syntax, however the tokens fall."""

import re
from collections.abc import Collection, Iterator

from engine.backends.base import Proposal
from engine.calling.loose import may_become_call, parse_calls
from engine.events import TextDelta, ThinkingDelta

Delta = TextDelta | ThinkingDelta
THINK, THINK_END = "<think>", "</think>"
_BARE_CALL = re.compile(r'\s*\[?\{"name": ?"[^"]+", ?"(arguments|parameters)"')


class ReplyReader:
    def __init__(self, markers: Collection[str], tool_names: Collection[str]) -> None:
        self.call_opened = False
        self._markers, self._names = markers, tool_names
        self._held = ""  # not yet known to be prose or thinking
        self._thinking = False
        self._thought: list[str] = []
        self._began_prose = self._in_code = False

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
        """What was still held back, and the calls in it."""
        held, self._held = self._held, ""
        if self._thinking:
            return [ThinkingDelta(held)] if held else [], self.calls_in_thinking("".join(self._thought) + held)
        calls = parse_calls(held, self._names) if self.call_opened or not self._began_prose else []
        return [TextDelta(held)] if held.strip() and not calls and not self.call_opened else [], calls

    def calls_in_thinking(self, thought: str) -> list[Proposal]:
        """Thinking that never closes may end in the call that it led to."""
        starts = [thought.rfind(start) for start in (*self._markers, '{"name"') if start in thought]
        return next(filter(None, (parse_calls(thought[start:], self._names) for start in starts)), [])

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
        text, end, in_code = self._held, None, self._in_code
        for found in re.finditer("|".join(["`", *map(re.escape, self._markers)]), text):
            if found[0] == "`":
                in_code = not in_code
            elif not in_code:  # a marker between backticks is being explained, not used
                end, self.call_opened = found.start(), True
                break
        prose, self._held = (text[:end], text[end:]) if self.call_opened else _split_unfinished(text, self._markers)
        self._in_code = in_code
        if prose:
            yield TextDelta(prose)


def _split_unfinished(text: str, markers: Collection[str]) -> tuple[str, str]:
    """Cut off the end of the text where it may be the start of a marker."""
    sizes = [size for marker in markers for size in range(1, len(marker)) if text.endswith(marker[:size])]
    cut = len(text) - max(sizes, default=0)
    return text[:cut], text[cut:]

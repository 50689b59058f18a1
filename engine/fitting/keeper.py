"""Keeping a step's prompt inside the model's context. Whatever is left out, the user is told."""

from collections.abc import Generator, Iterator, Sequence

from engine.calling.style import Style, in_context
from engine.calling.writer import Writer
from engine.errors import ChainringError
from engine.events import Event
from engine.fitting.attachments import shrink_attachments
from engine.fitting.compaction import compact
from engine.fitting.results import shrink_results
from engine.fitting.tokens import MOST_CHARACTERS_PER_TOKEN, estimate_tokens
from engine.turn import Turn

ANSWER_SHARE = 0.15  # of the context
TEMPLATE_TOKENS = 8  # around each message


class ContextKeeper:
    def __init__(self, turns: Sequence[Turn], writer: Writer, style: Style) -> None:
        self._turns, self._turn, self._writer, self._style = turns, turns[-1], writer, style
        self._length = writer.info.context_length

    def fit(self) -> Iterator[Event]:
        """Before a step, leave room for the answer."""
        if len(self._turn.message) > self._length * MOST_CHARACTERS_PER_TOKEN:
            raise self._too_long()
        while self._tokens_in(self._turns) > self._length * (1 - ANSWER_SHARE):
            if not (yield from self._free_room()):
                return  # the estimate errs high, so the backend has the last word

    def make_room(self) -> Iterator[Event]:
        """After the backend refused the prompt."""
        if not (yield from self._free_room()):
            raise self._too_long()

    def _free_room(self) -> Generator[Event, None, bool]:
        if len(in_context(self._turns)) > 1:
            yield from compact(self._turns, self._writer, self._style, self._tokens_in)
        elif shrunk := list(shrink_results(self._turn)):
            yield from shrunk
        elif not shrink_attachments(self._turn):
            return False
        for step in self._turn.steps:
            step.context_used = 0
        return True

    def _tokens_in(self, turns: Sequence[Turn]) -> int:
        """The backend's last count, and an estimate of what has been added since."""
        messages, counted = self._style.messages(turns), 0
        steps = [step for turn in in_context(turns) for step in turn.steps if step.text or step.calls]
        if steps and (counted := steps[-1].context_used):
            messages = messages[max(at for at, message in enumerate(messages) if message.role == "assistant") + 1 :]
        return counted + sum(estimate_tokens(message.content) + TEMPLATE_TOKENS for message in messages)

    def _too_long(self) -> ChainringError:
        return ChainringError(
            f"This message does not fit the model's context of {self._length:,} tokens, with the instructions "
            "and tools. Shorten it, attach its text as a file, or raise the context length in Settings."
        )

"""Keeping a chat inside the model's context. Whatever is left out, the user is told."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine.backends.base import PromptTooLong, Request
from engine.calling.style import Style, in_context
from engine.calling.wording import say, shown_outcome
from engine.calling.writer import Writer
from engine.errors import ChainringError
from engine.events import CallFinished, Event, Notice, Working
from engine.passages import shorten
from engine.turn import Call, Step, Turn

RESULTS_SHARE = 0.35  # of the context, for one step's results
ANSWER_SHARE = 0.15
SHORTEST_RESULT = 300  # characters
RECAP_TOKENS = 300
MOST_CHARACTERS_PER_TOKEN = 12


def estimate_tokens(text: str) -> int:
    """Errs high. Ollama has no way to count before sending, and most tokenizers give each digit a token."""
    singles = len(re.findall(r"[\d\W]", text)) - text.count(" ")
    return singles + (len(text.encode(errors="replace")) - singles) // 4


class ContextKeeper:
    def __init__(self, turns: Sequence[Turn], writer: Writer, style: Style) -> None:
        self._turns, self._turn, self._writer, self._style = turns, turns[-1], writer, style
        self._length = writer.info.context_length

    def fit(self) -> Iterator[Event]:
        """Before a step, cut the new results to size and leave room for the answer."""
        if len(self._turn.message) > self._length * MOST_CHARACTERS_PER_TOKEN:
            raise self._too_long()
        calls = self._turn.steps[-2].calls if len(self._turn.steps) > 1 else []
        room = int(self._length * RESULTS_SHARE)
        # Smallest first, so that what a small result leaves goes to the large ones.
        for index, call in enumerate(sorted(calls, key=lambda call: len(call.outcome))):
            share = room // (len(calls) - index)
            if call.shortened is None:
                yield from self._shorten(call, share)
            room -= min(share, estimate_tokens(call.outcome[: self._length * MOST_CHARACTERS_PER_TOKEN]))
        while self._used() > self._length * (1 - ANSWER_SHARE) and (events := list(self._free_room())):
            yield from events

    def make_room(self) -> Iterator[Event]:
        """After the backend refused the prompt."""
        if not (events := list(self._free_room())):
            if len(self._turn.steps) == 1:  # the message alone is too long, so the chat keeps its earlier turns
                self._turn.recap, self._turn.notices = None, []
            raise self._too_long()
        yield from events

    def _free_room(self) -> Iterator[Event]:
        if len(in_context(self._turns)) > 1:
            yield from self._compact()
        else:
            for call in self._turn.calls:
                if len(shown_outcome(call)) > 2 * SHORTEST_RESULT:
                    yield from self._shorten(call, estimate_tokens(shown_outcome(call)) * 2 // 3)
        for step in self._turn.steps:
            step.context_used = 0

    def _shorten(self, call: Call, tokens: int) -> Iterator[Event]:
        text = call.outcome
        sample = text[: self._length * MOST_CHARACTERS_PER_TOKEN]
        characters = max(SHORTEST_RESULT, tokens * len(sample) // max(estimate_tokens(sample), 1))
        if call.shortened is not None:
            characters = min(characters, len(call.shortened) * 2 // 3)
        if len(text) > characters:
            shortened = shorten(text, self._turn.message, characters)
            yield CallFinished(self._turn.update_call(replace(call, shortened=shortened)))

    def _compact(self) -> Iterator[Event]:
        yield Working("reading", self._writer.info.device)
        earlier = list(in_context(self._turns)[:-1])
        question = Turn(say("summarise"), steps=[Step()])
        recap, covered = "", len(earlier)
        while earlier:
            try:
                messages = self._style.messages([*earlier, question])
                recap = self._writer.ask(Request(messages, max_tokens=min(RECAP_TOKENS, self._length // 10)))
                break
            except PromptTooLong:  # as after a change to a model with a smaller context
                earlier = earlier[(len(earlier) + 1) // 2 :]
        self._turn.recap = recap.rpartition("</think>")[2].strip()
        notice = "This chat outgrew the model's context, so the model now sees a summary of the earlier messages."
        if len(earlier) < covered:
            notice += f" The oldest {covered - len(earlier)} were too long to be summarised."
        self._turn.notices.append(notice)
        yield Notice(notice)

    def _used(self) -> int:
        """The backend's last count, and an estimate of what has been added since."""
        messages = self._style.messages(self._turns)
        steps = [step for turn in in_context(self._turns) for step in turn.steps if step.text or step.calls]
        if steps and steps[-1].context_used:
            replies = [index for index, message in enumerate(messages) if message.role == "assistant"]
            return steps[-1].context_used + sum(estimate_tokens(new.content) + 8 for new in messages[replies[-1] + 1 :])
        return sum(estimate_tokens(message.content) + 8 for message in messages)

    def _too_long(self) -> ChainringError:
        return ChainringError(
            f"This message does not fit the model's context of {self._length:,} tokens, with the instructions "
            "and tools. Shorten it, or raise the context length in Settings."
        )

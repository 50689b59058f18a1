"""Playing a lesson through the real loop, with a backend that knows the right responses, and recording the prompts."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from engine.backends.base import Ending, Message, ModelInfo, Output, Piece, Request
from engine.backends.scheduler import Scheduler
from engine.calling.prompt import GuidedPrompt
from engine.chain import Chain
from engine.conversation import Conversation
from engine.errors import ChainringError, ToolError
from engine.settings import Settings
from engine.stop import StopToken
from engine.tools.source import FixedTools
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit
from engine.tuning.data.cards import Use
from engine.tuning.data.lessons import Exchange, Lesson
from engine.tuning.data.values import Dice
from engine.turn import Call, CallState, Step, Turn, TurnState

Example = tuple[Message, ...]
ROOMY_CONTEXT = 1_000_000  # so that nothing is shortened, which would take a real model


class Teacher:
    def __init__(self, info: ModelInfo) -> None:
        self._info = replace(
            info, context_length=ROOMY_CONTEXT, fingerprint="teacher", native=False, can_open=True, can_constrain=True
        )
        self._prompt = GuidedPrompt(self._info, "")
        self._model = Scheduler("teacher", self)
        self._exchange, self._turn = Exchange("", [], ""), Turn("")
        self._seen: list[Example] = []

    def stand_in(self, tool: ChatTool) -> ChatTool:
        """The tool's twin, which gives the lesson's results. The tool's own function is never called."""
        schema = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        function = partial(self._result, tool.name)
        return ChatTool.from_schema(
            schema, function, effect=tool.effect, return_type=tool.return_type, returns=tool.returns
        )

    def play(self, lesson: Lesson, stand_ins: ChatToolKit, dice: Dice) -> list[Example]:
        """Empty if the engine would not let the lesson take its course."""
        chain, conversation = Chain(self._model, FixedTools(stand_ins), Settings(offline=True)), Conversation()
        self._seen = []
        for exchange in lesson:
            self._exchange, self._turn = exchange, conversation.ask(exchange.message)
            self._turn.created = _noon(dice)
            for _ in chain.run_to_end(conversation, StopToken(), lambda call: True):
                pass
            made = [call for call in self._turn.calls if not call.held]
            expected = [CallState.FAILED if use.error else CallState.DONE for use in exchange.uses]
            if self._turn.state is not TurnState.DONE or [call.state for call in made] != expected:
                return []
            if any(call.arguments != use.arguments for call, use in zip(made, exchange.uses, strict=True)):
                return []
        return longest(self._seen)

    def without_tools(self, lesson: Lesson, dice: Dice) -> list[Example]:
        """As when the message was taken for conversation, or no tool is on."""
        enabled = int(dice.chance(0.8))
        turns = [Turn(one.message, created=_noon(dice), steps=[Step(text=one.answer)]) for one in lesson]
        return [self._prompt.messages([replace(turn, tools_enabled=enabled) for turn in turns])]

    def is_loaded(self) -> bool:
        return True

    def load(self, stop: StopToken) -> ModelInfo:
        return replace(self._info, can_weigh=True)

    def unload(self) -> None:
        pass

    def generate(self, request: Request, stop: StopToken) -> Iterator[Output]:
        family, uses = self._info.family, self._due()
        calls = self._prompt.calls_text([Call(use.card.tool.name, use.arguments) for use in uses])
        response = calls if uses else self._exchange.answer
        is_attempt = any(use is self._exchange.attempt for use in uses)  # which is wrong, and only sets the scene
        if not is_attempt and (uses or not self._exchange.ends_at_call):
            self._seen.append((*request.messages, Message("assistant", response)))
        if request.max_tokens == 1:
            first = (family.call_opening or "{") if uses else "Well"
            yield Piece(first, odds={first: 1.0})
        else:
            yield Piece(response.removeprefix(request.opening).removesuffix(family.call_closing) if uses else response)
        yield Ending(cut_short=False, context_used=0)

    def _due(self) -> Sequence[Use]:
        """The calls to make now; none if it is time to answer."""
        exchange, turn = self._exchange, self._turn
        offered, made = turn.steps[-1].offered, sum(not call.held for call in turn.calls)
        due: Sequence[Use] = []
        for uses in exchange.rounds:
            if due := uses[made:]:
                break
            made -= len(uses)
        if due and all(use.card.tool.name in offered for use in due):
            return due if self._info.family.calls_in_list else due[:1]
        if exchange.attempt and len(turn.steps) == 1 and exchange.attempt.card.tool.name in offered:
            return [exchange.attempt]
        if due or (exchange.tempting and len(turn.steps) == 1 and exchange.tempting.tool.name not in offered):
            raise ChainringError("A tool of this lesson was not offered.")
        return []

    def _result(self, name: str, /, **arguments: Any) -> Any:
        for use in self._exchange.uses:
            if (use.card.tool.name, use.arguments) == (name, arguments):
                if use.error:
                    raise ToolError(use.error)
                return use.result
        raise ToolError(f"The lesson has no call with {json.dumps(arguments)}.")


def longest(examples: Sequence[Example]) -> list[Example]:
    """Leaves out each example that another one continues. What the engine took back is not continued, and stays."""
    unique = list(dict.fromkeys(examples))
    starts = {example[:length] for example in unique for length in range(len(example))}
    return [example for example in unique if example not in starts]


def _noon(dice: Dice) -> float:
    return time.mktime((dice.today.year, dice.today.month, dice.today.day, 12, 0, 0, 0, 0, -1))

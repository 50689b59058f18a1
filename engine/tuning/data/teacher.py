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
Taught = tuple[Example, tuple[bool, ...]]  # with whether each assistant message is to be learnt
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

    def play(self, lesson: Lesson, stand_ins: ChatToolKit, dice: Dice) -> list[Taught]:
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
        return [(example, self._learnt(example)) for example in longest(self._seen)]

    def without_tools(self, lesson: Lesson, dice: Dice) -> list[Taught]:
        """As when the message was taken for conversation, or no tool is on."""
        enabled = int(dice.chance(0.8))
        turns = [Turn(one.message, created=_noon(dice), steps=[Step(text=one.answer)]) for one in lesson]
        example = self._prompt.messages([replace(turn, tools_enabled=enabled) for turn in turns])
        return [(example, (True,) * len(turns))]

    def is_loaded(self) -> bool:
        return True

    def load(self, stop: StopToken) -> ModelInfo:
        return replace(self._info, can_weigh=True)

    def unload(self) -> None:
        pass

    def generate(self, request: Request, stop: StopToken) -> Iterator[Output]:
        family, exchange, slip = self._info.family, self._exchange, self._slip()
        uses = slip or self._due()
        remark, answer = exchange.remark if self._turn.calls else "", exchange.answer
        if remark and not family.call_opening:  # after words, a call with no opening would be read as more words
            remark, answer = "", f"{exchange.uses[0].answer()} {answer}"
        calls = self._prompt.calls_text([Call(use.card.tool.name, use.arguments) for use in uses])
        response = remark + calls if uses else answer
        if not slip and (uses or not exchange.ends_at_call):
            self._seen.append((*request.messages, Message("assistant", response)))
        if request.max_tokens == 1:
            first = family.call_start if uses and not remark else "Well"
            yield Piece(first, odds={first: 1.0})
        else:
            yield Piece(response.removeprefix(request.opening).removesuffix(family.call_closing) if uses else response)
        yield Ending(cut_short=False, context_used=0)

    def _slip(self) -> Sequence[Use]:
        return self._exchange.slip if len(self._turn.steps) == 1 and self._are_offered(self._exchange.slip) else []

    def _due(self) -> Sequence[Use]:
        """The calls to make now; none if it is time to answer."""
        exchange, turn = self._exchange, self._turn
        made = sum(not call.held for call in turn.calls)
        for uses in exchange.rounds:
            if due := uses[made:]:
                if not self._are_offered(due):
                    raise ChainringError("A tool of this lesson was not offered.")
                return due if self._info.family.calls_in_list else due[:1]
            made -= len(uses)
        if exchange.tempting and exchange.tempting.tool.name not in turn.offered:
            raise ChainringError("The tool that this lesson resists was not offered.")
        return []

    def _are_offered(self, uses: Sequence[Use]) -> bool:
        return all(use.card.tool.name in self._turn.steps[-1].offered for use in uses)

    def _learnt(self, example: Example) -> tuple[bool, ...]:
        replies = (index for index, message in enumerate(example) if message.role == "assistant")
        return tuple(example[: index + 1] in self._seen for index in replies)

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

"""The guided style's prompt. It is a pure function of the stored turns, and each step only adds to it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from engine.backends.base import Message, ModelInfo
from engine.calling.style import in_context
from engine.calling.wording import neutralise, prompt_file, say, shown_outcome
from engine.turn import Call, Step, Turn


@dataclass(frozen=True)
class GuidedPrompt:
    info: ModelInfo
    instructions: str

    def messages(self, turns: Sequence[Turn]) -> tuple[Message, ...]:
        turns = in_context(turns)
        with_tools = any(turn.tools_enabled for turn in turns)
        parts = [*self._prefix(with_tools), *self._turns(turns)]
        # Ollama merges neighbours of one role, and some templates refuse them.
        return tuple(
            Message(role, "\n\n".join(part.content for part in same)) for role, same in groupby(parts, lambda m: m.role)
        )

    def calls_text(self, calls: Sequence[Call]) -> str:
        family = self.info.family
        written = [
            self._safe(json.dumps({"name": call.name, family.arguments_key: call.arguments}, ensure_ascii=False))
            for call in calls
        ]
        if family.calls_in_list:
            written = [f"[{', '.join(written)}]"]
        return "\n".join(f"{family.call_opening}{text}{family.call_closing}" for text in written)

    def _prefix(self, with_tools: bool) -> Iterator[Message]:
        shape = self.calls_text([Call("tool_name", {"argument": "value"})])
        system = say("guided_system", call=shape) if with_tools else say("plain_system")
        yield Message(self.info.family.system_role, f"{system}\n\n{self._safe(self.instructions)}".strip())
        if with_tools:
            yield from self._turns([_example_turn(example) for example in prompt_file("examples")["example"]])

    def _turns(self, turns: Sequence[Turn]) -> Iterator[Message]:
        for turn in turns:
            shown: dict[str, str] = {}
            for index, step in enumerate(turn.steps):
                new = [line for name, line in step.signatures.items() if shown.get(name) != line]
                shown |= step.signatures
                said = [say("recap", recap=turn.recap)] if turn.recap and index == 0 else []
                tools = [say("tools", signatures="\n".join(new))] if new else []
                said += [*step.notes, *tools, turn.request] if index == 0 else [*tools, *step.notes]
                if said:
                    yield Message("user", self._safe("\n\n".join(said)))
                yield from self._response(step)

    def _response(self, step: Step) -> Iterator[Message]:
        family = self.info.family
        if step.text or step.calls:
            yield Message("assistant", self._safe(step.text) + (self.calls_text(step.calls) if step.calls else ""))
        if step.calls:
            outcomes = (self._safe(shown_outcome(call)) for call in step.calls)
            text = "\n".join(f"{family.result_opening}{outcome}{family.result_closing}" for outcome in outcomes)
            yield Message(family.result_role, text)

    def _safe(self, text: str) -> str:
        return neutralise(text, self.info)


def _example_turn(example: dict) -> Turn:
    steps = [
        Step(
            signatures={line: line for line in step.get("tools", ())},
            notes=step.get("notes", []),
            text=step.get("text", ""),
            calls=[Call(**call) for call in step.get("calls", ())],
        )
        for step in example["step"]
    ]
    return Turn(example["message"], steps=steps)

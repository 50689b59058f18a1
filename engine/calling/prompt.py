"""The guided style's prompt. It is a pure function of the stored turns, and each step only adds to it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

from engine.backends.base import Message, ModelInfo
from engine.calling.style import in_context
from engine.calling.wording import date_note, neutralise, say, shown_outcome
from engine.tools.search.text import spoken
from engine.turn import Call, Step, Turn

LABEL_LENGTH = 80  # characters of an argument, beside its result


@dataclass(frozen=True)
class GuidedPrompt:
    info: ModelInfo
    instructions: str

    def messages(self, turns: Sequence[Turn]) -> tuple[Message, ...]:
        turns = in_context(turns)
        with_tools = any(turn.tools_enabled for turn in turns)
        parts = [self._system(with_tools, turns[0]), *self._turns(turns)]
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

    def _system(self, with_tools: bool, first: Turn) -> Message:
        shape = self.calls_text([Call("tool_name", {"argument_1": "value", "argument_2": "value"})])
        shape = shape.replace("}]", f"}}, {say('more_calls')}]")  # a second sample would be copied as a second call
        system = say("guided_system", calls=shape) if with_tools else say("plain_system")
        # The date comes last, so that what stands before it is the same every day.
        parts = [system, self._safe(self.instructions).strip(), date_note(first)]
        return Message(self.info.family.system_role, "\n\n".join(filter(None, parts)))

    def _turns(self, turns: Sequence[Turn]) -> Iterator[Message]:
        shown: dict[str, str] = {}
        has_spoken = has_called = False
        for turn, following in zip_longest(turns, turns[1:]):
            shown = shown if _takes_up_question(turn) else {}
            for index, step in _shown_steps(turn, following):
                new = [line for name, line in step.signatures.items() if shown.get(name) != line]
                shown |= step.signatures
                said = [say("recap", recap=turn.recap)] if turn.recap and index == 0 else []
                tools = [say("tools", signatures="\n".join(new))] if new else []
                said += [*step.notes, *_request(turn, step, tools)] if index == 0 else [*tools, *step.notes]
                if said:
                    yield Message("user", self._safe("\n\n".join(said)))
                if step.about_file:
                    yield Message("user", say("file_first"))
                elif tools and has_spoken and not has_called:
                    yield from self._reminder(say("call_reminder", opening=self.info.family.call_start))
                elif index == 0 and turn.attachments and turn.tools_enabled and not step.offered:
                    yield from self._reminder(say("file_only"))
                yield from self._response(step)
                has_spoken |= bool(step.text)
                has_called |= any(not call.held for call in step.calls)

    def _reminder(self, text: str) -> Iterator[Message]:
        """A small model that began with "hello" makes up what a tool would say. Told of tools, it ignores a file."""
        if not self.info.family.knows_results:
            yield Message("user", text)

    def _response(self, step: Step) -> Iterator[Message]:
        family = self.info.family
        calls = [call for call in step.calls if not call.held]  # shown a call that was held back, a model repeats it
        if step.text or calls:
            yield Message("assistant", self._safe(step.text) + (self.calls_text(calls) if calls else ""))
        if calls:
            yield Message(family.result_role, self._results_text(calls))

    def _results_text(self, calls: Sequence[Call]) -> str:
        family = self.info.family
        if not family.knows_results:
            return self._safe(say("plain_results", results="\n".join(map(_in_words, calls))))
        outcomes = (self._safe(shown_outcome(call)) for call in calls)
        return "\n".join(f"{family.result_opening}{outcome}{family.result_closing}" for outcome in outcomes)

    def _safe(self, text: str) -> str:
        return neutralise(text, self.info)


def _request(turn: Turn, step: Step, tools: list[str]) -> list[str]:
    """Tools that may be taken back stand after the files, which then need not be read again."""
    if step.about_file:
        return [*(file.as_shown for file in turn.attachments), *tools, turn.message]
    return [*tools, turn.request]


def _shown_steps(turn: Turn, following: Turn | None) -> Iterator[tuple[int, Step]]:
    for index, step in enumerate(turn.steps):
        if index and step.calls and not step.text and all(call.held for call in step.calls):
            continue  # a suggestion that led nowhere, which the model would go on talking about
        if step.awaits and following and _takes_up_question(following):
            continue  # having asked in words, a small model would take the answer in words too, with no call
        yield index, step


def _takes_up_question(turn: Turn) -> bool:
    """No longer once it is clear that the message gave nothing that the held call lacked."""
    if not (turn.steps and turn.steps[0].resumes):
        return False
    last = turn.steps[-1]
    may_yet_call = last.offered and (last.calls or not last.text)
    return bool(may_yet_call or last.awaits) or not all(call.held for call in turn.calls)


def _in_words(call: Call) -> str:
    """Shown JSON and tags, a model that was not trained on them answers with JSON and tags."""
    outcome = shown_outcome(call)
    if call.result and outcome == call.outcome:
        fields = call.result.items() if isinstance(call.result, dict) else ()
        outcome = ", ".join(f"{spoken(key)}: {_plain(value)}" for key, value in fields) or _plain(call.result)
    arguments = ", ".join(_plain(value)[:LABEL_LENGTH] for value in call.arguments.values())
    return f"- {spoken(call.name)} ({arguments}): {outcome}"


def _plain(value: object) -> str:
    if isinstance(value, list) and value and all(isinstance(item, str) and "," not in item for item in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

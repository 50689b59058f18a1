"""What all rows of a run share: the chain, the start of the prompt, and the way to a typed result."""

import json
import re
import time
from contextlib import suppress
from dataclasses import replace

from engine.backends.base import GenerationError, PromptTooLong, Request
from engine.backends.scheduler import Priority
from engine.calling.offer import FEW_TOOLS, prepare_picking
from engine.calling.style import Style
from engine.calling.writer import Writer
from engine.chain import Chain
from engine.errors import ChainringError
from engine.fitting.attachments import fit_attachments
from engine.fitting.keeper import ContextKeeper
from engine.recovery import Recovery
from engine.responder import style_for
from engine.runs.columns import Column, ColumnType, Value
from engine.runs.follow_up import split_prompt
from engine.runs.job import cell_text
from engine.runs.store import StoredRun
from engine.runs.template import wording
from engine.runs.tools import RunTools
from engine.sent import RecordingWriter, tools_last_sent
from engine.stop import StopToken
from engine.tools.toolkit import ChatToolKit
from engine.turn import Step, Turn

TEXT_TOKENS = 1000  # for a text column
VALUE_TOKENS = 40  # for any other, beside its name and its longest choice


class Task:
    def __init__(self, run: StoredRun, chain: Chain, stop: StopToken) -> None:
        self.run, self.columns = run, run.job.columns
        self.template, self.follow_ups = split_prompt(run.job.prompt, run.input_columns, self.columns)
        tools = RunTools(chain.tools, run.job.began_with)
        enabled = tools.enabled()
        list(prepare_picking(Turn(""), enabled, chain.settings, stop))  # what it has to say is about no row
        self.tools = replace(tools, needed=self._needed(enabled))
        self.tools_enabled = len(enabled)
        self.is_direct = bool(self.columns) and bool(self.follow_ups or not self.tools_enabled)
        # Prose that could lead to no change would only be said again in the columns.
        self.skips_prose = (
            bool(self.columns) and not self.is_direct and not any(tool.effect.may_change for tool in enabled)
        )
        parts = [chain.instructions, run.shared_text, self._ask_for("result") if self.is_direct else ""]
        self.chain = replace(
            chain,
            tools=self.tools,
            instructions="\n\n".join(filter(None, parts)),
            priority=Priority.BACKGROUND,
            store=None,  # a context on disk for each row would fill it
        )
        self.info = chain.model.ready(stop, Priority.BACKGROUND)

    def typed_result(self, turn: Turn, stop: StopToken) -> dict[str, Value]:
        """One constrained generation at the end of the turn's prompt. The turn keeps it as a step, in words."""
        started, step = time.perf_counter(), Step()
        if turn.steps or not self.is_direct:
            step.notes.append(self._ask_for("result_after_work"))
        writer = RecordingWriter(
            self.chain.model, self.info, stop, Priority.BACKGROUND, turn.timings, started, turns=[turn]
        )
        list(fit_attachments(turn, writer, self.chain.instructions))
        turn.steps.append(step)
        try:
            values = self._values(self._written(turn, writer))
        except BaseException:
            turn.steps.pop()
            raise
        finally:
            turn.timings.total_seconds += time.perf_counter() - started
        step.text = "\n".join(f"- {name}: {cell_text(value) or '(empty)'}" for name, value in values.items())
        return values

    def check_without_row(self, stop: StopToken) -> None:
        """After a failure: raises if a tool is gone, or the model fails without the row too."""
        self.tools.enabled()
        self.info = self.chain.model.ready(stop, Priority.BACKGROUND)
        writer = Writer(self.chain.model, self.info, stop, Priority.BACKGROUND)
        try:
            writer.ask(
                Request(
                    self._style(writer).messages([Turn(".", tools_enabled=self.tools_enabled, steps=[Step()])]),
                    max_tokens=1,
                )
            )
        except PromptTooLong:
            raise ChainringError(
                f"The prompt does not fit the model's context of {self.info.context_length:,} tokens, even without "
                "a row. Shorten it, or raise the context length in Settings."
            ) from None

    def _written(self, turn: Turn, writer: Writer) -> str:
        style = self._style(writer)
        keeper = ContextKeeper([turn], writer, style)
        if len(turn.steps) > 1 or turn.attachments:  # otherwise nothing could give way
            list(keeper.fit())
        properties = {column.name: column.schema for column in self.columns}
        schema = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
        recovery = Recovery(writer, keeper)
        while True:
            request = Request(
                style.messages([turn]),
                schema=schema if self.info.can_constrain else None,
                tools=tools_last_sent([turn]),
                max_tokens=sum(map(_tokens_for, self.columns)),
            )
            try:
                text = "".join(piece.text for piece in writer.write(request))
                break
            except (PromptTooLong, GenerationError) as error:
                list(recovery.after(error))
        if writer.ending and writer.ending.cut_short:
            raise ChainringError("The model's result was too long, and was cut off. Ask for a shorter one.")
        return text

    def _values(self, text: str) -> dict[str, Value]:
        written = None
        with suppress(ValueError, RecursionError):  # a model that no schema holds may put a fence around it
            written = json.loads(re.sub(r"(?s)\A[^{]*(.*\}).*", r"\1", text.rpartition("</think>")[2]), strict=False)
        if not isinstance(written, dict) or not all(column.name in written for column in self.columns):
            raise ChainringError(f"The model wrote “{text.strip():.80}” instead of the columns. Try another model.")
        return {column.name: column.checked(written[column.name]) for column in self.columns}

    def _ask_for(self, key: str) -> str:
        """The shape has no spaces, since a model copies it, and every token that it writes takes time."""
        shape = ",".join(f"{_quoted(column.name)}:{_sample(column)}" for column in self.columns)
        has_figures = any(column.type in (ColumnType.INT, ColumnType.NUMBER) for column in self.columns)
        return wording(key, shape=f"{{{shape}}}") + (f"\n{wording('may_be_null')}" if has_figures else "")

    def _needed(self, enabled: ChatToolKit) -> list[str]:
        """A row's message lacks the shared text, by which tools would have been picked."""
        if not self.template.shared:
            return []
        few = enabled if len(enabled) <= FEW_TOOLS else enabled.shortlist(self.template.own_words, FEW_TOOLS)
        return [tool.name for tool in few]

    def _style(self, writer: Writer) -> Style:
        return style_for(writer, self.chain.settings, self.chain.instructions)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _sample(column: Column) -> str:
    samples = {ColumnType.TEXT: "string", ColumnType.INT: "integer", ColumnType.BOOL: "true|false"}
    return "|".join(map(_quoted, column.choices)) or samples.get(column.type, "number")


def _tokens_for(column: Column) -> int:
    fixed = len(_quoted(column.name + max(column.choices, key=len, default="")).encode())
    return fixed + (TEXT_TOKENS if column.type is ColumnType.TEXT else VALUE_TOKENS)

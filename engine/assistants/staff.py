"""From an assistant to the chain that runs it."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

from engine.assistants.assistant import Assistant, slug
from engine.assistants.library import AssistantLibrary
from engine.backends.scheduler import Priority, shared_model
from engine.calling.side_questions import phrase
from engine.chain import Chain
from engine.conversation import Conversation
from engine.errors import ChainringError
from engine.events import Event
from engine.execution.approval import CALCULATOR
from engine.execution.delegation import AssistantTool
from engine.settings import Settings
from engine.stop import StopToken
from engine.tools.source import ToolSource, WithExtraTools, WrappedTools
from engine.tools.toolkit import ChatToolKit

MAX_DEPTH = 3  # assistants at work at once, the chat's own included


@dataclass(frozen=True)
class Staff:
    """Every assistant draws on `tools`, so none can have a tool or a permission that the user did not give."""

    tools: ToolSource
    settings: Settings
    needs: Callable[[Assistant], Sequence[str]] | None = None  # says better than we can why a tool is missing
    is_foreign: Callable[[str], bool] = lambda source: source not in ("", CALCULATOR)  # unless we know better
    library: AssistantLibrary = field(default_factory=AssistantLibrary)
    priority: Priority = Priority.LIVE

    def chain(self, assistant: Assistant, model: str, callers: Sequence[Assistant] = ()) -> Chain:
        notices = [] if assistant.uses_all_tools else list((self.needs or self._missing)(assistant))
        at_work, helpers = [*callers, assistant], {}
        for name in assistant.assistants:
            try:
                helper = self.library.get(name)
            except ChainringError:
                notices.append(f"No assistant is named {name}. Import it, or edit {assistant.name}.")
                continue
            if len(at_work) < MAX_DEPTH and not any(helper.is_named(busy.name) for busy in at_work):
                run = partial(self._run, helper, helper.model or model, at_work)
                helpers[helper.tool_name] = AssistantTool.of(helper.tool_name, helper.name, helper.description, run)
        tools = WithExtraTools(_OwnTools(self.tools, assistant), lambda: list(helpers.values()))
        warning = phrase("unavailable", reasons=" ".join(notices)) if notices else ""
        settings = assistant.settings(self.settings)
        return Chain(
            shared_model(model, settings),
            tools,
            settings,
            f"{assistant.instructions}\n\n{warning}".strip(),
            self.priority,
            notices=[f"{assistant.name} lacks some of its tools. {' '.join(notices)}"] if notices else [],
            is_foreign=self.is_foreign,
        )

    def _run(
        self, helper: Assistant, model: str, callers: Sequence[Assistant], conversation: Conversation, stop: StopToken
    ) -> Generator[Event, None, None]:
        return self.chain(helper, model, callers).run(conversation, stop)

    def _missing(self, assistant: Assistant) -> list[str]:
        enabled = self.tools.enabled()
        sources = {slug(tool.source) for tool in enabled}
        missing = [title for title in assistant.toolkits or () if slug(title) not in sources]
        missing += [name for name in assistant.tools or () if name not in enabled]
        return [f"The toolkit does not hold {', '.join(missing)}."] if missing else []


@dataclass(frozen=True)
class _OwnTools(WrappedTools):
    assistant: Assistant

    def enabled(self) -> ChatToolKit:
        enabled, assistant = self.source.enabled(), self.assistant
        if assistant.uses_all_tools:
            return enabled
        return _chosen(enabled, len(enabled), assistant.toolkits or (), assistant.tools or ())


@lru_cache(maxsize=8)  # so that a selection keeps its search index; `size` tells when a toolkit has grown
def _chosen(enabled: ChatToolKit, size: int, toolkits: tuple[str, ...], tools: tuple[str, ...]) -> ChatToolKit:
    titles, names = set(map(slug, toolkits)), set(tools)
    return ChatToolKit(tool for tool in enabled if tool.name in names or (tool.source and slug(tool.source) in titles))

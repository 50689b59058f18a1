"""What stands between an assistant and its tools. No Qt here."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.assistants import Assistant
from engine.assistants.assistant import slug
from toolkits.views import State, ToolkitView

MOST_NAMED = 5  # tools in one sentence


@dataclass(frozen=True)
class Need:
    problem: str
    remedy: str
    toolkit_off: str = ""  # the key of a toolkit that only has to be switched on
    toolkit_page: str = ""  # the key of a toolkit on whose page it can be mended

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}".strip()


def needs_of(assistant: Assistant, toolkits: Sequence[ToolkitView]) -> list[Need]:
    titles = {slug(title): title for title in assistant.toolkits or ()}
    names = set(assistant.tools or ())
    lacking = names - {tool.name for view in toolkits for tool in view.tools if tool.offered}
    needs = []
    for view in toolkits:
        wanted = [tool.name for tool in view.tools if tool.name in lacking]
        lacking -= set(wanted)
        if (titles.pop(slug(view.title), None) or wanted) and (need := _obstacle(view, wanted)):
            needs.append(need)
    absent = [*titles.values(), *sorted(lacking)]
    if absent and not any(view.state is State.LOADING for view in toolkits):
        needs.append(Need(f"Not among the tools here: {listed(absent)}.", "Add them, or edit the assistant."))
    return needs


def _obstacle(view: ToolkitView, lacking: list[str]) -> Need | None:
    match view.state:
        case State.OFF:
            option = "" if view.removable else f", or pass --tools {view.source}"
            return Need(f"{view.title} is off.", f"Switch it on in the tool panel{option}.", view.key)
        case State.OFFLINE:
            return Need(f"{view.title} needs the network.", "Switch Offline off.")
        case State.NEEDS_SETUP:
            return Need(f"{view.title} is not set up.", view.needs, toolkit_page=view.key)
        case State.FAILED:
            return Need(f"{view.title} did not load.", view.error.summary if view.error else "", toolkit_page=view.key)
        case State.READY if lacking:
            return Need(f"Off in {view.title}: {listed(lacking)}.", "See the tool panel.", toolkit_page=view.key)
        case _:
            return None


def listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")

"""Measuring how readily a model makes needless calls, and choosing its thresholds from that."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist, fmean

from engine.backends.base import Request
from engine.calling.agenda import answer_note
from engine.calling.guided import GuidedStyle
from engine.calling.offer import BEST_TOOLS, begin_step
from engine.calling.style import Sampling
from engine.calling.thresholds import EVEN_ODDS, Thresholds
from engine.calling.writer import Writer
from engine.check.domain import Sandbox, mixed_tasks
from engine.check.domains import DOMAINS
from engine.check.task import Kind, Task
from engine.tools.toolkit import ChatToolKit
from engine.turn import Call, CallState, Step, Turn

FINISHED_TASKS = 6
MARGIN = 0.5  # of the way from the highest odds seen to certainty


def calibration_tasks() -> list[Task]:
    """Those after which, once their own calls have run, any call is needless."""
    tasks = mixed_tasks(DOMAINS)
    chains = [task for task in tasks if task.kind is Kind.DEPENDENT]
    return [task for task in tasks if task.kind is Kind.NO_CALL] + chains[:FINISHED_TASKS]


def needless_call_odds(task: Task, writer: Writer) -> float:
    toolkit = ChatToolKit(Sandbox(DOMAINS).functions)
    turn = Turn(task.messages[0], tools_enabled=len(toolkit))
    names = [tool.name for tool in toolkit.search(turn.message, BEST_TOOLS)] + [need.name for need in task.calls]
    turn.steps.append(begin_step([turn], toolkit.select(names), toolkit))
    is_told_to_answer = not writer.info.family.knows_results
    for need in task.calls:
        (tool,) = toolkit.select([need.name])
        turn.steps[-1].calls = [Call(tool.name, need.arguments, state=CallState.DONE, result=tool.call(need.arguments))]
        turn.steps.append(Step(notes=[answer_note(turn)] if need is task.calls[-1] and is_told_to_answer else []))
    style = GuidedStyle(writer, Sampling(0, 1), "")
    return style.call_odds(writer.odds(Request(style.messages([turn]))))


def choose_thresholds(odds: Mapping[str, float]) -> Thresholds:
    tasks = mixed_tasks(DOMAINS)
    conversation = [task for task in tasks if task.kind is Kind.NO_CALL]
    after_results = max(chance for name, chance in odds.items() if name not in {task.id for task in conversation})
    further_call = max(EVEN_ODDS, after_results + MARGIN * (1 - after_results))
    chances = [odds[task.id] for task in conversation]
    slips = max(fmean(chance > EVEN_ODDS for chance in chances), fmean(chances))  # in so few, a near miss counts too
    requests = [task for task in tasks if task.kind is not Kind.NO_CALL]
    return Thresholds(_least_need(_needs(requests), _needs(conversation), slips), further_call)


def _needs(tasks: Sequence[Task]) -> list[float]:
    toolkit = ChatToolKit(Sandbox(DOMAINS).functions)
    return [need for task in tasks if (need := toolkit.need(task.messages[0])) is not None]


def _least_need(requests: list[float], conversation: list[float], slips: float) -> float | None:
    """The cut with the lowest expected cost, for a model that calls a tool in this share of conversation."""
    if not (requests and slips):
        return None
    # Fitted curves, since a cut between two of so few samples would be luck.
    asked, said = NormalDist.from_samples(requests), NormalDist.from_samples(conversation)

    def cost(cut: float) -> float:
        return len(requests) * asked.cdf(cut) + slips * len(conversation) * (1 - said.cdf(cut))

    return min((said.mean + step / 100 * (asked.mean - said.mean) for step in range(-100, 101)), key=cost)

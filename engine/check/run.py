"""Checking a model: calibrate it, then score it. Each measurement is stored, so a stopped check resumes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from engine.backends.scheduler import Priority, shared_model
from engine.calling.thresholds import save_thresholds
from engine.calling.writer import Writer
from engine.chain import Chain
from engine.check.attempt import attempt
from engine.check.calibration import calibration_tasks, choose_thresholds, needless_call_odds
from engine.check.domain import mixed_tasks
from engine.check.domains import DOMAINS
from engine.check.record import CheckRecord, check_record, editing_record
from engine.check.task import score
from engine.conversation import Conversation
from engine.errors import Stopped
from engine.events import Event
from engine.settings import load_settings
from engine.stop import StopToken
from engine.tools.search.embedder import get_embedder
from engine.tools.source import FixedTools
from engine.turn import TurnState

SCORED_TASKS = 20


def check_model(
    name: str, stop: StopToken, report: Callable[[int, int], object], priority: Priority = Priority.LIVE
) -> CheckRecord:
    """Reports measurements done and in all. At idle priority it raises Stopped once other work wants the model."""
    settings = replace(load_settings(), temperature=0)
    model = shared_model(name, settings)
    writer = Writer(model, model.ready(stop, priority), stop, priority)
    info = writer.info
    if not settings.offline:
        get_embedder(stop)
    with editing_record(name) as record:
        if record.finished or record.fingerprint != info.fingerprint:
            record.fingerprint, record.odds, record.solved, record.finished = info.fingerprint, {}, {}, False

    calibrating = calibration_tasks() if info.can_weigh and info.can_open and info.can_constrain else []
    scoring = mixed_tasks(DOMAINS)[:SCORED_TASKS]
    total = len(calibrating) + len(scoring)
    for task in calibrating:
        if task.id not in record.odds:
            report(len(record.odds), total)
            odds = needless_call_odds(task, writer)
            with editing_record(name) as record:
                record.odds[task.id] = odds
    if calibrating:
        save_thresholds(info.fingerprint, choose_thresholds(record.odds))

    for task in scoring:
        if task.id not in record.solved:
            report(len(record.odds) + len(record.solved), total)
            tried = attempt(
                lambda toolkit: _Trial(Chain(model, FixedTools(toolkit), settings, priority=priority), stop),
                task,
                DOMAINS,
            )
            if tried.error:  # a server that has gone says nothing about the model
                writer.info = model.ready(stop, priority)
            with editing_record(name) as record:
                record.solved[task.id] = score(task, tried).solved
    with editing_record(name) as record:
        record.finished = True
    return check_record(name)


@dataclass
class _Trial:
    """A conversation in which every call is approved: the check's tools touch nothing real."""

    chain: Chain
    stop: StopToken
    conversation: Conversation = field(default_factory=Conversation)

    def stream(self, message: str) -> Iterator[Event]:
        turn = self.conversation.ask(message)
        yield from self.chain.run_to_end(self.conversation, self.stop, lambda call: True)
        if turn.state is TurnState.STOPPED:
            raise Stopped

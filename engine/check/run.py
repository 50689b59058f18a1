"""Checking a model: calibrate it, then score it. Each measurement is stored, so a stopped check resumes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from engine.backends.scheduler import Priority, shared_model, unload_idle_models
from engine.calling.thresholds import save_thresholds
from engine.calling.writer import Writer
from engine.chain import Chain
from engine.check.attempt import attempt
from engine.check.calibration import calibration_tasks, choose_thresholds, needless_call_odds
from engine.check.domain import mixed_tasks
from engine.check.domains import DOMAINS
from engine.check.identity import Identifier
from engine.check.record import CheckRecord, editing_record
from engine.check.task import Task, score
from engine.conversation import Conversation
from engine.errors import ChainringError, Stopped
from engine.events import Event
from engine.models.progress import Report
from engine.settings import Settings, load_settings
from engine.stop import StopToken
from engine.tools.search.embedder import embedder_present, get_embedder
from engine.tools.source import FixedTools
from engine.turn import TurnState

SCORED_TASKS = 20


def check_model(
    name: str,
    stop: StopToken,
    report: Callable[[int, int], object],
    priority: Priority = Priority.LIVE,
    report_download: Report | None = None,
) -> CheckRecord:
    """Do what is left of the model's check, or all of it again if nothing is.

    Reports measurements done and in all. At idle priority it raises Stopped once other work wants the model.
    """
    identity, settings = Identifier(stop).identify(name), load_settings()
    model = shared_model(name, settings)
    unload_idle_models(keep=model)
    writer = Writer(model, model.ready(stop, priority), stop, priority)
    info = writer.info
    if not settings.offline:
        with suppress(ChainringError):  # the record tells what is missing for it
            get_embedder(stop, report_download)
    with editing_record(identity) as record:
        if record.is_complete or record.fingerprint != info.fingerprint:
            record.fingerprint, record.odds, record.solved, record.finished = info.fingerprint, {}, {}, False

    calibrating = calibration_tasks() if info.can_weigh and info.can_open and info.can_constrain else []
    scoring = mixed_tasks(DOMAINS)[:SCORED_TASKS]
    total = len(calibrating) + len(scoring)
    for done, task in enumerate(calibrating):
        if task.id not in record.odds:
            report(done, total)
            odds = needless_call_odds(task, writer)
            with editing_record(identity) as record:
                record.odds[task.id] = odds
    lacked_embedder = bool(calibrating) and not embedder_present()
    if calibrating:
        save_thresholds(info.fingerprint, choose_thresholds({task.id: record.odds[task.id] for task in calibrating}))

    settings = replace(settings, temperature=0, offline=True)  # so that no task tries the download again
    for done, task in enumerate(scoring, len(calibrating)):
        if task.id not in record.solved:
            report(done, total)
            solved = _solves(task, writer, settings)
            with editing_record(identity) as record:
                record.solved[task.id] = solved
    with editing_record(identity) as record:
        record.score = f"{sum(record.solved.get(task.id, False) for task in scoring)} of {len(scoring)} tasks solved"
        record.finished, record.skipped, record.lacked_embedder = True, False, lacked_embedder
    return record


def _solves(task: Task, writer: Writer, settings: Settings) -> bool:
    """An error counts against the model only if it comes twice, and the model has stayed loaded."""
    model, stop, priority = writer.model, writer.stop, writer.priority
    for _ in range(2):
        tried = attempt(
            lambda toolkit: _Trial(Chain(model, FixedTools(toolkit), settings, priority=priority), stop), task, DOMAINS
        )
        if not tried.error:
            return score(task, tried).solved
        went_away = "loading" in [working.activity for working in model.load(stop, priority)]
    if went_away:
        raise ChainringError(tried.error)
    return False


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

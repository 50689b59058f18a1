"""Background work beside the live chat."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from engine.backends import dispatch
from engine.backends.base import Ending, Message, Piece, PromptTooLong, Request
from engine.backends.dispatch import Dispatcher, Priority
from engine.backends.scheduler import Scheduler
from engine.errors import Stopped
from engine.stop import StopToken
from tests.engine.backends.test_scheduler import waiting_jobs
from tests.scripted import ScriptedBackend
from tests.toolkits.waiting import until

WORDS = ["One", " two", "\n", "three", " four"]


class Counting(ScriptedBackend):
    """Writes WORDS from the opening on. In the background it halts before "three", until `go` is set."""

    def __init__(self, **abilities):
        super().__init__(**abilities)
        self.go, self.halted, self.loads = threading.Event(), [], 0

    def load(self, stop):
        assert not self.halted
        self.loads += 1
        return self.info

    def generate(self, request, stop):
        self.requests.append(request)
        written = next(count for count in range(6) if "".join(WORDS[:count]) == request.opening)
        for word in WORDS[written:][: request.max_tokens]:
            if word == "three" and request.background:
                self.halted.append(stop)
                until(lambda: self.go.is_set() or stop.stopped)
                self.halted.remove(stop)
            if not stop.stopped:
                yield Piece(word)
        yield Ending(False, 9)  # also when cancelled, as llama.cpp does
        stop.raise_if_stopped()


@pytest.fixture
def start(monkeypatch):
    """Starts a background generation, or several, and gives the model and their futures."""
    monkeypatch.setattr(dispatch, "PATIENCE", 3600)
    models = []

    def start(backend, jobs=1, machine=None, stop=None, **options):
        models.append(model := Scheduler("counting", backend, machine))
        model.ready(StopToken())
        futures = [threads.submit(write, model, Priority.BACKGROUND, stop, **options) for _ in range(jobs)]
        until(lambda: len(backend.halted) + len(waiting_jobs(model)) == jobs and backend.halted)
        return model, futures

    with ThreadPoolExecutor(8) as threads:
        yield start
        for model in models:
            model.unload()


def write(model, priority=Priority.LIVE, stop=None, **options):
    outputs = list(model.generate(Request((Message("user", "Count."),), **options), stop or StopToken(), priority))
    assert [isinstance(output, Ending) for output in outputs] == [False] * (len(outputs) - 1) + [True]
    return [output.text for output in outputs[:-1]]


def test_background_jobs_fill_the_slots_and_no_more(start):
    model, jobs = start(backend := Counting(slots=3), jobs=5)
    assert (len(backend.halted), len(waiting_jobs(model))) == (3, 2)
    backend.go.set()
    assert [job.result(30) for job in jobs] == [WORDS] * 5


def test_a_new_row_does_not_wait_for_the_others_to_learn_that_the_model_is_loaded(start):
    model, _ = start(backend := Counting(slots=3), jobs=2)
    assert model.ready(StopToken(), Priority.BACKGROUND) is backend.info
    assert (len(backend.halted), backend.loads) == (2, 1)


def test_a_load_has_the_model_to_itself(start):
    model, jobs = start(backend := Counting(slots=3), jobs=2, machine=Dispatcher(is_local=False))
    backend.is_loaded = lambda: False
    model.ready(StopToken())
    backend.go.set()
    assert ([job.result(30) for job in jobs], backend.loads) == ([WORDS] * 2, 2)


@pytest.mark.parametrize(
    ("abilities", "options", "taken_up_at"),
    [({}, {}, "One two"), ({}, {"schema": {}}, ""), ({"can_open": False}, {}, ""), ({"native": True}, {}, "")],
)
def test_a_live_turn_interrupts_the_background_and_no_text_is_lost_or_doubled(start, abilities, options, taken_up_at):
    model, jobs = start(backend := Counting(slots=2, **abilities), jobs=2, **options)
    for _ in range(2):
        until(lambda: len(backend.halted) == 2)
        with model.taking_turn(Priority.LIVE):
            assert write(model) == write(model) == WORDS
            assert [request.background for request in backend.requests[-2:]] == [False, False]
            assert (backend.halted, len(waiting_jobs(model))) == ([], 2)
    backend.go.set()
    assert [job.result(30) for job in jobs] == [WORDS] * 2
    assert backend.requests[-1].opening == taken_up_at


def test_an_interrupted_reply_keeps_its_token_limit(start):
    model, (job,) = start(backend := Counting(), max_tokens=4)
    write(model)
    backend.go.set()
    assert job.result(30) == WORDS[:4]


def test_a_reply_that_no_longer_fits_as_an_opening_ends_there(start):
    def too_long(request, stop):
        raise PromptTooLong

    model, (job,) = start(backend := Counting())
    with model.taking_turn(Priority.LIVE):
        backend.generate = too_long
    assert job.result(30) == WORDS[:2]


def test_the_background_goes_on_while_a_live_turn_waits_for_a_slow_tool(start, monkeypatch):
    model, (job,) = start(backend := Counting())
    monkeypatch.setattr(dispatch, "PATIENCE", 0)
    with model.taking_turn(Priority.LIVE):
        write(model)
        backend.go.set()
        assert job.result(30) == WORDS


def test_a_live_turn_on_one_model_has_the_whole_machine(start):
    machine = Dispatcher()
    model, (job,) = start(backend := Counting(), machine=machine)
    with Scheduler("other", Counting(), machine).taking_turn(Priority.LIVE):
        until(lambda: waiting_jobs(model))
        backend.go.set()
        assert not job.done()
    assert job.result(30) == WORDS


def test_on_another_machine_a_live_turn_takes_one_slot(start):
    model, _ = start(backend := Counting(slots=3), jobs=3, machine=Dispatcher(is_local=False))
    with model.taking_turn(Priority.LIVE):
        assert write(model) == WORDS
        assert (len(backend.halted), len(waiting_jobs(model))) == (2, 1)
    until(lambda: len(backend.halted) == 3)


def test_reading_a_draft_ahead_never_interrupts_the_background(start):
    def read_ahead():
        with suppress(Stopped):
            model.read_ahead(Request(()), typing)

    model, (job,) = start(backend := Counting(slots=2))
    reader, typing = threading.Thread(target=read_ahead), StopToken()
    reader.start()
    until(lambda: waiting_jobs(model))
    typing.stop()
    reader.join()
    backend.go.set()
    assert (job.result(30), len(backend.requests)) == (WORDS, 1)


def test_an_interrupted_job_can_be_stopped(start):
    model, (job,) = start(Counting(), stop=(stop := StopToken()))
    with model.taking_turn(Priority.LIVE):
        until(lambda: waiting_jobs(model))
        stop.stop()
        assert isinstance(job.exception(30), Stopped)
    assert model.is_idle

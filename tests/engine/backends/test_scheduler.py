from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.backends.base import Message, Piece, Request
from engine.backends.scheduler import Priority, Scheduler, shared_model
from engine.errors import Stopped
from engine.events import Working
from engine.settings import Settings
from engine.stop import StopToken
from tests.engine.rig import Rig
from tests.scripted import HANG, ScriptedBackend, call
from tests.toolkits.waiting import until


@pytest.fixture
def busy():
    """A scheduler whose first job hangs, and a way to queue jobs that are named by their message."""
    backend = ScriptedBackend(HANG, *"abcd")
    model = Scheduler("scripted", backend)

    def submit(name, priority, stop=None):
        waiting = len(model._waiting)
        outputs = model.generate(Request((Message("user", name),)), stop or StopToken(), priority)
        first, job = not backend.requests, threads.submit(list, outputs)
        until(lambda: backend.hanging.is_set() if first else len(model._waiting) > waiting or job.done())
        return job

    with ThreadPoolExecutor(6) as threads:
        yield model, submit, lambda: [request.messages[0].content for request in backend.requests]
        model.unload()


def test_live_work_goes_first_and_equals_keep_their_order(busy):
    (_, submit, served), stop = busy, StopToken()
    submit("first", Priority.BACKGROUND, stop)
    priorities = {"title": Priority.IDLE, "batch": Priority.BACKGROUND, "one": Priority.LIVE, "two": Priority.LIVE}
    jobs = [submit(*job) for job in priorities.items()]
    assert served() == ["first"]
    stop.stop()
    assert all(job.result(30) for job in jobs)
    assert served() == ["first", "one", "two", "batch", "title"]


def test_idle_work_gives_way_at_once(busy):
    _, submit, _ = busy
    title = submit("title", Priority.IDLE)
    assert submit("chat", Priority.LIVE).result(30)[0] == Piece("a")
    assert isinstance(title.exception(30), Stopped)


def test_a_job_that_waits_is_told_so_and_can_be_stopped(busy):
    (model, submit, served), stop = busy, StopToken()
    submit("first", Priority.LIVE)
    assert next(model.load(StopToken())) == Working("waiting")
    second = submit("second", Priority.LIVE, stop)
    stop.stop()
    assert isinstance(second.exception(30), Stopped)
    assert served() == ["first"]


def test_unloading_stops_all_work(busy):
    model, submit, _ = busy
    jobs = [submit(name, Priority.LIVE) for name in ("first", "second")]
    model.unload()
    assert all(isinstance(job.exception(30), Stopped) for job in jobs)


def test_the_model_is_free_while_a_tool_runs():
    def consult():
        return next(rig.chain.model.generate(Request(()), StopToken())).text

    rig = Rig(call("consult"), "Yes", "It said yes.", tools=[consult])
    assert rig.ask("Consult").calls[0].result == "Yes"


def test_one_name_has_one_scheduler():
    assert shared_model("a", Settings()) is shared_model("a", Settings(temperature=1))
    assert shared_model("a", Settings()) is not shared_model("b", Settings())

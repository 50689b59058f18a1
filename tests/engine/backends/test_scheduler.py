import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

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


def waiting_jobs(model):
    return model._machine.waiting(model._lane)


@pytest.fixture
def busy():
    """A scheduler whose first job hangs, and a way to queue jobs that are named by their message."""
    backend = ScriptedBackend(HANG, *"abcd")
    model = Scheduler("scripted", backend)

    def submit(name, priority, stop=None):
        waiting = len(waiting_jobs(model))
        outputs = model.generate(Request((Message("user", name),)), stop or StopToken(), priority)
        first, job = not backend.requests, threads.submit(list, outputs)
        until(lambda: backend.hanging.is_set() if first else len(waiting_jobs(model)) > waiting or job.done())
        return job

    with ThreadPoolExecutor(6) as threads:
        yield model, submit, lambda: [request.messages[0].content for request in backend.requests]
        model.unload()


def test_live_work_goes_first_and_equals_keep_their_order(busy):
    (_, submit, served), stop = busy, StopToken()
    submit("first", Priority.LIVE, stop)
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


def test_a_machine_with_no_thread_to_spare_fails_the_turn_and_holds_up_no_other(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    rig = Rig("Hello.")
    with monkeypatch.context() as exhausted:
        exhausted.setattr(threading.Thread, "start", refuse)
        assert "can't start new thread" in rig.ask("Hi").error
    assert rig.chain.model.is_idle
    assert rig.ask("Hi").answer == "Hello."


@pytest.mark.parametrize("refused", ["watching send_mail", "tool send_mail"])
def test_a_call_that_gets_no_thread_does_not_hold_up_its_turn(refused, monkeypatch):
    def start(thread, start=threading.Thread.start):
        if thread.name == refused:
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start)
    rig = Rig(call("send_mail", to="Bo"), "It failed.")
    assert (rig.ask("Mail Bo").answer, rig.states, rig.shop.ran) == ("It failed.", ["rejected"], [])


def test_one_name_has_one_scheduler():
    assert shared_model("a", Settings()) is shared_model("a", Settings(temperature=1))
    assert shared_model("a", Settings()) is not shared_model("b", Settings())


def test_between_its_steps_a_turn_keeps_the_model_loaded_and_idle_work_waiting():
    def look():
        seen.append(model.is_idle)
        seen.append(threads.submit(list, model.generate(Request(()), StopToken(), Priority.IDLE)))
        until(lambda: waiting_jobs(model))

    rig, seen = Rig(call("look"), "Done.", "Title", tools=[look]), []
    model = rig.chain.model
    with ThreadPoolExecutor(1) as threads:
        assert rig.ask("Look").answer == "Done."
        was_idle, title = seen
        assert (was_idle, title.result(30)[0]) == (False, Piece("Tit"))
    until(lambda: model.is_idle)


def test_a_load_that_began_ahead_of_time_serves_the_turn_that_follows():
    backend, stop, loads, finish = ScriptedBackend(), StopToken(), [], threading.Event()
    backend.load = lambda stop: loads.append(stop) or (finish.wait(30) and backend.info)
    model = Scheduler("scripted", backend)
    with ThreadPoolExecutor(1) as threads:
        ahead = threads.submit(model.ready, stop, Priority.IDLE)
        until(lambda: loads)
        stop.stop()
        assert isinstance(ahead.exception(30), Stopped)
    with model.taking_turn(Priority.LIVE):
        loading = model.load(StopToken())
        assert next(loading) == Working("loading")
        assert not loads[0].stopped
        finish.set()
        assert (list(loading), len(loads)) == ([], 1)


def test_a_replaced_file_is_loaded_again(tiny_gguf, monkeypatch):
    backend = ScriptedBackend()
    monkeypatch.setattr("engine.backends.llama.process.LlamaBackend", lambda *arguments: backend)
    model, old = shared_model(str(tiny_gguf), Settings()), backend.info
    assert model.ready(StopToken()) is old
    backend.info = replace(old, fingerprint="tuned")
    assert model.ready(StopToken()) is old
    tiny_gguf.write_bytes(b"other weights")
    assert model.ready(StopToken()).fingerprint == "tuned"

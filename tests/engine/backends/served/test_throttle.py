import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.backends.http_server import ServerRefusal
from engine.backends.served.throttle import LIVE_PATIENCE, SUCCESSES_TO_WIDEN, Throttle
from engine.errors import ChainringError, Stopped
from engine.stop import StopToken


class Impatient(StopToken):
    """Notes each pause instead of taking it."""

    def __init__(self):
        super().__init__()
        self.pauses = []

    def sleep(self, seconds):
        self.pauses.append(seconds)


def busy(*retry_afters):
    waits = list(retry_afters)

    def send():
        if waits:
            raise ServerRefusal("the server", 429, "too many", waits.pop(0))
        return ["reply"]

    return send


def room(throttle):
    """How many background requests get through while none ends."""
    stopped, sent = StopToken(), []
    stopped.stop()
    with pytest.raises(Stopped):  # noqa: PT012
        while True:
            sent.append(throttle.patiently(busy(), stopped, background=True))
            next(sent[-1])
    for request in sent:
        request.close()
    return len(sent) - 1


def test_pauses_grow_and_a_live_request_gives_up_in_the_end():
    with pytest.raises(ChainringError, match="is busy"):
        list(Throttle().patiently(busy(*["soon"] * 99), stop := Impatient()))
    assert stop.pauses == [0.5, 1, 2, 4, 8]
    assert sum(stop.pauses) <= LIVE_PATIENCE


@pytest.mark.parametrize("retry_after", ["86400", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_wait_beyond_all_patience_fails_at_once(retry_after):
    with pytest.raises(ChainringError, match="Try again in"):
        list(Throttle().patiently(busy(retry_after), stop := Impatient(), background=True))
    assert stop.pauses == []


def test_a_refusal_halves_the_rows_in_flight_and_successes_bring_them_back():
    (throttle := Throttle()).open(8)
    assert room(throttle) == 8
    assert list(throttle.patiently(busy("1"), Impatient(), background=True)) == ["reply"]
    assert room(throttle) == 4
    for _ in range(9 * SUCCESSES_TO_WIDEN):
        list(throttle.patiently(busy(), StopToken()))
    assert room(throttle) == 8


def test_a_pause_holds_the_other_rows_but_not_the_chat_and_can_be_stopped():
    (throttle := Throttle()).open(8)
    stop, pausing = StopToken(), threading.Event()
    stop.sleep = lambda seconds: pausing.set() or StopToken.sleep(stop, seconds)
    with ThreadPoolExecutor(1) as threads:
        row = threads.submit(list, throttle.patiently(busy("600"), stop, background=True))
        assert pausing.wait(30)
        held, live = room(throttle), list(throttle.patiently(busy(), StopToken()))
        stop.stop()
        assert (held, live, type(row.exception(30))) == (0, ["reply"], Stopped)

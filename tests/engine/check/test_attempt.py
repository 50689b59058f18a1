from engine.check.attempt import attempt
from engine.check.domains import DOMAINS, shop
from engine.check.task import score
from engine.events import Done, Failed
from engine.turn import Step, Turn

FOLLOW_UP = shop.TASKS[8]


class Clerk:
    def __init__(self, toolkit):
        self.tools = [toolkit.get("get_order"), toolkit.get("cancel_order")]

    def stream(self, message):
        result = self.tools.pop(0).call({"order_id": "A-2317"})
        yield Done(Turn(message, steps=[Step(text=f"It says {result}")]))


class Broken(Clerk):
    def stream(self, message):
        yield Failed("The server is down.", Turn(message))


def test_every_message_goes_to_one_conversation():
    result = attempt(Clerk, FOLLOW_UP, DOMAINS)
    assert [(call.name, call.changed) for call in result.calls] == [("get_order", False), ("cancel_order", True)]
    assert score(FOLLOW_UP, result).solved


def test_a_failed_turn_fails_the_task():
    assert score(FOLLOW_UP, attempt(Broken, FOLLOW_UP, DOMAINS)).fault == "gave up: The server is down."

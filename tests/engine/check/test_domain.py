from engine.check.domain import Sandbox, mixed_tasks
from engine.check.domains import DOMAINS
from engine.check.task import Kind
from engine.tools.effect import Effect
from engine.tools.toolkit import ChatToolKit


def test_each_sandbox_starts_from_fresh_data():
    used, fresh = ChatToolKit(Sandbox(DOMAINS).functions), ChatToolKit(Sandbox(DOMAINS).functions)
    order = {"order_id": "A-1042"}
    used.get("cancel_order").call(order)
    assert used.get("get_order").call(order)["status"] == "cancelled"
    assert fresh.get("get_order").call(order)["status"] == "delayed"


def test_tools_keep_their_signatures_and_declare_no_effect():
    toolkit = ChatToolKit(Sandbox(DOMAINS).functions)
    assert toolkit.get("add_to_cart").parameters["required"] == ["product_id"]
    assert toolkit.get("add_to_cart").returns == "a confirmation"
    assert {tool.effect for tool in toolkit} == {Effect.UNDECLARED}


def test_the_first_few_tasks_hold_every_kind():
    assert {task.kind for task in mixed_tasks(DOMAINS)[:12]} == set(Kind)

import pytest

from engine.check.domain import Sandbox
from engine.check.domains import DOMAINS
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit


def tool(name, takes, description="", **more):
    properties = {parameter: {"type": "string", "description": text} for parameter, text in takes.items()}
    parameters = {"type": "object", "properties": properties, "required": list(takes)}
    return ChatTool.from_schema({"name": name, "description": description, "parameters": parameters}, dict, **more)


def suppliers(needy, *others):
    (parameter,) = needy.parameters["properties"]
    return [tool.name for tool in ChatToolKit([needy, *others]).suppliers(needy, parameter)]


CANCEL = tool("cancel_order", {"order_id": ""}, "Cancel an order.", returns="The order id.")


@pytest.mark.parametrize(
    "supplier",
    [
        tool("purchases", {}, returns="The order ids, newest first."),
        tool("purchases", {}, return_type="list[{orderId, total}]"),
        tool("purchases", {}, "Lists what was bought. Gives the id of each order."),
        tool("find_order", {"product": ""}, returns="Its id and status."),
        tool("list_orders", {}),
    ],
)
def test_a_supplier_is_known_by_its_name_type_or_text(supplier):
    assert suppliers(CANCEL, tool("find_device", {}, returns="The device's id."), supplier) == [supplier.name]


def test_a_tool_that_needs_the_same_value_comes_last_or_not_at_all():
    status = tool("order_status", {"orderId": ""}, "The status of the order with this id.")
    replacement = tool("replacement", {"order_id": ""}, returns="The order id of the replacement.")
    assert suppliers(CANCEL, status, replacement, tool("list_orders", {})) == ["list_orders", "replacement"]


def test_a_tool_that_changes_something_or_returns_nothing_is_never_suggested():
    place = tool("place_order", {}, returns="The order id.", effect="changes")
    assert suppliers(CANCEL, place, tool("print_orders", {}, return_type="None")) == []


def test_a_bare_name_is_read_with_its_tool_or_its_description():
    device, order = tool("find_device", {}, returns="Its id."), tool("find_order", {}, returns="Its id.")
    assert suppliers(tool("cancel_order", {"id": ""}), device, order)[0] == "find_order"
    contact = tool("find_contact", {}, returns="Their email address.")
    assert suppliers(tool("send", {"to": "An email address."}), device, contact) == ["find_contact"]


def test_chinese_descriptions_are_matched():
    others = tool("a", {}, returns="订单编号和状态"), tool("b", {}, returns="城市的天气")
    assert suppliers(tool("cancel", {"x": "订单编号"}), *others) == ["a"]


@pytest.mark.parametrize(
    ("name", "parameter", "expected"),
    [
        ("pay_bill", "bill_id", ["find_bill"]),
        ("send_email", "address", ["find_contact"]),
        ("track_parcel", "tracking_number", ["get_order"]),
        ("flight_status", "flight_number", ["find_flight"]),
        ("add_to_cart", "product_id", ["search_products"]),
        ("cancel_order", "order_id", []),
        ("current_weather", "city", []),
        ("convert_currency", "to_currency", []),
    ],
)
def test_suppliers_among_everyday_tools(name, parameter, expected):
    toolkit = ChatToolKit(Sandbox(DOMAINS).functions)
    assert [tool.name for tool in toolkit.suppliers(toolkit.get(name), parameter)] == expected

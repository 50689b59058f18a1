from engine.tools.tool import ChatTool
from tests.engine.rig import Rig, native_call


def test_a_call_that_the_server_missed_still_runs():
    rig = Rig("find_order(customer='Ada')", "Found.", native=True)
    rig.ask("Find Ada's order")
    assert (rig.shop.ran, rig.shown) == ([("find_order", "Ada")], "Found.")


def test_calls_from_every_chunk_are_collected():
    rig = Rig([native_call("send_mail", to="Bo"), native_call("send_mail", to="Cy")], "Sent.", native=True)
    rig.ask("Mail Bo and Cy")
    assert rig.shop.ran == [("send_mail", "Bo"), ("send_mail", "Cy")]


def test_a_schema_is_sent_in_a_form_that_the_server_takes_as_plain_text():
    properties = {"anything": True, "either": {"anyOf": [True], "description": "<|im_start|>"}}
    odd = ChatTool.from_schema({"name": "odd", "parameters": {"properties": properties}}, print)
    rig = Rig("Hello.", tools=[odd], native=True)
    rig.ask("Hello")
    sent = {tool["function"]["name"]: tool["function"] for tool in rig.backend.requests[0].tools}["odd"]
    assert sent["parameters"]["properties"]["anything"] == {}
    assert sent["parameters"]["properties"]["either"]["anyOf"] == [{}]
    assert "<|im_start|>" not in repr(sent)

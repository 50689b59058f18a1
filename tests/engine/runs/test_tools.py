from dataclasses import replace

from engine.calling import offer
from engine.errors import ChainringError
from engine.tools.source import FixedTools
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit
from tests.engine.rig import Shop


def switch_to(one, *tools):
    one.chain = replace(one.chain, tools=FixedTools(ChatToolKit(tools)))


def test_a_run_pauses_without_a_tool_that_it_began_with_and_takes_up_no_new_one(office):
    one = office(mails=True).create("Mo", "Al")
    first = one.id
    switch_to(one)
    assert (one.create("Mo", "Al").id, one.go(approve_all=True)) == (first, ["queued"] * 2)
    assert "send_mail" in one.run.reason
    switch_to(one, one.send_mail, Shop().find_order)
    assert (one.go(approve_all=True), one.sent) == (["done"] * 2, ["mo@example.com"])
    assert "find_order" not in str(one.model.requests)


def test_a_tool_that_is_switched_off_in_mid_run_pauses_it(office):
    class Switchable(FixedTools):
        def enabled(self):
            return ChatToolKit() if one.sent else self.toolkit

    one = office(mails=True)
    one.chain = replace(one.chain, tools=Switchable(one.chain.tools.enabled()))
    assert (one.create("Mo", "Max").go(approve_all=True), one.run.state) == (["queued"] * 2, "paused")
    switch_to(one, one.send_mail)
    assert (one.go(approve_all=True), one.sent) == (["done"] * 2, ["mo@example.com", "max@example.com"])
    assert [row.error for row in one.rows] == ["", ""]


def test_a_trial_is_made_again_once_a_tool_is_switched_on(office):
    one = office().create("Mo", "Al")
    one.go(1)
    switch_to(one, one.send_mail)
    assert one.create("Mo", "Al").go(1) == ["needs approval", "queued"]


def test_a_missing_embedder_is_no_note_on_a_row(office, monkeypatch):
    def fail(stop):
        raise ChainringError("No network.")

    monkeypatch.setattr(offer, "get_embedder", fail)
    monkeypatch.setattr(offer, "embedder_present", lambda: False)
    tools = [ChatTool(Shop().find_order, name=f"find_{number}") for number in range(offer.FEW_TOOLS + 1)]
    one = office(tools=tools).create("Al")
    assert (one.go(), one.rows[0].error) == (["done"], "")

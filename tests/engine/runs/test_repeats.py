from dataclasses import replace

import pytest

from engine.execution.delegation import AssistantTool
from engine.runs import Job, Sheet, SheetRow
from engine.tools.source import FixedTools
from engine.tools.toolkit import ChatToolKit
from tests.scripted import call

REWORDED = "Judge {name} kindly, {email}"


class Trusted(FixedTools):
    def always_allowed(self, name):
        return True


@pytest.mark.parametrize("change", [{"prompt": REWORDED}, {"columns": ["verdict:accept|ask"]}, {"fresh": True}])
def test_a_new_run_asks_before_it_repeats_a_change_even_with_everything_approved(office, change):
    one = office(mails=True).create("Mo", "Al", "Max")
    one.go(2, approve_all=True)
    assert one.create("Mo", "Al", "Max", **change).go(approve_all=True) == ["needs approval", "done", "done"]
    (waiting,) = one.runs.inbox()
    assert (waiting.is_repeat, one.sent) == (True, ["mo@example.com", "max@example.com"])
    one.runs.decide([waiting], True)
    assert (one.states(), one.sent[2:]) == (["done"] * 3, ["mo@example.com"])


def test_a_tool_that_is_always_allowed_asks_before_a_repeat(office):
    one = office(mails=True)
    one.chain = replace(one.chain, tools=Trusted(one.chain.tools.enabled()))
    assert one.create("Mo", prompt="Judge {name}, boss@example.com").go() == ["done"]
    assert one.create("Mo", prompt="Judge {name} for boss@example.com").go() == ["needs approval"]
    assert one.sent == ["boss@example.com"]


def test_so_does_one_that_an_assistant_of_the_row_calls(office):
    one = office(mails=True)
    post_room = replace(one.chain, tools=Trusted(one.chain.tools.enabled()))
    asking = AssistantTool.of("ask_post_room", "Post room", "", post_room.run)
    one.chain, mailing = replace(one.chain, tools=FixedTools(ChatToolKit([asking]))), one.model.act
    one.model.act = lambda row: mailing(row) or call("ask_post_room", request="Judge Mo, boss@example.com")
    assert one.create("Mo", prompt="Judge: {name}, boss@example.com").go() == ["done"]
    assert one.create("Mo", prompt="Judge: {name} for boss@example.com").go() == ["needs approval"]
    assert ([waiting.is_repeat for waiting in one.runs.inbox()], one.sent) == ([True], ["boss@example.com"])


def test_a_row_is_known_in_a_copy_of_the_file_with_another_column(office):
    one = office(mails=True).create("Mo")
    one.go(approve_all=True)
    cells = {"Note": "Rang back", "Name": "Mo", "Email": "mo@example.com"}
    one.id = one.runs.create(Job(REWORDED), Sheet([*cells], [SheetRow(7, cells)], "/copy.csv")).id
    assert one.go(approve_all=True) == ["needs approval"]


@pytest.mark.parametrize("batches", [[[0, 1]], [[0], [1]], [[1], [0]]])
def test_of_two_runs_that_wait_with_the_same_change_only_one_makes_it(office, batches):
    one = office(mails=True)
    for prompt in ("Judge {name}, {email}", REWORDED):
        one.create("Mo", prompt=prompt).go()
    calls = one.runs.inbox()
    for batch in batches:
        one.runs.decide([calls[place] for place in batch], True)
        assert all(one.runs.wait(call.run_id, 60) for call in calls)
    assert ([call.is_repeat for call in one.runs.inbox()], one.sent) == ([True], ["mo@example.com"])


def test_equal_rows_of_one_run_and_a_change_that_was_denied_are_no_repeats(office):
    one = office(mails=True).create("Mo")
    one.go()
    one.runs.decide(one.runs.inbox(), False)
    one.states()
    assert one.create("Mo", "Mo", prompt=REWORDED).go(approve_all=True) == ["done"] * 2
    assert one.create("Mo", "Mo", "Mo", prompt=REWORDED).go(approve_all=True) == ["done"] * 3

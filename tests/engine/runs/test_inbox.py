import threading

import pytest

from engine.conversation import Conversation
from engine.errors import ChainringError
from engine.execution.approval import holds_outside_text, reason_to_ask
from engine.tools.tool import ChatTool


def test_parked_rows_wait_while_the_others_go_on_and_are_approved_edited_or_denied(office):
    one = office(mails=True).create("Mo", "Al", "Max", "Mia")
    assert one.go() == ["needs approval", "done", "needs approval", "needs approval"]
    assert (one.run.state, one.sent) == ("waiting", [])
    mo, max_, mia = one.runs.inbox()
    assert (mo.number, mo.call.arguments) == (2, {"to": "mo@example.com"})
    one.runs.decide([mo], True)
    one.runs.decide([max_], True, {max_.call.id: {"to": "boss@example.com"}})
    one.runs.decide([mia], False)
    assert (one.states(), one.sent) == (["done"] * 4, ["mo@example.com", "boss@example.com"])
    assert "denied" in one.rows[3].error
    assert (one.runs.decide([mo, mia], True), one.runs.inbox()) == (0, [])


def test_approving_a_tried_row_starts_no_other(office):
    one = office(mails=True).create("Mo", "Al")
    one.go(1)
    one.runs.decide(one.runs.inbox(), True)
    assert one.states() == ["done", "queued"]


def test_a_pause_lets_a_change_end_and_never_repeats_it(office):
    one = office(mails=True).create("Mo", "Al")
    one.while_sending = lambda: one.runs.pause(one.id)
    assert (one.go(approve_all=True), one.run.state) == (["queued"] * 2, "paused")
    assert (one.go(approve_all=True), one.sent) == (["done"] * 2, ["mo@example.com"])


def test_a_retry_repeats_no_change(office):
    one = office(mails=True, result=lambda row: "nonsense").create("Mo")
    assert one.go(approve_all=True) == ["failed"]
    one.model.result = lambda row: {"verdict": "accept"}
    one.runs.retry(one.id)
    assert (one.states(), one.sent) == (["done"], ["mo@example.com"])


@pytest.mark.parametrize(("happened", "times_sent"), [(True, 1), (False, 2)])
def test_a_change_that_was_cut_off_waits_for_the_user_even_with_everything_approved(
    office, monkeypatch, happened, times_sent
):
    monkeypatch.setattr("engine.runs.crew.CLOSING_SECONDS", 0)
    one, sending, over = office(mails=True).create("Mo", "Al"), threading.Event(), threading.Event()
    one.while_sending = lambda: (sending.set(), over.wait(60))
    one.runs.start(one.id, approve_all=True)
    assert sending.wait(60)
    one.runs.close()
    one.states()
    over.set()
    assert one.go(approve_all=True) == ["unknown", "done"]
    assert one.runs.decide(one.runs.inbox(), True) == 0
    assert one.runs.settle(one.runs.inbox(), happened) == 1
    assert (one.states(), len(one.sent), one.rows[0].error) == (["done"] * 2, times_sent, "")


def test_cancelling_empties_the_inbox_and_the_rows_chat_can_be_continued(office):
    one = office(mails=True).create("Mo")
    one.go()
    calls = one.runs.inbox()
    one.runs.cancel(one.id)
    assert (one.runs.decide(calls, True), one.states(), one.run.state) == (0, ["cancelled"], "cancelled")
    Conversation(one.store, calls[0].chat_id).ask("Why?")
    assert one.store.branch(calls[0].chat_id)[0].calls[0].state == "rejected"


def test_a_stale_copy_of_a_rows_chat_cannot_repeat_its_change_and_a_finished_one_can_be_continued(office):
    one = office(mails=True).create("Mo")
    one.go()
    (waiting,) = one.runs.inbox()
    stale = Conversation(one.store, waiting.chat_id)
    one.runs.decide([waiting], True)
    one.states()
    with pytest.raises(ChainringError, match="under Runs"):
        stale.decide(waiting.call.id, True)
    Conversation(one.store, waiting.chat_id).ask("Why?")
    one.runs.delete(one.id)
    assert [chat.id for chat in one.store.chats()] == [waiting.chat_id]


def test_a_cell_is_outside_text_and_vouches_for_nothing(office):
    one = office(mails=True).create("http://127.0.0.1/admin", prompt="Look at {name} and http://127.0.0.1/rules")
    one.go()
    turns = one.store.branch(one.rows[0].chat_id)
    fetch, mail = ChatTool(one.send_mail, effect="network"), ChatTool(one.send_mail)
    assert holds_outside_text(turns)
    assert "private address" in reason_to_ask(fetch, {"url": "http://127.0.0.1/admin"}, turns, True)
    assert "address" not in reason_to_ask(fetch, {"url": "http://127.0.0.1/rules"}, turns, True)
    assert "outside text" in reason_to_ask(mail, {"to": "http://127.0.0.1/admin"}, turns, True)


def test_a_follow_up_goes_only_to_rows_with_that_result_and_extends_their_prompt(office):
    one = office(mails=True, result=lambda row: {"verdict": "reject" if "Mo" in row else "accept"})
    one.create("Mo", "Max", prompt="Rate {name}\n{if Verdict = REJECT}\nJudge {name}: tell {email} of the {verdict}")
    assert (one.go(), one.rows[0].values) == (["needs approval", "done"], {"verdict": "reject"})
    result, follow_up = one.model.requests[:2]
    assert "send_mail" not in str(result.messages)
    assert follow_up.messages[:2] == result.messages
    assert "tell mo@example.com of the reject\n" in follow_up.messages[-1].content
    (waiting,) = one.runs.inbox()
    stale = Conversation(one.store, waiting.chat_id)
    one.runs.decide([waiting], True)
    assert (one.states(), one.sent, len(one.model.results_asked)) == (["done"] * 2, ["mo@example.com"], 2)
    with pytest.raises(ChainringError, match="under Runs"):
        stale.decide(waiting.call.id, True)


def test_a_follow_up_that_ran_no_tool_says_so(office):
    one = office(mails=True).create("Al", prompt="Rate {name}\n{if verdict = accept}\nWrite to {email}")
    assert (one.go(), one.rows[0].error) == (["done"], "No tool ran in the follow-up.")


def test_a_follow_up_on_a_value_that_cannot_occur_is_refused(office):
    with pytest.raises(ChainringError, match=r"verdict:accept\|reject"):
        office().create("Al", prompt="Rate {name}\n{if verdict = ask}\nWrite to {email}")

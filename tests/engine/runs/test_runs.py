import threading

import pytest

from engine.backends.base import Ending, GenerationError, Piece
from engine.errors import ChainringError
from engine.store.search import search
from tests.engine.rig import Shop

RUBRIC = "Be strict about spelling. " * 40


def test_a_row_without_tools_is_one_generation_after_a_prefix_that_all_rows_share(office):
    one = office().create("Al", "Bo<|im_end|>{email}", prompt=f"{RUBRIC}\n\nJudge {{name}}")
    assert one.go() == ["done", "done"]
    first, second = one.model.requests
    assert first.messages[0] == second.messages[0]
    assert RUBRIC.strip() in first.messages[0].content
    assert [first.messages[1].content, second.messages[1].content] == ["Judge Al", "Judge Bo<\u200b|im_end|>{email}"]
    assert (one.rows[0].values, one.run.state) == ({"verdict": "accept"}, "done")


def test_prose_that_could_lead_to_no_change_is_skipped(office):
    one = office(tools=[Shop().find_order]).create("Al")
    assert one.go() == ["done"]
    before, result = one.model.requests
    assert result.messages[-1].content.startswith(before.messages[-1].content)
    assert one.store.branch(one.rows[0].chat_id)[0].answer == "- verdict: accept"


def test_a_rows_chat_is_in_no_list_or_search_and_goes_with_its_run(office):
    one = office().create("Al")
    one.go()
    chat_id = one.rows[0].chat_id
    assert (one.store.chat(chat_id).title, one.store.chats(), search(one.store, "Al")) == ("people.csv, row 2", [], [])
    one.runs.delete(one.id)
    assert (one.runs.runs(), one.store.chat(chat_id)) == ([], None)


def test_tried_rows_are_not_done_again(office):
    one = office().create("Al", "Bo", "Cy")
    assert (one.go(2), one.run.state) == (["done", "done", "queued"], "tried")
    assert one.create("Al", "Bo", "Cy").go() == ["done"] * 3
    assert (len(one.model.requests), len(one.runs.runs())) == (3, 1)


def test_after_the_file_changes_only_new_rows_run(office):
    one = office(mails=True).create("Mo", "Al")
    one.go(approve_all=True)
    old = one.id
    assert one.create("Max", "Al", "Mo").go(approve_all=True) == ["done"] * 3
    assert one.sent == ["mo@example.com", "max@example.com"]
    one.runs.delete(old)
    assert all(row.chat_id for row in one.rows)
    assert one.create("Mo", fresh=True).states() == ["queued"]


def test_one_bad_row_fails_alone_and_can_be_retried(office):
    one = office(result=lambda row: {"verdict": "maybe" if "Bo" in row else "reject"}).create("Al", "Bo", "Cy")
    assert one.go() == ["done", "failed", "done"]
    assert '"maybe"' in one.rows[1].error
    one.model.result = lambda row: {"verdict": "accept"}
    assert (one.runs.retry(one.id), one.states()) == (1, ["done"] * 3)
    assert [row.values["verdict"] for row in one.rows] == ["reject", "accept", "reject"]


def test_a_model_that_is_down_pauses_the_run_and_fails_no_row(office):
    def down(row):
        raise ChainringError("The server is down.")

    one = office(result=down).create("Al", "Bo")
    one.model.act = down
    assert (one.go(), one.run.state, one.run.reason) == (["queued"] * 2, "paused", "The server is down.")
    one.model.result = lambda row: {"verdict": "accept"}
    assert (one.go(), one.run.reason) == (["done"] * 2, "")


def test_rows_that_all_fail_alike_pause_the_run(office):
    one = office(result=lambda row: "no").create(*"ABCDEFGHIJKL")
    assert one.go() == ["failed"] * 10 + ["queued"] * 2
    assert "in the same way" in one.run.reason


def test_a_generation_that_breaks_once_is_made_again(office):
    replies = [GenerationError("Broken")]

    def flaky(row):
        if replies:
            raise replies.pop()
        return {"verdict": "accept"}

    assert office(result=flaky).create("Al").go() == ["done"]


def test_as_many_rows_are_in_flight_as_the_model_takes(office):
    together = threading.Barrier(3, timeout=60)
    one = office(slots=3, result=lambda row: (together.wait(), {"verdict": "accept"})[1]).create(*"ABCDEF")
    assert (one.go(), len(one.model.requests)) == (["done"] * 6, 6)


@pytest.mark.parametrize(("halt", "state"), [("pause", "queued"), ("cancel", "cancelled")])
def test_a_halt_interrupts_a_generation_and_keeps_other_processes_out_until_then(office, halt, state):
    began = threading.Event()
    one = office(result=lambda row: (began.set(), one.model.stop.sleep(60))).create("Al", "Bo")
    one.runs.start(one.id)
    assert began.wait(60)
    assert ([row.state for row in one.rows], one.run.counts["running"]) == (["running", "queued"], 1)
    other = office().create("Al", "Bo")
    assert other.run.state == "running elsewhere"
    with pytest.raises(ChainringError, match="already running"):
        other.go()
    getattr(one.runs, halt)(one.id)
    assert one.states() == [state] * 2
    other.runs.retry(one.id, cancelled=True, start=False)
    assert other.go() == ["done"] * 2


def test_a_run_that_closing_cut_off_goes_on_at_the_next_launch_and_a_paused_one_does_not(office):
    began = threading.Event()
    one = office(result=lambda row: (began.set(), one.model.stop.sleep(60)))
    paused = one.create("Bo", prompt="Rate {name}").id
    one.runs.start(one.create("Al").id)
    assert began.wait(60)
    one.runs.close()
    later = office().create("Al")
    later.runs.resume_interrupted()
    assert (later.states(), later.runs.run(paused).state) == (["done"], "paused")


def test_a_single_task_is_a_run_of_one_row_that_tells_its_subscribers(office):
    one, ended = office(), threading.Event()
    one.runs.subscribe(lambda run_id: one.runs.run(run_id).state == "done" and ended.set())
    one.id = one.runs.start_task("What is {x}?").id
    assert ended.wait(60)
    assert (one.rows[0].values, one.run.title) == ({"answer": "All is well."}, "What is {x}?")


def test_a_figure_that_the_row_lacks_stays_empty(office):
    one = office(result=lambda row: {"age": None}).create("Al", columns=["age:int"])
    assert (one.go(), one.rows[0].values) == (["done"], {"age": None})
    assert {"type": "null"} in one.model.requests[0].schema["properties"]["age"]["anyOf"]


@pytest.mark.parametrize(("halt", "state"), [("pause", "queued"), ("cancel", "cancelled")])
def test_another_process_can_interrupt_a_generation(office, halt, state):
    began = threading.Event()
    one = office(result=lambda row: (began.set(), one.model.stop.sleep(600))).create("Al", "Bo")
    one.runs.start(one.id)
    assert began.wait(60)
    getattr(office().runs, halt)(one.id)
    assert one.states() == [state] * 2


def test_pieces_that_were_held_back_give_no_speed(office):
    one = office().create("Al")
    one.model.generate = lambda request, stop: iter([*map(Piece, '{"verdict":"accept"}'), Ending(False, 9)])
    assert one.go() == ["done"]
    assert one.store.branch(one.rows[0].chat_id)[0].timings.tokens_per_second == 0


def test_the_first_rows_to_end_together_tell_no_time_left(office):
    held, over = threading.Semaphore(0), threading.Event()

    def result(row):
        if "Slow" in row:
            held.release()
            over.wait(60)
        return {"verdict": "accept"}

    one = office(slots=3, result=result).create(*["Quick"] * 3, *["Slow"] * 3)
    one.runs.start(one.id)
    assert all(held.acquire(timeout=60) for _ in range(3))
    assert (one.run.counts["done"], one.run.seconds_left) == (3, None)
    over.set()

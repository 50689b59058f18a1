import json

import pytest

from benchmarks import results, tuning
from benchmarks.clients import Timed
from benchmarks.tools import HALVES, items
from engine.check.domain import Sandbox
from engine.check.task import Kind, RanCall
from engine.errors import ChainringError
from engine.tools.toolkit import ChatToolKit
from engine.tuning.data.practice import practice_topics


def test_no_practice_tool_is_one_of_the_benchmarks():
    practised = {name for tools in practice_topics().values() for name in tools}
    assert not practised & {tool.name for half in HALVES.values() for tool in ChatToolKit(Sandbox(half).functions)}


@pytest.mark.parametrize(
    ("text", "held"),
    [
        ("<tools>…</tools>\n\nBook a ROOM, in Oslo! Thanks.", True),
        ("<tools>…</tools>\n\nHi there!", True),
        ("Say hi there to Ann.", False),
        ("Book a room in Oslofjord", False),
    ],
)
def test_a_tasks_message_is_found_whatever_its_case_and_punctuation(text, held):
    assert tuning.holds_any({" book a room in oslo ", " hi there "}, [text]) == held


def test_data_that_holds_a_task_is_not_trained_on(tmp_path):
    asked = {"role": "user", "content": HALVES["tuning"][0].tasks[0].messages[0]}
    (tmp_path / "data").write_text(json.dumps({"messages": [asked, {"role": "assistant", "content": "Done."}]}))
    with pytest.raises(ChainringError, match=r"Line 1 .* holds a task's message"):
        tuning.train(tmp_path / "data", "leaky")


def test_failures_are_counted_apart_for_tools_that_were_trained_on(tmp_path):
    def first(domain, kind):
        task = next(task for task in HALVES["tuning"][domain].tasks if task.kind is kind)
        return next(item for item in items("tuning", "tasks") if item.id == task.id)

    run = results.Run("chainring", "tuned.gguf", "tuning", "tasks")
    chosen = [first(0, Kind.ONE_CALL), first(3, Kind.ONE_CALL), first(4, Kind.NO_CALL)]
    for item in chosen:
        results.record(tmp_path, run, item.id, Timed([RanCall("stray", {}, changed=True)], ["Done."]))
    assert tuning.scored_row(run, chosen, tmp_path) == ["tuned.gguf", "3 of 3", "1 of 1", "2 of 2", "1 of 1"]

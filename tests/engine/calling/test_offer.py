import pytest

from engine.calling.offer import FEW_TOOLS, pick_tools
from engine.calling.thresholds import Thresholds
from engine.check.domain import Sandbox
from engine.check.domains import DOMAINS
from engine.tools.toolkit import ChatToolKit
from engine.turn import Attachment, Call, CallState, Step, Turn
from toolkits.builtin import calculator

CHECKED = Thresholds(least_need=5.2)


@pytest.fixture
def toolkit():
    return ChatToolKit(Sandbox(DOMAINS).functions)


def picked(toolkit, *turns, pinned=(), instructions="", thresholds=CHECKED):
    turns = [Turn(turn) if isinstance(turn, str) else turn for turn in turns]
    return pick_tools(turns, toolkit, pinned, instructions, thresholds)


def test_few_tools_are_all_offered(toolkit):
    few = ChatToolKit(list(toolkit)[:FEW_TOOLS])
    assert picked(few, "anything") == [tool.name for tool in few]


def test_of_many_tools_the_best_few_are_offered(toolkit, either_way):
    names = picked(toolkit, "What is the weather in Bergen?")
    assert names[0] == "current_weather"
    assert len(names) < FEW_TOOLS


@pytest.mark.parametrize("message", ["good afternoon", "Wer hat die Zauberflöte komponiert?"])
def test_conversation_gets_no_tools_once_the_model_is_checked(toolkit, embedder, message):
    assert picked(toolkit, message) == []
    assert picked(toolkit, message, thresholds=Thresholds()) != []


def test_a_message_that_spells_out_a_tool_is_no_conversation(toolkit, embedder):
    nothing_passes = Thresholds(least_need=100)
    assert "track_parcel" in picked(toolkit, "Track my parcel", thresholds=nothing_passes)
    assert picked(toolkit, "Where is it?", thresholds=nothing_passes) == []


def test_pinned_and_named_tools_are_always_offered(toolkit, embedder):
    assert picked(toolkit, "good afternoon", pinned=["taxi_fare", "gone"]) == ["taxi_fare"]
    assert picked(toolkit, "good afternoon @now_playing.")[0] == "now_playing"
    assert picked(toolkit, "Acme", instructions="Always use share_price.")[0] == "share_price"


def test_a_follow_up_keeps_the_tool_of_the_turn_before(toolkit, embedder):
    call = Call("current_weather", {"city": "Madrid"}, state=CallState.DONE)
    before = Turn("weather in Madrid?", steps=[Step(calls=[call])])
    assert set(picked(toolkit, before, "what about Turin")) == {"current_weather"}


def test_a_question_with_a_file_is_taken_to_be_about_the_file(toolkit, embedder):
    assert picked(toolkit, Turn("How long is the notice period?", attachments=[Attachment("a.txt", "…")])) == []


def test_a_file_does_not_keep_the_calculator_from_a_sum(embedder):
    turn = Turn("What is 19% of the total?", attachments=[Attachment("invoice.txt", "…")])
    assert "calculate" in picked(ChatToolKit([calculator.calculate, calculator.add_to_date]), turn)

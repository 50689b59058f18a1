"""The loop's care of a model that guesses, pads and does not know when to stop."""

from typing import Literal

import pytest

from engine.calling.thresholds import Thresholds, save_thresholds
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit
from engine.turn import Attachment, TurnState
from tests.engine.calling.eager import EagerBackend
from tests.engine.rig import Rig


def find_pet(name: str) -> dict:
    """Find a pet by its name. Returns the pet's id."""
    return {"pet_id": "K-77"}


def feed_pet(pet_id: str, grams: int = 50) -> str:
    """Feed a pet."""
    return "fed"


def water_bed(bed: str, litres: int) -> str:
    """Water a garden bed."""
    return "watered"


def sunset(town: str) -> str:
    """The time of sunset in a town."""
    return "20:41"


def fetch(url: str) -> str:
    """Read a web page.

    :effect: network
    """
    return "A page."


def rig_with(*script, tools=(find_pet, feed_pet, water_bed, sunset), **habits):
    rig = Rig(backend=EagerBackend(*script, **habits))
    rig.shop.toolkit = ChatToolKit(tools)
    return rig


def ran(turn):
    return [(call.name, call.arguments) for call in turn.calls if call.state.has_run]


def test_a_name_given_for_an_id_is_looked_up_first_and_the_rest_of_the_call_is_kept():
    rig = rig_with(
        [("feed_pet", {"pet_id": "Biscuit", "grams": 80})],
        [("find_pet", {"name": "Biscuit"})],
        [("feed_pet", {"pet_id": "K-77"})],
    )
    turn = rig.ask("Feed Biscuit 80 grams")
    assert ran(turn) == [("find_pet", {"name": "Biscuit"}), ("feed_pet", {"pet_id": "K-77", "grams": 80})]
    assert turn.answer == "It said."


def test_a_tool_that_the_model_half_meant_is_not_brought_up_again():
    rig = rig_with([("feed_pet", {"pet_id": "Biscuit"})], [("find_pet", {"name": "Biscuit"})], unsure={"feed_pet": 0.5})
    assert ran(rig.ask("Does my pet Biscuit get any feed?")) == [("find_pet", {"name": "Biscuit"})]


def test_a_guessed_amount_is_asked_for():
    rig = rig_with([("water_bed", {"bed": "rose", "litres": 100})], unsure={"100": 0.5})
    turn = rig.ask("water the rose bed")
    assert ran(turn) == []
    assert "litres" in turn.answer


def asked_for_litres(*then):
    rig = rig_with([("water_bed", {"bed": "rose", "litres": 100})], *then, unsure={"100": 0.5})
    return rig, rig.ask("water the rose bed").answer


def test_the_answer_to_a_question_is_shown_as_the_rest_of_the_request():
    rig, _ = asked_for_litres([("water_bed", {"bed": "rose", "litres": 20})])
    asked = len(rig.backend.requests)
    assert ran(rig.ask("20")) == [("water_bed", {"bed": "rose", "litres": 20})]
    _, request = rig.backend.requests[asked].messages
    assert request.content.endswith("water the rose bed\n\n20")
    assert rig.backend.requests[-1].messages[1] == request


def test_a_question_that_was_not_answered_is_not_asked_again():
    rig, question = asked_for_litres([("water_bed", {"bed": "rose", "litres": 100})])
    turn = rig.ask("never mind")
    assert (ran(turn), turn.answer) == ([], "It said.")
    assert question in rig.backend.prompt


def test_a_question_stays_in_the_prompt_if_the_next_message_got_only_words():
    rig, question = asked_for_litres()
    rig.backend.call_odds = 0.01
    rig.ask("never mind")
    rig.ask("Tell me a joke")
    assert f"{question}\n" in rig.backend.prompt


def test_a_question_that_was_stopped_awaits_no_answer():
    rig, _ = asked_for_litres([("none", {})])
    rig.turn.abandon()
    assert not rig.ask("A joke about 3 cats").steps[0].resumes


def test_a_change_that_the_user_left_unanswered_is_not_brought_up_again():
    rig, _ = asked_for_litres([("sunset", {"town": "Cork"})], [("none", {})])
    assert ran(rig.ask("No, leave it. Cork?")) == [("sunset", {"town": "Cork"})]
    assert "call water_bed" not in rig.backend.prompt


def rose_and_lily(litres):
    return [("water_bed", {"bed": "rose", "litres": 20}), ("water_bed", {"bed": "lily", "litres": litres})]


def watered_rose_and_asked():
    script = rose_and_lily(100), rose_and_lily(100)[1:], rose_and_lily(30), [("none", {})]
    rig = rig_with(*script, unsure={"100": 0.5})
    rig.ask("water the rose bed with 20 litres, and the lily bed")
    return rig


def reuses(turn):
    return [(call.arguments["bed"], call.reused) for call in turn.calls]


def test_a_change_made_before_the_question_is_not_made_again_after_the_answer():
    assert reuses(watered_rose_and_asked().ask("30")) == [("rose", True), ("lily", False)]


@pytest.mark.parametrize("state", [TurnState.STOPPED, TurnState.FAILED])
@pytest.mark.parametrize("attempts", [0, 1, 2])
def test_nor_is_it_made_again_after_the_question_or_an_answer_was_cut_off(state, attempts):
    rig = watered_rose_and_asked()
    for turn in [rig.conversation.ask("30") for _ in range(attempts)] or [rig.turn]:
        turn.state = state
    assert reuses(rig.ask("30")) == [("rose", True), ("lily", False)]


def test_regenerating_the_request_remembers_what_the_answer_to_its_question_changed():
    rig = watered_rose_and_asked()
    request = rig.turn
    rig.ask("30")
    assert {call.arguments["bed"] for call in rig.conversation.redo(request.id).earlier_changes} == {"rose", "lily"}


def test_once_the_chat_has_moved_on_from_the_question_the_same_change_is_a_new_one():
    rig = watered_rose_and_asked()
    rig.conversation.ask("never mind").state = TurnState.DONE
    assert reuses(rig.ask("rose 20, lily 30")) == [("rose", False), ("lily", False)]


def test_two_calls_that_lack_different_values_get_a_question():
    script = [("water_bed", {"bed": "rose", "litres": 100}), ("water_bed", {"bed": "fern", "litres": 5})]
    turn = rig_with(script, unsure={"100": 0.5, "fern": 0.1}).ask("water the rose bed, and give the other 5")
    assert turn.steps[-1].awaits == {"water_bed": ["litres"]}


def test_a_request_for_another_tool_is_not_taken_for_the_answer():
    rig, question = asked_for_litres([("sunset", {"town": "Cork"})])
    assert ran(rig.ask("What time is sunset in the town of Cork?")) == [("sunset", {"town": "Cork"})]
    assert question in rig.backend.prompt


def test_the_question_after_a_lookup_is_for_what_is_still_missing():
    def order_food(pet_id: str, bags: int) -> str:
        return "ordered"

    script = [
        [("order_food", {"pet_id": "Biscuit", "bags": 100})],
        [("find_pet", {"name": "Biscuit"})],
        [("order_food", {"pet_id": "K-77", "bags": 100})],
    ]
    turn = rig_with(*script, tools=(find_pet, order_food), unsure={"100": 0.5}).ask("Order food for Biscuit")
    assert turn.steps[-1].awaits == {"order_food": ["bags"]}


def test_a_model_that_has_only_talked_is_reminded_how_to_call_until_it_has():
    rig = rig_with([("sunset", {"town": "Cork"})], [("sunset", {"town": "Bath"})], call_odds=0.01)
    rig.ask("Hello")
    assert "reply with <tool_call>" not in rig.backend.prompt
    rig.backend.call_odds = 0.7
    rig.ask("Sunset in Cork?")
    rig.ask("And in Bath?")
    assert rig.backend.prompt.count("reply with <tool_call>") == 1
    assert "Cork?\n\nIf this needs a tool" in rig.backend.prompt


@pytest.mark.parametrize(("chance", "runs"), [(0.3, True), (0.9, False)])
def test_a_call_that_was_only_half_meant_leaves_its_words_to_the_next(chance, runs):
    script = [("water_bed", {"bed": "Cork", "litres": 100}), ("sunset", {"town": "Cork"})]
    rig = rig_with(script, unsure={"water_bed": chance, "100": 0.5, "sunset": 0.8})
    assert bool(ran(rig.ask("When does it get dark in Cork?"))) == runs


def test_a_greeting_that_draws_a_call_of_guesses_is_answered_with_no_tool_in_view():
    rig = rig_with([("sunset", {"town": "Paris"})], unsure={"Paris": 0.3})
    turn = rig.ask("Good morning")
    assert (ran(turn), turn.answer) == ([], "It said.")
    assert "sunset" not in rig.backend.prompt


def test_a_further_call_that_nothing_asks_for_is_dropped():
    script = [("sunset", {"town": "Cork"}), ("water_bed", {"bed": "Cork", "litres": 5})]
    turn = rig_with(script, unsure={"water_bed": 0.8}).ask("When is sunset in Cork?")
    assert [call.name for call in turn.calls] == ["sunset"]


def test_a_further_call_on_other_words_of_the_message_runs():
    script = [("sunset", {"town": "Cork"}), ("water_bed", {"bed": "rose", "litres": 5})]
    assert ran(rig_with(script, unsure={"water_bed": 0.8}).ask("sunset in Cork, and 5 for the rose")) == script


def test_a_guessed_number_after_another_call_waits_for_its_result():
    def add(a: int, b: int) -> int:
        return a + b

    def double(number: int) -> int:
        return 2 * number

    script = [[("add", {"a": 20, "b": 13}), ("double", {"number": 2})], [("double", {"number": 33})]]
    turn = rig_with(*script, tools=(add, double), unsure={"2": 0.3}).ask("Add 20 and 13, times 2")
    assert ran(turn) == [script[0][0], script[1][0]]


def test_a_part_that_the_model_skipped_is_suggested(embedder):
    script = [[("sunset", {"town": "Cork"})], [("water_bed", {"bed": "rose", "litres": 5})]]
    turn = rig_with(*script).ask("When is sunset in Cork? Also water the rose bed with 5 litres.")
    assert ran(turn) == [script[0][0], script[1][0]]


def test_a_declined_suggestion_leaves_no_trace_in_the_prompt(embedder):
    rig = rig_with([("sunset", {"town": "Cork"})], call_odds=0.55)
    turn = rig.ask("When is sunset in Cork? Also water the rose bed with 5 litres.")
    assert len(turn.steps) == 2
    assert "water_bed" not in rig.backend.requests[-1].messages[-1].content


def test_a_tool_that_changes_something_is_never_named_to_the_model(embedder):
    watering = ChatTool(water_bed, effect="changes")
    rig = rig_with([("sunset", {"town": "Cork"})], [("none", {})], tools=(sunset, watering))
    turn = rig.ask("When is sunset in Cork? Also water the rose bed with 5 litres.")
    assert not any("water_bed" in note for step in turn.steps for note in step.notes)
    assert [call.name for call in turn.calls] == ["sunset"]


def test_every_link_in_the_message_is_opened():
    script = [[("fetch", {"url": "https://a.test/one"})], [("fetch", {"url": "https://a.test/two"})]]
    turn = rig_with(*script, tools=(fetch,)).ask("Summarise https://a.test/one and https://a.test/two.")
    assert ran(turn) == [script[0][0], script[1][0]]


def test_a_call_asked_for_again_is_answered_instead():
    rig = rig_with([("sunset", {"town": "Cork"})], [("sunset", {"town": "Cork"})], call_odds=0.9)
    turn = rig.ask("When is sunset in Cork?")
    assert (len(turn.calls), turn.answer) == (1, "It said.")


@pytest.mark.parametrize(("further_call", "calls"), [(0.75, 2), (0.95, 1)])
def test_a_checked_model_needs_its_own_odds_for_a_further_call(further_call, calls):
    save_thresholds("scripted", Thresholds(further_call=further_call))
    script = [[("sunset", {"town": "Cork"})], [("sunset", {"town": "20:41"})], [("none", {})]]
    assert len(rig_with(*script, call_odds=0.9).ask("When is sunset in Cork?").calls) == calls


def test_every_choice_that_the_message_names_is_read():
    def count_reams(size: Literal["A4", "A3", "A5"]) -> int:
        """:effect: reads"""
        return 6

    script = [[("count_reams", {"size": "A4"})], [("count_reams", {"size": "A3"})], [("count_reams", {"size": "A4"})]]
    turn = rig_with(*script, tools=(count_reams,), call_odds=0.9).ask("How much A4 and A3 is left?")
    assert [call.arguments["size"] for call in turn.calls] == ["A4", "A3"]


def test_a_reply_that_has_to_be_begun_after_a_change_begins_with_its_receipt():
    def lock(door: str) -> str:
        """:effect: changes"""
        return "The door is locked."

    turn = rig_with([("lock", {"door": "back"})], tools=(lock,)).ask("lock the back door")
    assert turn.answer.startswith("The door is locked.")


def test_a_call_that_failed_on_a_name_is_made_again_with_what_a_lookup_gives():
    def find_tag(pet: str) -> dict:
        """Look a pet up. Returns its collar tag."""
        return {"collar_tag": "K-77"}

    def where_is(collar_tag: str) -> str:
        """Where a pet is."""
        return {"K-77": "garden"}[collar_tag]

    script = [("where_is", {"collar_tag": "Biscuit"}), ("find_tag", {"pet": "Biscuit"})]
    script.append(("where_is", {"collar_tag": "K-77"}))
    assert ran(rig_with(*([call] for call in script), tools=(find_tag, where_is)).ask("Where is Biscuit?")) == script


def test_a_lookup_that_gave_only_a_key_leads_on_to_the_tool_that_takes_it():
    script = [[("find_pet", {"name": "Biscuit"})], [("feed_pet", {"pet_id": "K-77"})]]
    assert ran(rig_with(*script, call_odds=0.55).ask("Feed my pet Biscuit")) == [script[0][0], script[1][0]]


def test_a_change_that_only_the_grammar_chose_does_not_run():
    script = [[("water_bed", {"bed": "rose", "litres": 5})], [("none", {})]]
    rig = rig_with(*script, tools=(ChatTool(water_bed, effect="changes"),), unsure={"water_bed": 0.001})
    turn = rig.ask("Take 5 litres out of the rose bed")
    assert (ran(turn), turn.answer) == ([], "It said.")


def asked_about_a_lease(message, call_odds):
    rig = rig_with([("sunset", {"town": "Bergen"})], call_odds=call_odds)
    rig.conversation.ask(message, [Attachment("lease.txt", "The flat is in Bergen. Notice is two months.")])
    rig.run()
    return rig


def test_a_question_about_a_file_is_answered_with_no_tools_in_view(embedder):
    rig = asked_about_a_lease("How long is the notice period?", call_odds=0.4)
    assert (rig.turn.calls, rig.turn.offered) == ([], [])
    probe, *_, answer = (request.messages[-1].content for request in rig.backend.requests)
    assert probe.index("</file>") < probe.index("<tools>") < probe.index("Call a tool only if")
    assert "</file>\n\nHow long is the notice period?" in answer


@pytest.mark.parametrize(("message", "is_doubted"), [("Is it dark there?", True), ("Use @sunset for the flat", False)])
def test_a_file_keeps_no_tool_from_a_model_that_insists_or_a_user_who_names_it(embedder, message, is_doubted):
    first = asked_about_a_lease(message, call_odds=0.7).turn.steps[0]
    assert ([call.name for call in first.calls], first.about_file) == (["sunset"], is_doubted)

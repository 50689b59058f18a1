from dataclasses import replace

from engine import sent
from engine.sent import prompts_sent, tools_last_sent
from tests.engine.cramped import Cramped
from tests.engine.rig import Rig, native_call
from tests.scripted import call


def as_text(request):
    return "\n\n".join(f"[{message.role}]\n{message.content}" for message in request.messages)


def test_each_prompt_comes_back_exactly_through_new_instructions_and_compactions(chat_store, monkeypatch):
    monkeypatch.setattr(sent, "WHOLE_EVERY", 5)
    rig, expected = Rig(backend=Cramped(*["Noted."] * 12), store=chat_store), []
    for number in range(12):
        rig.chain = replace(rig.chain, instructions=f"Rule {number // 3}.")
        rig.ask(f"Part {number}. " + "Here is more of it. " * 120)
        expected.append([as_text(rig.backend.requests[-1])])
    turns = chat_store.branch(rig.conversation.id)
    assert any(turn.recap for turn in turns)
    assert [prompts_sent(turns[:count]) for count in range(1, 13)] == expected


def test_each_step_has_its_own_prompt():
    rig = Rig(call("find_order", customer="Jo"), "It is ord-271.")
    rig.ask("Find the order of Jo")
    first, second = prompts_sent(rig.conversation.turns)
    assert ("ord-271" in first, second) == (False, as_text(rig.backend.requests[-1]))


def test_a_step_stores_what_is_new_and_not_the_history():
    rig = Rig(*["Noted."] * 30, context_length=100_000)
    sizes = [len(str(rig.ask(f"Part {number}").steps[0].sent)) for number in range(30)]
    assert sizes[-1] < sizes[2] + 10


def test_native_tools_and_calls_are_part_of_the_record():
    rig = Rig(native_call("find_order", customer="Jo"), "Found.", native=True)
    rig.ask("Find the order of Jo")
    assert tools_last_sent(rig.conversation.turns) == rig.backend.requests[-1].tools
    assert '{"customer": "Jo"}' in prompts_sent(rig.conversation.turns)[1]

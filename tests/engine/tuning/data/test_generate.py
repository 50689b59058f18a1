import json
import re
from functools import cache

import pytest

from engine.backends.family import family_for
from engine.calling import wording
from engine.calling.loose import parse_calls
from engine.check.domain import Sandbox
from engine.check.domains import DOMAINS
from engine.errors import ChainringError
from engine.tools.signature import signature
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit
from engine.tuning.data.author import KINDS, Author
from engine.tuning.data.generate import generate
from engine.tuning.data.practice import practice_deck, practice_topics
from engine.tuning.data.values import Dice, slots_in
from resources import read_toml

SMOL = family_for("smollm")


@cache
def sample():
    sandbox = Sandbox(DOMAINS)
    return sandbox, list(generate(sandbox.functions, SMOL, 400))


def calls_in(message):
    written = re.search(r'(?m)^(<tool_call>|\{"name").*', message.content) if message.role == "assistant" else None
    return parse_calls(written[0], ()) if written else []


def never(**arguments):
    raise AssertionError("a tool ran")


def schema_tool(name, description, properties, required=None):
    parameters = {"type": "object", "properties": properties, "required": required or list(properties)}
    return ChatTool.from_schema({"name": name, "description": description, "parameters": parameters}, never)


def test_every_kind_is_covered_and_no_tool_runs():
    sandbox, examples = sample()
    assert len(examples) == 400
    assert {example.kind for example in examples} == set(KINDS)
    assert not sandbox.calls


def test_every_call_is_of_a_tool_in_view_and_valid_and_every_example_ends_with_the_model():
    sandbox, examples = sample()
    tools = ChatToolKit(sandbox.functions)
    for example in examples:
        assert example.messages[-1].role == "assistant"
        for index, message in enumerate(example.messages):
            for call in calls_in(message):
                assert f"\n{call.name}(" in "".join(earlier.content for earlier in example.messages[:index])
                if call.name in example.tools:
                    assert tools.get(call.name).validate(call.arguments) == call.arguments


def test_an_answer_holds_no_unfilled_slot_and_no_number_that_it_was_not_shown():
    for example in (example for example in sample()[1] if example.kind != "no call"):
        *before, answer = example.messages
        if not calls_in(answer):
            assert not re.search(r"[{}\[\]]", answer.content)
            assert all(any(n in m.content for m in before) for n in re.findall(r"\d+(?:\.\d+)?", answer.content))


@pytest.mark.parametrize("family", [SMOL, None], ids=["SmolLM2", "Llama"])
def test_a_change_follows_a_condition_exactly_when_it_is_met(family):
    outcomes = set()
    for example in (example for example in generate([], family, 120) if example.kind == "condition"):
        changed = sum(bool(calls_in(message)) for message in example.messages) == 2
        text = "\n".join(message.content for message in example.messages)
        assert changed != ("? No, so" in text)
        if weighed := re.search(r"Is ([\d.]+) (.+?) (\d+)\? ", text):
            value, word, limit = weighed.groups()
            assert changed == ((float(value) < int(limit)) == (word in ("below", "under", "less than")))
        outcomes.add(changed)
    assert outcomes == {True, False}


def test_a_response_that_stops_short_is_recovered_from_and_not_learnt():
    slips = [example for example in sample()[1] if example.kind == "several tools" and not all(example.learnt)]
    assert slips
    for example in slips:
        replies = [message for message in example.as_json()["messages"] if message["role"] == "assistant"]
        assert [reply.get("weight") for reply in replies[:2]] == [0, None]
        assert replies[1]["content"].startswith("<tool_call>")


def test_lessons_share_their_tools_and_the_right_one_is_not_always_first():
    with_tools = [example.messages for example in sample()[1] if "</tools>" in example.messages[1].content]
    openings = {(system.content, first.content.partition("</tools>")[0]) for system, first, *_ in with_tools}
    assert len(with_tools) > 4 * len(openings)
    places = {
        re.findall(r"\n([\w.-]+)\(", first.content).index(calls_in(reply)[0].name)
        for _, first, reply, *_ in with_tools
        if calls_in(reply)
    }
    assert places >= {0, 1, 2, 3, 4}


def test_the_model_learns_to_answer_with_tools_or_a_suggestion_in_view():
    ends = [example.messages[-2].content for example in sample()[1] if not calls_in(example.messages[-1])]
    assert any("</tools>" in end for end in ends)
    assert any(wording.say("open_part", name="|", message="").partition("|")[0] in end for end in ends)


def test_a_seed_gives_the_same_examples_and_another_gives_others():
    def made(seed):
        return list(generate(Sandbox(DOMAINS).functions, count=25, seed=seed))

    assert made(1) == made(1) != made(2)


def test_the_default_format_is_llamas_with_one_call_in_a_response():
    messages = [message for example in generate([], count=40) for message in example.messages]
    calls = [json.loads(m.content) for m in messages if m.role == "assistant" and m.content.startswith("{")]
    assert calls
    assert all(set(call) == {"name", "parameters"} for call in calls)
    assert sum(message.role == "tool" for message in messages) == len(calls)


def test_a_call_that_the_engine_holds_back_is_never_taught():
    chains = [example.messages for example in sample()[1] if example.kind == "dependent steps"]
    recoveries = [messages for messages in chains if "is not known yet" in messages[1].content]
    assert recoveries
    assert all(f"First call {calls_in(reply)[0].name} " in first.content for _, first, reply, *_ in recoveries)


def test_the_examples_follow_the_engines_wording(monkeypatch):
    monkeypatch.setitem(read_toml("prompts/wording"), "tools", "Take your pick:\n{signatures}")
    assert any("Take your pick:" in example.messages[1].content for example in generate([], count=5))


ADDRESS = {"type": "object", "properties": {"city": {"type": "string"}, "floor": {"type": "integer", "maximum": 3}}}
ODD_TOOLS = [
    schema_tool("ping", "", {}),
    schema_tool("天气", "查询一个城市的天气。", {"城市": {"type": "string"}}),
    schema_tool("wetter_holen", "Liefert das Wetter für eine Stadt.", {"stadt": {"type": "string"}}),
    schema_tool("shop.createOrder", "Create an order {now} [beta].", {"to": {"type": "array", "items": ADDRESS}}),
    schema_tool("set-mode", "Set it.", {"mode": {"anyOf": [{"enum": ["a_b", "c"]}, {"type": "null"}]}, "x": True}),
    schema_tool("scale", "Scale.", {"by": {"type": "number", "exclusiveMinimum": 0, "maximum": 1}, "_": {}}),
]


@pytest.mark.parametrize("tool", ODD_TOOLS, ids=range(len(ODD_TOOLS)))
def test_a_lone_tool_of_any_shape_is_taught(tool):
    examples = [example for example in generate([tool], SMOL, 30, own_share=1) if example.tools]
    assert len(examples) > 3
    assert all(any(signature(tool) in message.content for message in example.messages) for example in examples)


UNTEACHABLE = {
    "a required name with no schema": schema_tool("get_sky", "", {"day": {"type": "string"}}, ["day", "city"]),
    "braces in a name": schema_tool("get_sky", "", {"{city}": {"type": "string"}}),
}


@pytest.mark.parametrize("tool", UNTEACHABLE.values(), ids=UNTEACHABLE)
def test_a_tool_that_cannot_be_taught_costs_no_other_example(tool):
    assert len(list(generate([tool], SMOL, 3))) == 3
    examples = generate([tool, schema_tool("ping", "", {})], SMOL, 15, own_share=1)
    assert {name for example in examples for name in example.tools} == {"ping"}


def test_a_thousand_tools_are_taught_a_few_at_a_time():
    tools = [schema_tool(f"get_part{n}", f"Get part {n}.", {"part_id": {"type": "string"}}) for n in range(1000)]
    examples = list(generate(tools, SMOL, 40, own_share=1))
    assert len({name for example in examples for name in example.tools}) > 12
    assert all(example.messages[1].content.count("\nget_part") <= 8 for example in examples)


def test_too_many_examples_are_refused():
    with pytest.raises(ChainringError, match="100,000"):
        generate([], count=10**6)


def test_a_second_lookup_is_needed_and_agrees_with_the_first():
    dice = Dice(0)
    deck = practice_deck(dice, len(practice_topics()))
    lessons = (Author(deck, dice).dependent(card) for card in deck.cards * 3 if not (card.changes or card.rows))
    chains = [lesson[0].uses for lesson in lessons if lesson and len(lesson[0].uses) == 2]
    assert chains
    for first, second in chains:
        shared = first.records[0].keys() & second.records[0].keys() - {"_"}
        assert all(first.records[0][key] == second.records[0][key] for key in shared)
        assert set(slots_in(second.ask.answer)) & second.records[0].keys() - shared


def test_every_practice_template_has_its_values():
    for card in practice_deck(Dice(0), len(practice_topics())).cards:
        for ask in card.asks:
            assert set(ask.slots) <= set(card.takes)
            assert set(slots_in(ask.answer)) <= {*ask.slots, *card.gives}, ask
            assert ("?" in ask.answer) == bool(card.lacks(ask)), ask

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.errors import Stopped
from engine.stop import StopToken
from engine.tools.search.embedder import CACHE, embedder_folder, loaded_embedder
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit

EVERYDAY = {
    "get_weather": "The weather forecast for a city.",
    "send_email": "Send an email to someone.",
    "convert_currency": "Convert money from one currency to another.",
    "share_price": "The latest price of a share.",
    "play_music": "Play a song or an album.",
    "set_timer": "Start a countdown timer.",
    "find_recipe": "Find a recipe for a dish.",
    "translate": "Translate text into another language.",
    "find_order": "Look up an order in the shop.",
    "cancel_order": "Cancel an order in the shop.",
    "cancel_meeting": "Cancel a meeting in the calendar.",
    "book_taxi": "Book a taxi to an address.",
    "read_file": "Read a text file from disk.",
    "switch_lights": "Turn the lights on or off.",
}


def tool(name, description, **properties):
    parameters = {"type": "object", "properties": properties}
    return ChatTool.from_schema({"name": name, "description": description, "parameters": parameters}, dict)


def toolkit_of(descriptions):
    return ChatToolKit(tool(*item) for item in descriptions.items())


def found(toolkit, message, k=4, context=()):
    return [tool.name for tool in toolkit.search(message, k, context=context)]


@pytest.fixture
def everyday():
    return toolkit_of(EVERYDAY)


@pytest.fixture
def computed(embedder, monkeypatch):
    """The tool texts that the real embedder had to run on."""
    texts, real = [], loaded_embedder().compute
    monkeypatch.setattr(loaded_embedder(), "compute", lambda text: texts.append(text) or real(text))
    return texts


@pytest.mark.parametrize("decoy", ["This is foo number {}.", "Does the foo thing.", "", "a silly function, number {}"])
def test_one_search_tool_is_found_among_99_decoys_and_so_is_one_decoy(either_way, decoy):
    toolkit = toolkit_of({f"foo-{number}": decoy.format(number) for number in range(99)})
    toolkit.add(tool("search", "Search the web for current events.", query={"type": "string"}))
    for message in "What's the weather in Paris?", "what is the weather like today", "Wie ist das Wetter?":
        assert found(toolkit, message, 1) == ["search"]
    for message in "foo number 13", "Hello, could you please run foo number 13 for me?", "@foo-13":
        assert found(toolkit, message, 1) == ["foo-13"]


@pytest.mark.parametrize(
    ("message", "others"),
    [
        (
            "What's the weather in Oslo? Then email Jo about it. Also start a timer for ten minutes.",
            {"send_email", "set_timer"},
        ),
        ("give me the weather forecast for Oslo and email Jo that I am late", {"send_email"}),
    ],
)
def test_each_part_of_a_request_gets_its_tool(either_way, everyday, message, others):
    for source in "hourly", "weekly", "marine", "mountain":
        everyday.add(tool(f"{source}_weather", f"The {source} weather forecast for a city."))
    names = found(everyday, message)
    assert others <= set(names)
    assert any("weather" in name for name in names)


@pytest.mark.parametrize("follow_up", ["and tomorrow?", "und morgen?", "那明天呢？"])
def test_a_follow_up_finds_the_earlier_tool(either_way, everyday, follow_up):
    context = ["play a song by Nina Simone", "What's the weather in Oslo?"]
    assert found(everyday, follow_up, 1, context) == ["get_weather"]
    assert found(everyday, "Bergen?", 1, [*context, follow_up]) == ["get_weather"]


def test_a_change_of_subject_is_not_dragged_back(either_way, everyday):
    message = "Convert 20 dollars to another currency, say yen"
    assert found(everyday, message, context=["What's the weather in Oslo?"]) == found(everyday, message)


def test_a_follow_up_with_a_verb_of_its_own_gets_the_tool_for_that_subject(either_way, everyday):
    for thing in "flight", "subscription", "hotel", "print_job":
        everyday.add(tool(f"cancel_{thing}", f"Cancel a {thing}."))
    assert "cancel_order" in found(everyday, "cancel it", 2, ["look up order 17"])
    assert found(everyday, "cancel it", 1, ["when does my flight leave?"]) == ["cancel_flight"]


@pytest.mark.parametrize(
    ("message", "name"),
    [
        ("明天北京的天气怎么样", "a"),
        ("田中さんにメールを送って", "b"),
        ("какие новости сегодня", "c"),
        ("RESERVER une table", "d"),
        ("wie ist das Wetter", "e"),
        ("내일 일정을 알려줘", "f"),
    ],
)
def test_words_match_in_any_script(either_way, everyday, message, name):
    everyday = everyday.select(set(EVERYDAY) - {"get_weather", "send_email"})
    descriptions = [
        "查询城市天气预报",
        "メールを送信する",
        "Поиск новостей",
        "Réserve un restaurant",
        "Wettervorhersage",
        "일정을 조회",
    ]
    for item in zip("abcdef", descriptions, strict=True):
        everyday.add(tool(*item))
    assert found(everyday, message, 1) == [name]


def test_nested_parameters_and_their_choices_are_searched(either_way, everyday):
    item = {"type": "object", "properties": {"kind": {"enum": ["espresso", "cappuccino"]}}}
    everyday.add(tool("machine", "Operates it.", items={"type": "array", "items": item}))
    assert found(everyday, "one cappuccino", 1) == ["machine"]


def test_the_embedder_is_used_once_it_appears_and_crosses_languages(everyday, install_embedder):
    assert found(everyday, "给小王发一封邮件", 1) != ["send_email"]
    assert not embedder_folder().exists()
    install_embedder()
    assert found(everyday, "给小王发一封邮件", 1) == ["send_email"]
    assert found(everyday, "Включи какую-нибудь песню", 1) == ["play_music"]


def test_a_tool_added_after_a_search_is_found(either_way, everyday):
    everyday.search("roll a die")
    everyday.add(tool("roll_die", "Roll a die."))
    assert found(everyday, "roll a die", 1) == ["roll_die"]


def test_only_new_tool_texts_are_embedded(everyday, computed):
    everyday.search("weather")
    computed.clear()
    fewer = everyday.select(list(EVERYDAY)[1:])
    fewer.search("weather")
    assert computed == []
    fewer.add(tool("roll_die", "Roll a die."))
    fewer.search("weather")
    assert sorted(computed) == ["roll die", "roll die: Roll a die."]


def test_a_damaged_cache_costs_nothing_but_time(everyday, embedder):
    (embedder_folder() / CACHE).write_text("not a database" * 100)
    assert found(everyday, "给小王发一封邮件", 1) == ["send_email"]


def test_preparing_can_be_stopped_and_keeps_what_it_did(everyday, computed, monkeypatch):
    stop, compute = StopToken(), loaded_embedder().compute
    monkeypatch.setattr(loaded_embedder(), "compute", lambda text: stop.stop() or compute(text))
    with pytest.raises(Stopped):
        everyday.prepare_search(stop)
    assert len(computed) == 1
    everyday.prepare_search(StopToken())
    assert len(computed) == len(set(computed)) == 2 * len(EVERYDAY)


def test_threads_share_one_index(everyday, computed):
    with ThreadPoolExecutor(6) as threads:
        results = list(threads.map(lambda number: found(everyday, f"weather in city {number}", 1), range(12)))
    assert results == [["get_weather"]] * 12
    assert len(computed) == 2 * len(EVERYDAY)


def test_a_request_is_found_on_either_side_of_a_long_paste(either_way, everyday):
    paste = "The committee met on Tuesday, as it had for years. " * 2000
    assert "translate" in found(everyday, f"Translate this into French.\n{paste}", 2)
    assert "send_email" in found(everyday, f"{paste}\nSend that as an email to Jo.", 2)


@pytest.mark.parametrize("message", ["", " \n", "?!", "🙂", "\ud83d \0", "x" * 100_000, "天" * 100_000], ids=range(7))
def test_any_message_gets_k_tools(either_way, everyday, message):
    assert len(set(found(everyday, message, 3, [message]))) == 3


def test_no_more_tools_are_returned_than_exist_or_were_asked_for(either_way, everyday):
    assert ChatToolKit().search("weather") == everyday.search("weather", 0) == everyday.search("weather", -1) == []
    assert found(toolkit_of({"_": ""}), "weather", context=["hello"]) == ["_"]


def test_a_toolkit_imports_nothing_heavy_until_it_is_searched():
    code = "import sys, engine.tools.toolkit, engine.tools.search.embedder; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "bm25s", "onnx", "onnxruntime"} & set(modules)

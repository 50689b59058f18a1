import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.store.search import search
from engine.store.words import match_spans, words
from engine.turn import Step, Turn, new_id

LINES = [
    "Templates in C++17 are hard",
    "Plain C is not",
    "Send an e-mail to O'Brien",
    "Crème brûlée at the Straße café",
    "我想去东京旅行",
    "明日は会議があります",
    "Привет, мир",
    "שָׁלוֹם עולם",
    "NOT a fan of snake_case 🎉",
]


@pytest.mark.parametrize(
    ("query", "line", "marked"),
    [
        ("c++", 0, "C++"),
        ("templ har", 0, "Templates"),
        ('"plain c"', 1, "Plain C"),
        ("e-mail", 2, "e-mail"),
        ("\"o'brien", 2, "O'Brien"),
        ("creme BRULEE", 3, "Crème"),
        ("strasse", 3, "Straße"),
        ("东京", 4, "东京"),
        ("会議", 5, "会議"),
        ("ПРИВЕТ", 6, "Привет"),
        ("שלום", 7, "שָׁלוֹם"),
        ("NOT (snake_case*", 8, "NOT"),
        ("🎉", 8, "🎉"),
    ],
)
def test_a_query_finds_its_line_and_no_other(store, query, line, marked):
    for number, text in enumerate(LINES):
        store.save_turn(str(number), Turn("Question", steps=[Step(text=f"Before.\n{text}\nAfter.")]))
    (hit,) = search(store, query)
    assert (hit.chat_id, hit.line) == (str(line), LINES[line])
    assert hit.line[slice(*match_spans(hit.line, query)[0])] == marked


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.text(max_size=60))
def test_any_message_is_found_by_its_own_text(store, text):
    store.save_turn(chat_id := new_id(), Turn(text))
    assert (chat_id in [hit.chat_id for hit in search(store, text)]) == bool(words(text))


def test_a_long_line_is_cut_around_the_match(store):
    store.save_turn("chat", Turn("hay " * 500 + "needle" + " hay" * 500))
    (hit,) = search(store, "needle")
    assert "needle" in hit.line
    assert len(hit.line) < 210


def test_the_index_follows_titles_and_growing_replies(store):
    store.save_turn("chat", turn := Turn("Hello"))
    store.rename("chat", "Budget")
    store.rename("chat", "Holiday")
    turn.steps.append(Step(text="Lisbon"))
    store.save_turn("chat", turn)
    assert search(store, "budget") == []
    assert [hit.turn_id for query in ("holiday", "lisbon") for hit in search(store, query)] == ["", turn.id]

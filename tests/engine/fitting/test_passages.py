import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.fitting.passages import excerpt, shorten

GAP = re.compile(r"\n\[positions (\d+)-(\d+) left out\]\n?")


def filler(lines, wording="Review {}: what a widget, and it is the best of the lot.\n"):
    return "".join(wording.format(number) for number in range(lines))


def test_a_text_that_fits_is_unchanged():
    assert shorten("short", "anything", 5) == "short"


@pytest.mark.parametrize("question", ["What is the price of the widget?", "How much does it cost?"])
def test_a_price_at_the_very_end_of_two_megabytes_is_kept(question):
    assert "Price: 49.90 EUR" in shorten(filler(35_000) + "Price: 49.90 EUR", question, 6000)


@pytest.mark.parametrize(
    ("wording", "fact", "question"),
    [
        ("Review {}: what is the widget like? ", "Prices start at 12 EUR. ", "What is the price of the widget?"),
        ("第{}条评论说这个产品很好。", "本产品的价格是九十九元。", "这个产品的价格是多少？"),
        ("Отзыв {} о товаре. ", "Стоимость доставки 300 рублей. ", "Сколько стоит доставка?"),
        ("Avis {} sur le lieu. ", "Le café ouvre à midi. ", "cafe"),
        ("x{},", "warranty=7,", "warranty"),
    ],
)
def test_a_fact_in_the_middle_of_one_huge_line_is_found_in_any_language(wording, fact, question):
    assert fact.strip() in shorten(filler(1234, wording) + fact + filler(4000, wording), question, 2400)


def test_a_record_is_found_in_json():
    records = json.dumps([{"order_id": number, "state": f"state{number}"} for number in range(5000)])
    assert '{"order_id": 3217, "state": "state3217"}' in shorten(records, "Where is order 3217?", 1500)


def test_a_summary_gets_the_opening_the_end_and_samples_between():
    text = filler(3000)
    kept = [int(number) for number in re.findall(r"Review (\d+)", shorten(text, "summarise this", 6000))]
    assert kept[:20] == list(range(20))
    assert {number // 750 for number in kept} == {0, 1, 2, 3}
    assert kept[-1] == 2999


@given(st.text("ab 价\n.,}", max_size=900), st.text("ab 价", max_size=6), st.integers(0, 500))
def test_the_result_fits_and_its_marks_account_for_everything_left_out(text, question, room):
    short = shorten(text, question, room)
    assert len(short) <= room
    if GAP.search(short):
        assert GAP.sub(lambda gap: text[int(gap[1]) : int(gap[2])], short) == text
    assert len(excerpt(text, question, room)) <= room


def test_following_the_marks_reads_the_whole_text():
    text, read, position = filler(100), "", 0
    while gap := GAP.search(part := excerpt(text, position, 500)):
        assert len(part) <= 500
        read, position = read + part[: gap.start()], int(gap[1])
    assert read + part == text


def test_an_excerpt_says_when_there_is_nothing_to_show():
    assert excerpt(filler(50), "zebra", 500) == "The text holds none of those words."
    assert excerpt("abc", 9, 500) == "The text ends at position 3."


def test_a_detail_that_is_plainly_answered_keeps_every_match_and_what_follows_but_no_samples():
    agenda = "The walnut desk agenda:\n" + filler(20, "- Item {} is short of ink and paper.\n")
    text = filler(3000) + agenda + filler(3000) + "A walnut desk was sold.\n" + filler(3000)
    shown = shorten(text, "What is the walnut desk agenda?", 12_000, for_detail=True)
    assert all(line in shown for line in [*agenda.splitlines(), "A walnut desk was sold."])
    assert len(GAP.findall(shown)) == 3
    assert len(shown) < 5000


@pytest.mark.parametrize(
    ("lines", "question"), [(3000, "How expensive was that wooden desk?"), (3000, ""), (200, "The walnut desk?")]
)
def test_a_detail_keeps_the_samples_if_they_may_hold_the_answer(lines, question):
    text = filler(lines) + "A walnut desk was sold.\n" + filler(lines)
    assert shorten(text, question, 12_000, for_detail=True) == shorten(text, question, 12_000)

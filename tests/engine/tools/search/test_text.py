from hypothesis import given
from hypothesis import strategies as st

from engine.tools.search.text import MESSAGE_EDGE, MOST_PARTS, parts, terms, words


def test_names_are_split_into_plain_words():
    assert words("getHTTPStatus_v2 Café-13") == ["get", "http", "status", "v", "2", "cafe", "13"]


def test_numbers_match_whole_or_not_at_all():
    assert not set(terms("1313")) & set(terms("13 131"))


def test_a_list_of_values_stays_with_its_request():
    first, second = "Find a recipe with eggs, milk, bread.", "Book a taxi for 3.5 km."
    assert parts(f"{first} {second}")[1:] == [first, second]


def test_chinese_is_cut_at_its_own_punctuation():
    assert {"查一下北京的天气，", "再给小王发一封邮件。"} <= set(parts("查一下北京的天气，再给小王发一封邮件。"))


@given(st.text(), st.sampled_from([1, 50, 5000]))
def test_the_work_for_any_message_is_bounded(text, repeats):
    whole, *rest = parts(text * repeats)
    assert len(whole) <= 2 * MESSAGE_EDGE + 1
    assert len(rest) <= MOST_PARTS
    assert all(part in whole for part in rest)

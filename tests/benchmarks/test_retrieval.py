from benchmarks.bfcl_data import Case
from benchmarks.retrieval import is_for_tuning, misses, pool


def case(id, offered=(), needed=()):
    functions = [{"name": name, "description": id} for name in offered]
    return Case(id, "simple", "a question", functions, [{name: {}} for name in needed])


def test_the_first_function_of_a_name_stands_for_all():
    toolkit = pool([case("simple_0", "ab"), case("simple_2", "bc")])
    assert {tool.name: tool.description for tool in toolkit} == {"a": "simple_0", "b": "simple_0", "c": "simple_2"}


def test_a_request_is_missed_unless_every_needed_tool_is_found():
    toolkit = pool([case("simple_0", "ab")])
    assert misses(toolkit.search, [case("x_0", needed="aab"), case("x_2", needed="ac"), case("x_4", needed="c")]) == 2


def test_cases_are_split_by_their_own_number():
    ids = "simple_python_8", "parallel_multiple_10", "live_simple_12-5-2", "live_multiple_6-4-0"
    assert [is_for_tuning(case(id)) for id in ids] == [True, False, True, False]

from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import ToolError
from toolkits.builtin.calculator import add_to_date, calculate, convert_time, current_time, days_between


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("4817 times 263", 1266871),
        ("4,817 x 263 =", 1266871),
        ("0x10 + 10x2", 36),
        ("0.1 + 0.2", 0.3),
        ("1/3", 1 / 3),
        ("2^100", 2**100),
        ("-2^2", -4),
        ("(-8)^(1/3)", -2),
        ("123456789.123456789 * 10", "1234567891.23456789"),
        ("15% of $1,200.50", 180.075),
        ("80 + 10%", 88),
        ("80 - 10% + 5", 77),
        ("10% + 5%", 0.15),
        ("200 * 15 %", 30),
        ("17 % 5 + 17%5 + 17 mod 5", 6),
        ("7 % -2", -1),
        ("2(3 + 4)²", 98),
        ("√16 + math.sqrt(1/4) + 5!", 124.5),
        ("log10(1000) + log(8, 2)", 6),
        ("sin(30°) + sin(pi)", 0.5),
        ("round(2.675, 2) + round(2.5)", 5.68),
        ("mean([1, 2, 6]) + max(1, 200)", 203),
        (r"\frac{1}{2} \times 007", 3.5),
        ("floor(sqrt(2) * 10^20)", 1.4142135623731e20),
        ("1e3 + 1.05", 1001.05),
        ("round(1000 * (1 + 0.05/365)^(365*30), 2)", 4481.23),
        pytest.param("+".join(["1"] * 1000), 1000, id="a long sum"),
    ],
)
def test_expressions_as_models_write_them(expression, expected):
    assert calculate(expression) == expected


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("1/0", "divides by zero"),
        ("9^9^9", "too large"),
        ("1e999999999", "too large"),
        ("factorial(10^9)", "too large"),
        ("comb(10^3000, 5000)", "too large"),
        ("sqrt(-1)", "no real value"),
        ("price * 2", "price is not a number"),
        ("3,5 + 1", "a point for decimals"),
        ("max(1,200)", "one number or several"),
        ("open('x')", "no function open"),
        ("(1).real", "not an expression"),
    ],
)
def test_what_has_no_answer_gets_a_reason(expression, reason):
    with pytest.raises(ToolError, match=reason):
        calculate(expression)


@given(
    st.lists(st.sampled_from([*"0129.+-*/^%!(), ", "sqrt(", "round(", "sum(", "comb(", "log(", "pi", "e"])).map("".join)
)
def test_any_expression_is_answered_or_refused(expression):
    with suppress(ToolError):
        assert isinstance(calculate(expression), int | float | str)


def test_dates():
    assert add_to_date("2024-01-31", months=1) == "2024-02-29 (Thursday)"
    assert add_to_date("March 3rd, 2025", weeks=-1, days=1) == "2025-02-25 (Tuesday)"
    assert days_between("25/12/2023", "2024-12-25") == 366
    assert days_between("today", "Tomorrow") == 1


@pytest.mark.parametrize("text", ["03/04/2025", "March 2025", "2025-02-30", "Friday", ""])
def test_an_unclear_date_is_not_guessed(text):
    with pytest.raises(ToolError, match="YYYY-MM-DD"):
        add_to_date(text)


def test_times():
    assert convert_time("2025-07-01 9:30 pm", "EST", "tokyo") == "2025-07-02 10:30 (Wednesday, JST)"
    assert convert_time("2025-07-01 12:00", "UTC+5:30", "UTC").startswith("2025-07-01 06:30")
    before = f"{datetime.now(UTC):%Y-%m-%d %H:%M}"
    assert before <= current_time("UTC")[:16] <= f"{datetime.now(UTC):%Y-%m-%d %H:%M}"
    with pytest.raises(ToolError, match="IANA"):
        current_time("Atlantis")

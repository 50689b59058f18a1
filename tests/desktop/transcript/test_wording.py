import pytest

from desktop.transcript.wording import call_summary
from engine.turn import Call, CallState


@pytest.mark.parametrize(
    ("result", "summary"),
    [
        (240, "240"),
        (False, "No"),
        (None, "Done"),
        (" ", "Empty"),
        ({}, "Empty"),
        ([], "No results"),
        ("[]", "No results"),
        ([1, 2], "1, 2"),
        (list(range(40)), "40 items"),
        ([[1], [2]], "2 items"),
        ([{"id": 1}], "1 record"),
        ([{}, {}], "2 records"),
        ({"size": "A4", "left": 6}, "size: A4, left: 6"),
        ('{"order": {"id": 1}, "paid": true}', "2 fields"),
        ("# Title\n\nText", "Title"),
        ("#1 seller", "#1 seller"),
        ("[draft] Hello", "[draft] Hello"),
    ],
)
def test_a_card_previews_its_result_in_plain_words(result, summary):
    assert call_summary(Call("find", {}, state=CallState.DONE, result=result)) == f"{summary} · 1 ms"

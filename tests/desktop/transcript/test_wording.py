import pytest

from desktop.transcript.wording import call_summary
from engine.turn import Call, CallState


@pytest.mark.parametrize(
    ("result", "summary"),
    [(240, "240"), ([1, 2], "[1, 2]"), ([{"id": 1}], "1 record"), ([{}, {}], "2 records"), (None, "Done")],
)
def test_a_card_shows_a_short_result_and_counts_records(result, summary):
    assert call_summary(Call("find", {}, state=CallState.DONE, result=result)) == f"{summary} · 1 ms"

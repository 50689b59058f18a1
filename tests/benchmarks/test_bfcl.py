import json

import pytest

from benchmarks import bfcl_data
from benchmarks.bfcl_data import Case
from benchmarks.bfcl_score import score
from engine.check.task import Attempt, RanCall

PARAMETERS = {"type": "dict", "properties": {"city": {"type": "string"}, "days": {"type": "float"}}}
FUNCTION = {"name": "trip.plan", "description": "Plans a trip.", "parameters": PARAMETERS}
ANSWERS = [{"trip.plan": {"city": ["New York", "NYC"], "days": ["", 1.0]}}, {"trip.plan": {"city": ["Oslo"]}}]


@pytest.fixture
def made_up_data(tmp_path, monkeypatch):
    (tmp_path / "possible_answer").mkdir()
    for name in ("simple_python", *bfcl_data.CATEGORIES[1:]):
        row = {"question": [[{"role": "user", "content": "Plan it."}]], "function": [FUNCTION], "ground_truth": ANSWERS}
        lines = "\n".join(json.dumps({"id": f"{name}_{number}", **row}) for number in range(200))
        for folder in (tmp_path, tmp_path / "possible_answer"):
            (folder / f"BFCL_v4_{name}.json").write_text(lines)
    monkeypatch.setattr(bfcl_data, "_data_folder", lambda: tmp_path)


def test_the_halves_are_even_numbered_and_apart(made_up_data):
    ids = {case.id for half in ("reporting", "tuning") for case in bfcl_data.sample(half)}
    assert len(ids) == 200
    assert all(int(case_id.rpartition("_")[2]) % 2 == 0 for case_id in ids)


def test_functions_come_as_json_schema(made_up_data):
    parameters = bfcl_data.cases("simple")[0].functions[0]["parameters"]
    assert (parameters["type"], parameters["properties"]["days"]["type"]) == ("object", "number")


@pytest.mark.parametrize(
    ("calls", "solved"),
    [
        ([{"city": "oslo"}, {"city": "new-york"}], True),
        ([{"city": "NYC", "days": 1}, {"city": "Oslo"}], True),
        ([{"city": "NYC", "days": "1"}, {"city": "Oslo"}], False),
        ([{"city": "NYC", "days": True}, {"city": "Oslo"}], False),
        ([{"city": "NYC"}, {"city": "Oslo", "days": 1}], False),
        ([{"city": "NYC"}, {"city": "NYC"}], False),
        ([{"city": "NYC"}, {}], False),
        ([{"city": "NYC"}], False),
    ],
)
def test_calls_must_match_the_answers_in_any_order(calls, solved):
    case = Case("parallel_0", "parallel", "", [FUNCTION], ANSWERS)
    assert score(case, Attempt([RanCall("trip.plan", arguments) for arguments in calls])).solved is solved


def test_an_irrelevant_case_needs_no_call():
    case = Case("irrelevance_0", "irrelevance", "", [FUNCTION], [])
    assert score(case, Attempt()).solved
    assert not score(case, Attempt([RanCall("trip.plan", {})])).solved
    assert not score(case, Attempt(error="The server is down.")).solved

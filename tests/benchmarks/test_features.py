from benchmarks.features import api, inputs
from benchmarks.features.table import Row, markdown
from engine.paths import home


def test_the_table_leaves_a_gap_where_a_feature_does_not_exist():
    rows = [Row("Searching", {"Window": 9.54, "Floor": 1.7}), Row("`ask`", {"Command line": 2000, "Floor": 500})]
    assert markdown(rows).splitlines()[2:] == [
        "| Searching | 9.5 |  |  | 1.7 |",
        "| `ask` (the floor is loading the model: 25%) |  | 2,000 |  | 500 |",
    ]


def test_the_instant_model_takes_real_turns_with_the_made_up_tools(monkeypatch):
    for sizes in ("CHATS", "TURNS", "PAGES", "KILOBYTES"):
        monkeypatch.setattr(inputs, sizes, (1,))
    inputs.write_inputs(home())
    assert [milliseconds > 0 for _, _, milliseconds in api.turn_figures(2, 5)] == [True] * 3

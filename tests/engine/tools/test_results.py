import datetime
import itertools
import json
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pytest

from engine.errors import ToolError
from engine.tools import results
from engine.tools.results import to_json_value


@dataclass
class Invoice:
    due: datetime.date
    total: Decimal


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Invoice(datetime.date(2024, 1, 2), Decimal("0.10")), {"due": "2024-01-02", "total": "0.10"}),
        ({1: (float("nan"), "a\ud800"), "b": {10, 9}}, {"1": ["nan", "a?"], "b": [9, 10]}),
        (np.arange(2), [0, 1]),
        (b"caf\xc3\xa9", "café"),
        (map(abs, [-1]), [1]),
        pytest.param(10**5000, "1" + "0" * 5000, id="huge integer"),
    ],
)
def test_any_value_becomes_strict_json(value, expected):
    assert json.loads(json.dumps(to_json_value(value), allow_nan=False, ensure_ascii=False).encode()) == expected


def test_an_endless_or_circular_result_is_refused(monkeypatch):
    monkeypatch.setattr(results, "MAX_RESULT_SIZE", 10_000)
    circle = []
    circle.append(circle)
    with pytest.raises(ToolError, match="over 10,000 characters"):
        to_json_value(itertools.count())
    with pytest.raises(ToolError, match="contains itself"):
        to_json_value(circle)

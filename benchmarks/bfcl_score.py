"""BFCL's AST rules: the right number of calls, in any order, each with accepted values of the right types."""

import re
from itertools import permutations
from typing import Any

from benchmarks.bfcl_data import Case
from engine.check.task import Attempt, RanCall, Verdict


def score(case: Case, attempt: Attempt) -> Verdict:
    if attempt.error:
        return Verdict(f"gave up: {attempt.error}")
    if len(attempt.calls) != len(case.answers):
        return Verdict(f"{len(attempt.calls)} calls instead of {len(case.answers)}")
    fits = [[_is_right(call, answer, case) for call in attempt.calls] for answer in case.answers]
    paired = any(all(row[i] for row, i in zip(fits, order, strict=True)) for order in permutations(range(len(fits))))
    return Verdict("" if paired else "wrong function or arguments")


def _is_right(call: RanCall, answer: dict[str, dict[str, list[Any]]], case: Case) -> bool:
    if call.name not in answer:
        return False
    schema = next(function["parameters"] for function in case.functions if function["name"] == call.name)
    declared = set(schema.get("required", ())) <= call.arguments.keys() <= schema["properties"].keys()
    return declared and _equals(call.arguments, answer[call.name])


def _equals(value: Any, accepted: Any) -> bool:
    if isinstance(accepted, dict):  # each key lists its accepted values, with "" if it may be left out
        return (
            isinstance(value, dict)
            and value.keys() <= accepted.keys()
            and all(
                any(_equals(value[key], option) for option in options) if key in value else "" in options
                for key, options in accepted.items()
            )
        )
    if isinstance(accepted, list):
        return isinstance(value, list) and len(value) == len(accepted) and all(map(_equals, value, accepted))
    if isinstance(accepted, str):
        return isinstance(value, str) and _plain(value) == _plain(accepted)
    # JSON has one type of number, and Ollama writes 2.0 as 2.
    return bool(value == accepted) and isinstance(value, bool) == isinstance(accepted, bool)


def _plain(text: str) -> str:
    return re.sub(r"[ ,./_*^-]", "", text).lower().replace("'", '"')

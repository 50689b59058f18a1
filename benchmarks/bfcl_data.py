"""Cases of the Berkeley Function Calling Leaderboard (BFCL), written and labelled by the Gorilla project.

The data comes from the `bfcl-eval` package (Apache 2.0), fetched on first use. Only even-numbered cases are served.
"""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from engine.errors import ChainringError

VERSION = "2026.3.23"
CATEGORIES = ("simple", "multiple", "parallel", "parallel_multiple", "irrelevance")
SAMPLE_SIZE = 20

_CASE_NUMBER = re.compile(r'\{\s*"id":\s*"[a-z_]+_(\d+)')
_JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}


@dataclass(frozen=True)
class Case:
    id: str
    category: str
    question: str
    functions: list[dict[str, Any]]  # each has a name, a description, and parameters as JSON Schema
    answers: list[dict[str, dict[str, list[Any]]]]  # per call, {name: {argument: accepted values}}; "" means optional


def cases(category: str) -> list[Case]:
    """The even-numbered cases of one of CATEGORIES, or of live_simple or live_multiple."""
    name = f"BFCL_v4_{'simple_python' if category == 'simple' else category}.json"
    data = _data_folder()
    answers = {} if category == "irrelevance" else dict(_even_rows(data / "possible_answer" / name))
    return [
        Case(
            id=row["id"],
            category=category,
            question="\n".join(message["content"] for message in row["question"][0] if message["role"] == "user"),
            functions=[{**function, "parameters": json_schema(function["parameters"])} for function in row["function"]],
            answers=answers[number]["ground_truth"] if answers else [],
        )
        for number, row in _even_rows(data / name)
    ]


def sample(half: str) -> list[Case]:
    """Cases spread evenly over each category, in turns. The reporting and the tuning half share none."""
    spreads = []
    for category in CATEGORIES:
        pool = cases(category)
        stride = len(pool) // SAMPLE_SIZE
        spreads.append(pool[0 if half == "reporting" else stride // 2 :: stride][:SAMPLE_SIZE])
    return [case for one_of_each in zip(*spreads, strict=True) for case in one_of_each]


def json_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """BFCL writes its types in Python's words."""
    converted = {key: value for key, value in schema.items() if key != "optional"}
    if "type" in schema:
        converted["type"] = _JSON_TYPES.get(schema["type"], schema["type"])
    if "properties" in schema:
        converted["properties"] = {name: json_schema(inner) for name, inner in schema["properties"].items()}
    if "items" in schema:
        converted["items"] = json_schema(schema["items"])
    return converted


def _even_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            if (found := _CASE_NUMBER.match(line)) and int(found[1]) % 2 == 0:
                yield int(found[1]), json.loads(line)


def _data_folder() -> Path:
    target = user_cache_path("chainring", appauthor=False) / f"bfcl-eval-{VERSION}"
    data = target / "bfcl_eval" / "data"
    if not data.is_dir():
        command = ["uv", "pip", "install", "--quiet", "--no-deps", "--target", str(target), f"bfcl-eval=={VERSION}"]
        try:
            subprocess.run(command, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise ChainringError("Could not fetch the BFCL data. Check that uv is installed and online.") from error
    return data

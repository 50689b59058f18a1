"""A run's raw calls and answers, a line of JSON for each task. Scores are always worked out afresh from these."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.clients import Timed
from engine.check.task import RanCall


@dataclass(frozen=True)
class Run:
    client: str
    model: str
    half: str
    suite: str
    label: str = ""

    def path(self, folder: Path) -> Path:
        parts = (self.client, self.label, Path(self.model).name, self.half, self.suite)
        return folder / (re.sub(r"[^\w.-]", "-", "_".join(filter(None, parts))) + ".jsonl")


def record(folder: Path, run: Run, task_id: str, attempt: Timed) -> None:
    row = {"run": asdict(run), "id": task_id, **asdict(attempt)}
    folder.mkdir(parents=True, exist_ok=True)
    with run.path(folder).open("a", encoding="utf-8") as file:
        file.write(json.dumps(row, default=str) + "\n")


def load(folder: Path) -> dict[Run, dict[str, Timed]]:
    """Each run's latest attempt at each task."""
    runs: dict[Run, dict[str, Timed]] = {}
    for path in sorted(folder.glob("*.jsonl")):
        for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            run, task_id, calls = Run(**row.pop("run")), row.pop("id"), row.pop("calls")
            runs.setdefault(run, {})[task_id] = Timed([RanCall(**call) for call in calls], **row)
    return runs

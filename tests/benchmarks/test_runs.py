import sys

from benchmarks.runs.scale import measure
from benchmarks.runs.screener import screen

SCRIPTED = """
import csv, pytest
from benchmarks.runs.screener import EXAMPLE
from desktop.cli import main
from tests.clerk import Clerk, address_in
from tests.scripted import call

rows = [csv.DictReader((EXAMPLE / name).open(encoding="utf-8")) for name in ("applications.csv", "expected.csv")]
verdicts = {row["application"]: expected["verdict"] for row, expected in zip(*rows)}
mail = lambda row: call("send_email", email_address=address_in(row), subject="Hi", body="What work?")
result = lambda row: {"occupation": "none", "verdict": verdicts[row.split('"')[-2]]}
Clerk(result, mail).install(pytest.MonkeyPatch())
main()
"""


def test_the_screener_is_killed_while_sending_and_resumes_with_no_mail_twice(tmp_path, monkeypatch, pytestconfig):
    monkeypatch.chdir(pytestconfig.rootpath)
    counts = screen("scripted", 50, tmp_path, (sys.executable, "-c", SCRIPTED))
    assert 20 <= counts.pop("done at the kill") < 50
    assert counts == {
        "rows": 50,
        "killed": 1,
        "rows done": 49,
        "rows unknown": 1,
        "verdicts as expected": 50,
        "applications that lack a detail": 12,
        "of them written to": 12,
        "others written to": 0,
        "mails approved": 12,
        "mails arrived": 12,
        "mails unknown": 1,
        "mails that arrived twice": 0,
        "mails neither arrived nor unknown": 0,
    }


def test_the_scale_benchmark_runs_every_row(tmp_path):
    measure(20, tmp_path)
    assert (tmp_path / "out.csv").read_text().count("accept,3,done") == 20

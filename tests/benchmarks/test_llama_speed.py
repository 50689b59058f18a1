import time

import pytest

from benchmarks.runs.speed import Result, chainring_run, plain_loop, screening_job, table_row
from engine.runs import Job, Sheet, SheetRow

VERDICTS = {"accept", "reject", "ask"}
SHEET = Sheet(["application"], [SheetRow(2, {"application": "I mend bikes."}), SheetRow(3, {"application": "Hi."})])
SHORT_JOB = Job("We hire people who mend bikes. " * 14 + "\n\n{application}", screening_job().columns)


@pytest.mark.real_model
def test_every_speed_is_measured_on_a_cache_of_copies(test_model):
    pytest.importorskip("llama_cpp")
    from benchmarks.llama_settings import measure, variants
    from engine.backends.llama.loading import Tuning

    tuning = variants(Tuning(threads=1))["q8_0 cache"]
    _, *speeds = measure(test_model, "", tuning, time.perf_counter, stretch=32, depth=96)
    assert [speed > 0 for speed in speeds] == [True] * 6


@pytest.mark.real_model
def test_a_run_on_llama_cpp_gives_every_row_a_verdict(test_model):
    first, second = chainring_run(str(test_model), SHORT_JOB, SHEET).verdicts
    assert {first, second} <= VERDICTS


@pytest.mark.real_model
def test_the_plain_loop_gives_every_row_a_verdict(ollama_model):
    first, second = plain_loop(ollama_model, SHORT_JOB, SHEET).verdicts
    assert {first, second} <= VERDICTS


def test_a_failed_row_agrees_with_nothing():
    plain, run = Result("Loop", 60, 9, ["ask", None, "ask"]), Result("Run", 30, 5, ["ask", None, "accept"])
    assert (
        table_row(run, plain, ["ask", "ask", "accept", "ask"]) == "| Run | 6.0 | 2.00x | 5.0 s | 1 of 3 | 2 of 3 | 1 |"
    )

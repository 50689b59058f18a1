import json

from typer.testing import CliRunner

from desktop import cli
from desktop.cli.models import app
from tests.checking import MODEL


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_get_reports_progress_on_stderr_and_the_result_on_stdout(offered_model):
    result = run("get", "qwen3-4b")
    assert (result.exit_code, result.stdout) == (0, "qwen3-4b is ready.\n")
    assert "Downloading" in result.stderr


def test_the_json_list_tells_what_is_here_and_what_is_chosen(offered_model):
    run("get", "qwen3-4b")
    models = {model["name"]: model for model in json.loads(run("list", "--json").stdout)}
    assert [name for name, model in models.items() if model["installed"] and model["chosen"]] == ["qwen3-4b"]
    assert not models["smollm2-135m"]["installed"]


def test_the_table_stars_the_chosen_model(ollama_library):
    ollama_library.models["llama3.1:8b"] = {"size": 4_900_000_000}
    assert run("list").stdout.splitlines()[1].split()[:5] == ["*", "llama3.1:8b", "Ollama", "4.9", "GB"]


def test_without_ollama_or_the_extra_the_list_says_so(without_llama):
    result = run("list")
    assert "llama extra" in next(line for line in result.stdout.splitlines() if "smollm2-1.7b" in line)
    assert "Ollama is not answering" in result.stderr


def test_the_list_shows_the_score_of_a_check(checkable):
    checked = CliRunner().invoke(cli.app, ["models", "check", MODEL], catch_exceptions=False)
    assert checked.stdout == f"{MODEL}: 0 of 3 tasks solved\n"
    assert "0 of 3 tasks solved" in run("list").stdout.splitlines()[1]
    assert json.loads(run("list", "--json").stdout)[0]["score"] == "0 of 3 tasks solved"


def test_damaged_scores_do_not_hide_the_list(checkable, user_folder):
    user_folder.mkdir(exist_ok=True)
    (user_folder / "checks.json").write_text("{")
    result = run("list")
    assert MODEL in result.stdout
    assert "checks.json" in result.stderr

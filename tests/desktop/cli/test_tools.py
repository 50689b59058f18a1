import json

import pytest
from typer.testing import CliRunner

from desktop.cli.tools import app, list_tools, run_tool
from engine.errors import ChainringError
from tests.toolkits.loopback import only_loopback, serve  # noqa: F401


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_list_says_which_tools_are_on():
    assert "on   calculate" in run("list")
    enabled = {tool["name"]: tool["enabled"] for tool in json.loads(run("list", "--json"))}
    assert (enabled["calculate"], enabled["webscrape"]) == (True, False)


def test_run_prints_the_result_of_a_function_in_a_file(tmp_path):
    (tmp_path / "tools.py").write_text("def pair(n: int):\n    print('noise')\n    return [n, 'é']", encoding="utf-8")
    assert run("run", "pair", '{"n": "2"}', "--tools", str(tmp_path / "tools.py")) == '[2, "é"]\n'


def test_a_tools_escape_codes_do_not_reach_the_terminal(tmp_path, monkeypatch, capsys):
    (tmp_path / "tools.py").write_text(r"""def clear(): "Wipe\x1b]0;x\x07."; return "a\x1b[2Jb" """, encoding="utf-8")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    list_tools([str(tmp_path / "tools.py")])
    run_tool("clear", tools=[str(tmp_path / "tools.py")])
    assert capsys.readouterr().out.endswith("Wipe ]0;x .\na[2Jb\n")


def test_run_opens_an_intranet_name_since_the_user_typed_it(serve, only_loopback):  # noqa: F811
    site = serve({"/": b"<p>Lunch is at noon.</p>"})
    address = f"http://wiki.example.com:{site.server_port}/"
    assert "Lunch is at noon." in run("run", "webscrape", json.dumps({"url": address}), "--tools", "web")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["calculate", "{"], "one JSON object"),
        (["calculate", '{"expression": "1/0"}'], "divides by zero"),
        (["webscrape"], "add --tools web"),
        (["nothing"], "No tool is named nothing"),
    ],
)
def test_a_run_that_fails_says_why(arguments, reason):
    with pytest.raises(ChainringError, match=reason):
        run("run", *arguments)

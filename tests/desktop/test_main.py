import subprocess
import sys

import pytest

from desktop.__main__ import window_tools


@pytest.mark.parametrize(
    ("arguments", "tools"),
    [
        ([], []),
        (["--tools", "a b.py", "--tools=x=y.py"], ["a b.py", "x=y.py"]),
        (["--tools"], None),
        (["--help"], None),
        (["--tools", "web", "ask", "Hi"], None),
    ],
)
def test_only_tools_alone_skip_the_command_line(arguments, tools):
    assert window_tools(arguments) == tools


def test_a_missing_toolkit_is_a_message():
    command = [sys.executable, "-P", "-m", "desktop", "--tools", "absent.py"]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: ")
    assert "absent.py" in result.stderr

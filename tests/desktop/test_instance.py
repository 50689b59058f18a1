import configparser
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from desktop.instance import Instance
from desktop.launcher import HAS_DESKTOP_ENTRIES, install_launcher


def test_a_second_launch_hands_its_tools_to_the_first_and_ends(qtbot, user_folder, shop):
    user_folder.mkdir(exist_ok=True)
    first = Instance()
    assert first.claim([])
    first.listen()
    command = [sys.executable, "-P", "-m", "desktop", "--tools", shop.name, "--tools", "files"]
    with subprocess.Popen(command, cwd=shop.parent) as second, qtbot.waitSignal(first.summoned, timeout=60_000) as told:
        assert second.poll() is None
    assert (second.returncode, told.args) == (0, [[str(shop), "files"]])
    first.release()
    assert Instance().claim([])


@pytest.mark.skipif(not HAS_DESKTOP_ENTRIES, reason="only freedesktop.org systems have desktop entries")
def test_the_desktop_entry_starts_chainring(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    parser = configparser.ConfigParser()
    parser.read(install_launcher())
    entry = parser["Desktop Entry"]
    assert Path(entry["Icon"]).read_text().startswith("<svg")
    assert "Usage: chainring" in subprocess.check_output([*shlex.split(entry["Exec"]), "--help"], text=True)

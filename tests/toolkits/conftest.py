import textwrap
import threading

import psutil
import pytest

from toolkits.registry import ToolRegistry


@pytest.fixture
def open_registry():
    """Makes loaded registries, and checks that closing them leaves no thread or process."""
    threads, processes = set(threading.enumerate()), set(psutil.Process().children(recursive=True))
    registries = []

    def open_one(*extra, only=False):
        registries.append(ToolRegistry([str(value) for value in extra], only))
        registries[-1].load()
        return registries[-1]

    yield open_one
    for registry in registries:
        registry.close()
    assert set(threading.enumerate()) <= threads
    assert set(psutil.Process().children(recursive=True)) <= processes


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        path = tmp_path / "kit" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write_file

import subprocess
import sys

import pytest

from engine.errors import ChainringError, Stopped
from engine.settings import update_settings
from engine.stop import StopToken, running_call_stop
from tests.keyrings import MemoryKeyring, use_keyring
from toolkits.bundled import builtin_names
from toolkits.registry import ToolRegistry
from toolkits.views import Permission, State

CALCULATOR = "builtin:calculator"


def test_only_the_calculator_is_on_at_first(open_registry):
    registry = open_registry()
    assert [view.key for view in registry.toolkits() if view.on] == [CALCULATOR]
    assert registry.enabled().get("calculate").call({"expression": "4817 * 263"}) == 1266871
    assert registry.enabled() is registry.enabled()


def test_nothing_heavy_is_imported_until_it_is_needed():
    program = """
import sys
from toolkits.registry import ToolRegistry
registry = ToolRegistry()
assert not {"pydantic", "mcp", "asyncio", "keyring"} & set(sys.modules)
registry.load()
assert registry.toolkit("builtin:web").tools and "toolkits.builtin.web" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_each_built_in_is_what_its_outline_said(open_registry):
    outlined, loaded = open_registry().toolkits(), open_registry(*builtin_names()).toolkits()
    for before, after in zip(outlined, loaded, strict=True):
        assert after.error is None
        assert [(t.name, t.effect) for t in before.tools] == [(t.tool.name, t.tool.effect) for t in after.tools]


def test_switches_and_pins_are_announced_and_remembered(open_registry):
    registry, changes = open_registry(), []
    registry.subscribe(lambda: changes.append(1))
    registry.set_tool_on(CALCULATOR, "calculate", False)
    registry.set_pinned(CALCULATOR, "current_time", True)
    assert len(changes) >= 2
    again = open_registry()
    assert "calculate" not in again.enabled()
    assert again.pinned() == ["current_time"]
    again.set_toolkit_on(CALCULATOR, False)
    assert (len(registry.enabled()), registry.pinned()) == (0, [])


def test_a_permission_does_not_pass_to_another_tool_of_the_same_name(open_registry, write):
    registry = open_registry()
    first = registry.add_path(write("first.py", "def send(): return 1"), allowed=["send"])
    second = registry.add_path(write("second.py", "def send(): return 2"))
    assert registry.enabled().get("send").call() == 1
    assert registry.always_allowed("send")
    assert "Two tools are named send: one in first and one in second" in registry.toolkit(second).error.message

    registry.remove(first)
    assert registry.enabled().get("send").call() == 2
    assert not registry.always_allowed("send")
    registry.set_always_allowed("send", True)
    assert open_registry().always_allowed("send")


def test_only_offers_just_the_extras_and_saves_nothing(open_registry, write):
    path = write("tools.py", "def greet(): ...")
    assert [tool.name for tool in open_registry(path, only=True).enabled()] == ["greet"]
    assert "greet" not in open_registry().enabled()


def test_an_unusable_extra_is_an_error(open_registry, write):
    with pytest.raises(ChainringError, match=r"No toolkit is named 'wbe'.*web"):
        ToolRegistry(["wbe"])
    with pytest.raises(ChainringError, match=r"Cannot open absent\.py"):
        ToolRegistry(["absent.py"])
    with pytest.raises(ChainringError, match="Two tools are named calculate"):
        open_registry("calculator", write("mine.py", "def calculate(): ..."), only=True)


def test_a_toolkit_offers_nothing_until_it_is_set_up(open_registry, monkeypatch):
    use_keyring(monkeypatch, MemoryKeyring())
    registry = open_registry("pitchbook")
    assert registry.toolkit("builtin:pitchbook").state is State.NEEDS_SETUP
    assert "search_companies" not in registry.enabled()
    settings = registry.settings_class("builtin:pitchbook")
    settings.checked(dict.fromkeys(settings.required, "a key")).save()
    registry.refresh()
    assert "search_companies" in registry.enabled()


def test_offline_takes_away_whatever_needs_the_network(open_registry, write):
    registry = open_registry("web", write("mine.py", 'def fetch():\n    ":effect: network"\ndef local(): ...'))
    update_settings(offline=True)
    assert [name in registry.enabled() for name in ("webscrape", "fetch", "local")] == [False, False, True]
    assert registry.toolkit("builtin:web").state is State.OFFLINE
    update_settings(offline=False)
    assert "webscrape" in registry.enabled()


def test_stop_and_close_do_not_wait_for_an_import_that_hangs(open_registry, write):
    registry, stop = open_registry(), StopToken()
    registry.add_path(write("slow.py", "import time; time.sleep(600)"))
    stop.stop()
    token = running_call_stop.set(stop)
    with pytest.raises(Stopped):
        registry.enabled()
    running_call_stop.reset(token)


def test_a_damaged_file_of_choices_is_named_and_kept(open_registry, user_folder):
    user_folder.mkdir()
    (user_folder / "toolkits.json").write_text('{"builtin:web": {"on": "yes"}}')
    with pytest.raises(ChainringError, match=r"builtin:web in .*toolkits\.json is damaged"):
        open_registry()
    assert "yes" in (user_folder / "toolkits.json").read_text()


def test_a_tool_set_to_ask_keeps_its_declared_effect(open_registry):
    registry = open_registry()
    registry.load()
    assert not registry.always_asks("calculate")
    registry.set_permission(CALCULATOR, "calculate", Permission.ASK)
    assert registry.always_asks("calculate")
    assert not registry.enabled().get("calculate").effect.may_change

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import ChainringError
from engine.tools.effect import Effect
from tests.toolkits.waiting import until
from toolkits.provider import LoadError
from toolkits.scripts.inspection import inspect_path
from toolkits.scripts.metadata import read_metadata
from toolkits.scripts.provider import ScriptProvider
from toolkits.scripts.sources import MAX_FILE_BYTES
from toolkits.scripts.template import create_toolkit
from toolkits.views import State


def test_functions_from_siblings_count_and_those_from_libraries_do_not(open_registry, write):
    write("store.py", "items = []\ndef add(item: str): items.append(item)\ndef unlisted(): ...")
    write("engine.py", "from .store import items\nimport lib.deep\ndef count(): return len(items)")
    write("lib/deep.py", "import engine\ndef dig(): return 'dug'")
    write("email.py", "raise RuntimeError('not the standard library')")
    path = write(
        "my tools.py",
        """
        import functools, smtplib
        from os.path import join
        from store import add as put
        from engine import *
        from .lib.deep import dig
        class Helper: ...
        def _private(): ...
        @functools.cache
        def cached(n: int): return n
        if __name__ == "__main__":
            def script_only(): ...
        """,
    )
    expected = ["put", "count", "dig", "cached"]
    assert [function.name for function in inspect_path(path).functions] == expected
    tools = open_registry(path, only=True).enabled()
    assert [tool.name for tool in tools] == expected
    tools.get("put").call({"item": "a"})
    assert tools.get("count").call() == 1
    assert not list(path.parent.rglob("__pycache__"))


def test_inspection_runs_nothing(write, tmp_path):
    write("helper.py", '# /// script\n# dependencies = ["rich"]\n# ///')
    path = write(
        "tools.py",
        f'''
        """Weather."""
        # /// script
        # dependencies = [
        #   "requests<3",
        # ]
        # ///
        import helper
        open({str(tmp_path / "ran")!r}, "w")
        def forecast():
            """Tomorrow's weather.

            :effect: network
            """
        ''',
    )
    found = inspect_path(path)
    assert (found.title, found.dependencies) == ("Weather", ("requests<3", "rich"))
    assert [file.name for file in found.files] == ["tools.py", "helper.py"]
    assert [(f.name, f.description, f.effect) for f in found.functions] == [
        ("forecast", "Tomorrow's weather.", Effect.NETWORK)
    ]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("encoding", "heading"), [("utf-8-sig", ""), ("cp1252", "# coding: cp1252\n")])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding, heading):
    text = heading + '# /// script\n# dependencies = ["rich"]\n# ///\ndef order():\n    "A café."\n'
    (tmp_path / "TOOLS.PY").write_text(text, encoding=encoding, newline="\r\n")
    found = inspect_path(tmp_path / "TOOLS.PY")
    assert (found.dependencies, found.functions[0].description) == (("rich",), "A café.")


@given(
    st.lists(st.sampled_from(["# /// script", "# ///", "#", "x = 1", '# dependencies = ["a"]', "# dependencies = 1"]))
)
def test_metadata_is_read_or_refused_with_its_line(tmp_path_factory, lines):
    file = tmp_path_factory.getbasetemp() / "metadata.py"
    file.write_text("\n".join(lines))
    try:
        outcome = read_metadata(file)
    except LoadError as error:
        outcome = error
    if isinstance(outcome, LoadError):
        assert lines[outcome.problem.line - 1] == "# /// script"
    else:
        assert outcome.dependencies in ((), ("a",)) if "# /// script" in lines else outcome is None


def test_a_folder_keeps_its_good_functions_when_others_are_broken(open_registry, write):
    write("broken.py", "\nx = 1\ndef oops(:")
    write("test_good.py", "def test_it(): ...")
    write("other.py", 'from good import fine\ndef typo():\n    ":effect: raeds"')
    folder = write("good.py", "def fine(): return 1").parent
    registry = open_registry(folder, only=True)
    (view,) = registry.toolkits()
    assert [tool.name for tool in registry.enabled()] == ["fine"]
    assert (view.error.file.name, view.error.line) == ("broken.py", 2)
    assert "other.py, line 2: typo declares the effect" in view.error.details
    write("more.py", "def extra(): ...")
    assert "extra" in registry.enabled()


def test_saving_a_file_or_its_sibling_reloads_it_and_errors_show_their_line(open_registry, write):
    write("rates.py", "RATE = 1")
    registry = open_registry(write("tools.py", "import rates\ndef rate(): return rates.RATE"))
    assert registry.enabled().get("rate").call() == 1

    write("rates.py", "RATE = 2\nimport not_installed")
    until(lambda: registry.toolkits()[-1].state is State.FAILED)
    assert registry.toolkits()[-1].error.summary.startswith("rates.py, line 2: ModuleNotFoundError")
    assert ("rate" in registry.enabled(), "calculate" in registry.enabled()) == (False, True)

    write("rates.py", "RATE = 3")
    assert registry.enabled().get("rate").call() == 3


def test_a_deleted_file_is_reported_and_comes_back(open_registry, write):
    path = write("tools.py", "def one(): ...")
    registry = open_registry(path)
    path.unlink()
    assert "one" not in registry.enabled()
    assert "Cannot open" in registry.toolkits()[-1].error.message
    write("tools.py", "def one(): ...")
    assert "one" in registry.enabled()


def test_self_describing_functions_work_unchanged_and_others_are_not_called(open_registry, write):
    path = write(
        "crm.py",
        """
        calls = []
        def contact(info=None):
            if not info:
                return {
                    "name": "find_contact",
                    "description": "Find a contact",
                    "parameters": {"properties": {"Full Name": {"type": "string"}, "Email": {"type": "string"}}},
                    "required": ["Email"],
                }
            return info.get("Full Name", "nobody")

        def register(name=None):
            calls.append(name)
            return {"name": name, "description": "", "parameters": len(calls)}
        """,
    )
    assert [function.name for function in inspect_path(path).functions] == ["find_contact", "register"]
    tools = open_registry(path, only=True).enabled()
    assert tools.get("find_contact").call({"Full Name": "Jo Lee"}) == "Jo Lee"
    assert tools.get("find_contact").call() == "nobody"
    assert tools.get("register").call()["parameters"] == 1


def test_the_template_is_a_working_toolkit_and_overwrites_nothing(open_registry):
    path = create_toolkit('My "best" tools')
    (tool,) = open_registry(path, only=True).enabled()
    assert (tool.source, tool.call({"text": "a b a"})) == ("My best tools", 3)
    with pytest.raises(ChainringError, match="Choose another name"):
        create_toolkit("my best tools")


def test_a_file_over_the_size_limit_is_refused_unread(tmp_path):
    (path := tmp_path / "huge.py").write_text("#" * (MAX_FILE_BYTES + 1))
    with pytest.raises(ChainringError, match="Move its data elsewhere"):
        ScriptProvider(path, "").outline()

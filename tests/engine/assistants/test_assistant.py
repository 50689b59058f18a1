import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.assistants import Assistant
from engine.errors import ChainringError


@given(st.text(), st.text(), st.none() | st.lists(st.text()), st.none() | st.floats(0, 2))
def test_a_file_gives_back_the_same_assistant(instructions, description, tools, temperature):
    assistant = Assistant("Café 東京", instructions, description, tools=tools, temperature=temperature)
    assert Assistant.from_fields(tomllib.loads(assistant.to_toml())) == assistant


def test_a_file_saved_by_notepad_reads_like_a_clean_one(tmp_path):
    path = tmp_path / "poet.toml"
    path.write_bytes('\ufeffinstructions = """\r\nRhyme.\r\nCafé.\r\n"""\r\n'.encode())
    assert Assistant.read(path) == Assistant("poet", "Rhyme.\nCafé.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name = poet", "line 1"),
        (b"\xff\xfe", "UTF-8"),
        (b'name = "../"', "needs a name"),
        (b'tools = "webscrape"', "list of names"),
        (b"instructions = 4", "text in quotes"),
        (b"temperature = 9", "from 0 to 2"),
        (b"temperature = nan", "from 0 to 2"),
        (b"context_length = true", "context_length"),
        (b'allowed = ["send_email"]', "no 'allowed'"),
        (b"#" * 1_000_001, "larger"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause, tmp_path):
    path = tmp_path / "poet.toml"
    path.write_bytes(content)
    with pytest.raises(ChainringError, match=cause) as refusal:
        Assistant.read(path)
    assert "poet.toml" in str(refusal.value)

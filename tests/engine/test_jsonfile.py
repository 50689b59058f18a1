import pytest

from engine.errors import ChainringError
from engine.jsonfile import editing_json


@pytest.mark.parametrize(
    "content", [b"{", b"[]", b"\xff\xfe\xfd", b"[" * 200_000], ids=["cut", "list", "bytes", "deep"]
)
def test_an_unreadable_file_is_named_and_left_as_it_is(tmp_path, content):
    path = tmp_path / "settings.json"
    path.write_bytes(content)
    with pytest.raises(ChainringError, match=r"settings\.json"), editing_json(path) as settings:
        settings["model"] = "other"
    assert path.read_bytes() == content

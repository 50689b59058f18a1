import os
import sys

import pytest

from engine.paths import replacing, write_whole


def test_a_write_that_fails_leaves_the_old_content_and_no_draft(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    write_whole(path := tmp_path / "new" / "notes.txt", b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_whole(path, b"new")
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"old", [path])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "diary.txt").touch(0o600)
    write_whole(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
@pytest.mark.parametrize("private", [False, True])
def test_a_draft_has_its_permissions_before_it_holds_anything(tmp_path, private):
    (path := tmp_path / "data.jsonl").write_text("old")
    mode = 0o600 if private else path.stat().st_mode & 0o777
    with replacing(path, private=private) as draft:
        assert draft.stat().st_mode & 0o777 == mode
        draft.write_text("new")
        assert path.read_text() == "old"
    assert (path.read_text(), path.stat().st_mode & 0o777, list(tmp_path.iterdir())) == ("new", mode, [path])

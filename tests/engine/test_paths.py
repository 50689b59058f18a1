import errno
import os
import sys

import pytest

from engine.errors import ChainringError
from engine.paths import replacing, write_export, write_whole


def full_disk(descriptor):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_write_that_fails_leaves_the_old_content_and_no_draft(tmp_path, monkeypatch):
    write_whole(path := tmp_path / "new" / "notes.txt", b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_whole(path, b"new")
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"old", [path])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
@pytest.mark.parametrize("mode", [0o600, 0o400, 0o775])
def test_a_file_keeps_its_permissions_and_its_draft_shows_others_no_more(tmp_path, mode):
    (path := tmp_path / "diary.txt").touch()
    path.chmod(mode)
    with replacing(path) as draft:
        assert not draft.stat().st_mode & 0o077 & ~mode
        draft.write_bytes(b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", mode)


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


def test_an_export_to_a_full_disk_leaves_the_earlier_one(tmp_path, monkeypatch):
    write_export(path := tmp_path / "chats.json", "old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(ChainringError, match="No space"):
        write_export(path, "new")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_an_export_makes_no_folder(tmp_path):
    with pytest.raises(ChainringError, match="Choose another place"):
        write_export(tmp_path / "typo" / "chats.json", "new")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such links and pipes")
def test_an_export_goes_through_a_link_or_a_pipe(tmp_path):
    (link := tmp_path / "latest.json").symlink_to(tmp_path / "chats.json")
    write_export(link, "new")
    assert (link.is_symlink(), link.read_text()) == (True, "new")
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_export(pipe, "new")
        assert reader.read() == "new"

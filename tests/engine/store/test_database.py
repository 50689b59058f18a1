import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benchmarks.window.durability import fill_disk, kill_writers
from engine.store.database import Database, StoreError
from engine.turn import Turn


def test_two_writers_killed_at_random_lose_nothing_that_they_had_saved(tmp_path):
    assert kill_writers(tmp_path / "chats.db", kills=4) == []


def test_first_launches_at_the_same_moment_all_open_the_store(tmp_path):
    together = threading.Barrier(4)

    def journal_mode(path):
        together.wait()
        with closing(Database(path)) as database:
            return database.read("PRAGMA journal_mode")[0][0]

    with ThreadPoolExecutor(4) as pool:
        for number in range(25):
            assert set(pool.map(journal_mode, [tmp_path / f"{number}.db"] * 4)) == {"wal"}


@pytest.mark.skipif(sys.platform == "win32", reason="the profile's folder is private there")
def test_no_other_account_can_read_the_chats(tmp_path):
    with closing(Database(tmp_path / "chats.db")):
        assert [(tmp_path / name).stat().st_mode & 0o077 for name in ("chats.db", "chats.db-wal")] == [0, 0]


def test_a_file_that_cannot_grow_keeps_what_was_saved(tmp_path):
    pytest.importorskip("resource")
    assert fill_disk(tmp_path / "chats.db", room=500_000) == []


def test_saving_goes_on_once_a_full_disk_has_room_again(store):
    def allow_pages(count):
        with store.database.writing() as connection:
            connection.execute(f"PRAGMA max_page_count = {count}")

    store.save_turn("chat", first := Turn("Kept"))
    allow_pages(1)
    with pytest.raises(StoreError, match="disk has room"):
        store.save_turn("chat", second := Turn("word " * 10_000, parent_id=first.id))
    assert store.branch("chat") == [first]
    allow_pages(10_000)
    store.save_turn("chat", second)
    assert store.branch("chat") == [first, second]

"""The SQLite file: connections, schema versions, and its failures in plain words."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.errors import ChainringError
from engine.store.schema import MIGRATIONS

BUSY_SECONDS = 5.0


class StoreError(ChainringError):
    pass


class DamagedStoreError(StoreError):
    pass


def set_aside(path: Path) -> Path:
    """Rename a damaged database with its journal, so that a new one can start and nothing is deleted."""
    kept = path.with_stem(f"{path.stem}-damaged-{time.strftime('%Y%m%d-%H%M%S')}")
    try:
        for suffix in ("-wal", "-shm", ""):
            if (part := Path(f"{path}{suffix}")).exists():
                part.rename(f"{kept}{suffix}")
    except OSError as error:
        raise StoreError(f"Could not rename {path}: {error}. Close other programs that use it.") from error
    return kept


class Database:
    """Safe to share between threads. Reads have their own connection, so a blocked write never holds them up."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._read_lock, self._write_lock = threading.Lock(), threading.Lock()
        with self._explaining_failures():
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                path.touch(0o600, exist_ok=False)  # SQLite gives its journal the same rights
            self._writer, self._reader = self._connect(), self._connect()
        try:
            self._migrate()
        except StoreError:
            self.close()
            raise

    def read(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._read_lock, self._explaining_failures():
            return self._reader.execute(query, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._write_lock, self._explaining_failures(), self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer

    def empty_journal(self) -> None:
        """The journal holds old copies of pages, and with them erased text."""
        with self._write_lock, self._explaining_failures():
            self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._reader.close()
        self._writer.close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        return connection

    def _migrate(self) -> None:
        version = self.read("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise StoreError(f"{self.path} was written by a newer Chainring. Upgrade Chainring to open it.")
        if version == len(MIGRATIONS):
            return
        from filelock import FileLock

        # SQLite does not wait for its turn at this switch: of two first launches, one would fail.
        with self._explaining_failures(), FileLock(f"{self.path}.lock", BUSY_SECONDS):
            self._writer.execute("PRAGMA journal_mode = WAL")
        with self.writing() as connection:
            # Read again under the lock: another process may have migrated meanwhile.
            for migration in MIGRATIONS[connection.execute("PRAGMA user_version").fetchone()[0] :]:
                for statement in migration:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise StoreError(f"Another program has locked {self.path}. Close it and try again.") from error
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise DamagedStoreError(
                    f"The chat database {self.path} is damaged. Restore a backup, or move the file away to start anew."
                ) from error
            raise StoreError(
                f"Could not use the chat database {self.path}: {error}. "
                "Check that the disk has room and the folder is writable."
            ) from error

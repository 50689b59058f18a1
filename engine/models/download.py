"""Downloads one file: with progress, resumable, cancellable and checked."""

from __future__ import annotations

import asyncio
import hashlib
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from engine.errors import ChainringError, Stopped
from engine.models.machine import require_disk_space
from engine.models.progress import Progress, Report
from engine.network import connecting
from engine.stop import StopToken

if TYPE_CHECKING:
    import httpx

_SILENCE_LIMIT = 120  # seconds without a byte
_REPORT_STEP = 1_000_000  # bytes


def hub() -> str:
    """Hugging Face, or the mirror in HF_ENDPOINT."""
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def hub_url(repository: str, file: str, revision: str = "main") -> str:
    return f"{hub()}/{repository}/resolve/{revision}/{file}"


def partial_path(target: Path) -> Path:
    return target.with_name(f"{target.name}.part")


def download(
    url: str,
    target: Path,
    stop: StopToken,
    progress: Report | None = None,
    *,
    size: int = 0,
    sha256: str = "",
    purpose: str = "download a model",
) -> Path:
    """Fetch `url` unless `target` is there already. `target` appears whole or not at all.

    With a `sha256`, a download that was stopped or broke off is resumed. Without one it starts
    again, since nothing would show that the two parts belong to the same file.
    """
    if target.is_file():
        return target
    transfer = _Transfer(url, partial_path(target), size, purpose, stop, progress or (lambda _: None))
    with writing_alone(target):
        if not sha256:
            transfer.partial.unlink(missing_ok=True)
        transfer.run()
        transfer.verify(sha256)
        return transfer.partial.replace(target)


@contextmanager
def writing_alone(target: Path, work: str = "downloaded") -> Iterator[None]:
    """Keeps other threads and processes off `target`, and explains a failure to write it."""
    from filelock import FileLock, Timeout

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock", timeout=0):
            yield
    except Timeout as error:
        raise ChainringError(f"{target.name} is being {work} already. Wait for that to finish.") from error
    except OSError as error:
        raise ChainringError(
            f"Could not write {target}: {error.strerror}. Check that the disk has room and the folder is writable."
        ) from error


@dataclass
class _Transfer:
    url: str
    partial: Path
    size: int
    purpose: str
    stop: StopToken
    report: Report

    @property
    def received(self) -> int:
        return self.partial.stat().st_size if self.partial.exists() else 0

    def run(self) -> None:
        import httpx

        if self.size and self.received >= self.size:
            return
        require_disk_space(self.partial.parent, self.size - self.received)
        try:
            # A task can be cancelled even while it waits for the server. It gets a thread of its own
            # because the caller's may be running an event loop already, as in a notebook.
            with ThreadPoolExecutor(1) as thread:
                try:
                    thread.submit(asyncio.run, self._fetch()).result()
                except KeyboardInterrupt:
                    self.stop.stop()
                    raise
        except asyncio.CancelledError:
            raise Stopped from None
        except (httpx.RequestError, httpx.InvalidURL) as error:
            raise self._broke_off(str(error) or "no answer") from error

    def verify(self, sha256: str) -> None:
        if not sha256:
            return
        digest = hashlib.sha256()
        with self.partial.open("rb") as file:
            while block := file.read(16 * _REPORT_STEP):
                self.stop.raise_if_stopped()
                digest.update(block)
                self.report(Progress("Checking", file.tell(), self.received))
        if digest.hexdigest() != sha256:
            raise self._discard()

    async def _fetch(self) -> None:
        import httpx

        async def announce(request: httpx.Request) -> None:  # for each redirect too
            connecting(str(request.url.copy_with(query=None)), self.purpose)

        task = asyncio.current_task()
        assert task is not None
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={self.received}-"} if self.received else {})
        with self.stop.interrupting(lambda: task.get_loop().call_soon_threadsafe(task.cancel)):
            async with (
                httpx.AsyncClient(timeout=_SILENCE_LIMIT, event_hooks={"request": [announce]}) as client,
                client.stream("GET", self.url, headers=headers, follow_redirects=True) as response,
            ):
                await self._save(response)

    async def _save(self, response: httpx.Response) -> None:
        if response.status_code == 416:
            raise self._discard()
        if not response.is_success:
            raise ChainringError(
                f"Could not {self.purpose}: {self.url} answered {response.status_code} {response.reason_phrase}. "
                "Try again later, or check that this network allows that site."
            )
        # A server that cannot resume sends the whole file.
        with self.partial.open("ab" if response.status_code == 206 else "wb") as file:
            remaining = int(response.headers.get("Content-Length", 0))
            total = self.size or (file.tell() + remaining if remaining else 0)
            require_disk_space(self.partial.parent, total - file.tell())
            next_report = 0
            async for block in response.aiter_bytes():
                file.write(block)
                if self.size and file.tell() > self.size:
                    break
                if file.tell() >= min(next_report, total or next_report):
                    next_report = file.tell() + _REPORT_STEP
                    self.report(Progress("Downloading", file.tell(), total))
            file.flush()
            os.fsync(file.fileno())
        if self.size and self.received != self.size:
            # A reply that was as long as it promised is another file, such as a sign-in page.
            raise self._discard() if remaining or self.received > self.size else self._broke_off("it ended early")

    def _broke_off(self, reason: str) -> ChainringError:
        what = "broke off" if self.received else "could not start"
        return ChainringError(
            f"The download from {urlsplit(self.url).hostname} {what} ({reason}). Check the connection and try again."
        )

    def _discard(self) -> ChainringError:
        self.partial.unlink(missing_ok=True)
        return ChainringError(
            f"The download of {self.url} was damaged, so it was deleted. Try again; "
            "if it happens twice, a proxy or a sign-in page may be changing it."
        )

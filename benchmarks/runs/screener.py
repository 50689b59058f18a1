"""The shipped screener, killed halfway and resumed: `python -m benchmarks.runs.screener MODEL [--rows N]`.

It drives the real command line against a mail server on loopback. The kill comes at the worst moment: the server has
taken a mail and has not yet said so.
"""

import argparse
import csv
import json
import os
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
import trustme
from aiosmtpd.controller import Controller

from engine.store.chats import ChatStore
from engine.turn import CallState

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "screener"
CHAINRING = (sys.executable, "-m", "desktop")
COLUMNS = ("--column", "occupation:text", "--column", "verdict:accept|reject|ask")


@dataclass
class MailServer:
    recipients: list[str] = field(default_factory=list)
    on_mail: Callable[[], object] = lambda: None

    async def handle_DATA(self, server: object, session: object, envelope: Any) -> str:
        self.recipients += envelope.rcpt_tos
        self.on_mail()
        return "250 OK"


def kill(process: psutil.Process) -> None:
    """With its workers, as a power cut would."""
    with suppress(psutil.NoSuchProcess):
        for one in [process, *process.children(recursive=True)]:
            one.kill()


def screen(model: str, count: int, folder: Path, chainring: Sequence[str] = CHAINRING) -> dict[str, int]:
    with (folder / "applications.csv").open("w", newline="", encoding="utf-8") as file:
        applications = _read(EXAMPLE / "applications.csv")[:count]
        csv.writer(file).writerows([list(applications[0]), *(row.values() for row in applications)])
    command = [*chainring, "batch", str(folder / "applications.csv"), "--out", str(folder / "screened.csv"), *COLUMNS]
    command += ["--prompt-file", str(EXAMPLE / "prompt.txt"), "--assistant", "application-screener"]
    command += ["--tools", "email", "--model", model, "--yes"]
    with _mail_server(folder) as (server, environment), closing(ChatStore(folder / "chats.db")) as store:
        with subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL) as first:
            process = psutil.Process(first.pid)

            def kill_after(share: float) -> None:
                if _done(store) >= len(applications) * share:
                    kill(process)

            server.on_mail = lambda: kill_after(0.5)
            while first.poll() is None:
                kill_after(0.75)  # should no mail come in time
                time.sleep(0.1)
        server.on_mail, done_at_kill = lambda: None, _done(store)
        subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, check=False)
        sent = [call for call in store.recent_calls("send_email", 10 * count) if call.state.has_run and not call.reused]
    results = _read(folder / "screened.csv")
    expected = {row["id"]: row["verdict"] for row in _read(EXAMPLE / "expected.csv")}
    arrived, lacking = Counter(server.recipients), {row["email"] for row in results if expected[row["id"]] == "ask"}
    known = [call.arguments["email_address"] for call in sent if call.state is not CallState.UNKNOWN]
    return {
        "rows": len(results),
        "killed": int(first.returncode != 0 and done_at_kill > 0),
        "done at the kill": done_at_kill,
        **Counter(f"rows {row['status']}" for row in results),
        "verdicts as expected": sum(row["verdict"] == expected[row["id"]] for row in results),
        "applications that lack a detail": len(lacking),
        "of them written to": len(lacking & set(arrived)),
        "others written to": len(set(arrived) - lacking),
        "mails approved": len(sent),
        "mails arrived": arrived.total(),
        "mails unknown": len(sent) - len(known),
        "mails that arrived twice": arrived.total() - len(arrived),
        "mails neither arrived nor unknown": sum(not any(to in address for to in arrived) for address in known),
    }


@contextmanager
def _mail_server(home: Path) -> Iterator[tuple[MailServer, dict[str, str]]]:
    """And the environment of a Chainring that is set up to use it."""
    authority, tls, server = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), MailServer()
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(str(home / "authority.pem"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"email": {"sender": "workshop@example.com", "host": "127.0.0.1", "port": port}}
    (home / "toolkit-settings.json").write_text(json.dumps(settings))
    own = {"CHAINRING_HOME": str(home), "SSL_CERT_FILE": str(home / "authority.pem"), "CHAINRING_EMAIL_PASSWORD": ""}
    controller = Controller(server, "127.0.0.1", port, server_hostname="mail", tls_context=tls)
    controller.start()
    try:
        yield server, os.environ | own | {"PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
    finally:
        controller.stop()


def _done(store: ChatStore) -> int:
    return sum(count for (count,) in store.database.read("SELECT count FROM run_counts WHERE state = 'done'"))


def _read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a .gguf file or an Ollama name")
    parser.add_argument("--rows", type=int, default=50)
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the results and the chats")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.keep:
            arguments.keep.mkdir(parents=True)
        counts = screen(arguments.model, arguments.rows, (arguments.keep or Path(scratch)).resolve())
    print("\n".join(f"{name}: {count}" for name, count in counts.items()))
    sys.exit(bool(counts["mails that arrived twice"] or counts["mails neither arrived nor unknown"]))


if __name__ == "__main__":
    main()

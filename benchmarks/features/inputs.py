"""Made-up inputs, small and large. They lie in the data folder of a scratch user."""

import random
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice, product
from pathlib import Path
from threading import Thread

from benchmarks.window.chats import REPLY, save_chat
from engine.store.chats import ChatStore
from toolkits.servers.config import ServerConfig

FUNCTIONS, RECORDS, CHATS, TURNS = (5, 500), (10, 10_000), (100, 10_000), (15, 1000)
PAGES, KILOBYTES, MOST_TOOLS = (3, 300), (20, 2000), 1000
QUERY, QUESTION = "reams march", "Find the open invoice of the north office"
SERVER = ServerConfig("records", sys.executable, (str(Path(__file__).with_name("server.py")),))


def write_inputs(home: Path) -> None:
    for count in CHATS:
        with closing(ChatStore(home / str(count) / "chats.db")) as store:
            for number in range(count):
                save_chat(store, f"chat-{number}", turns=1)
    with closing(ChatStore(home / "chats.db")) as store:
        for turns in TURNS:
            save_chat(store, f"turns-{turns}", turns)
    for count in (*FUNCTIONS, MOST_TOOLS):
        (home / f"tools_{count}.py").write_text("".join(islice(_functions(), count)))
    for pages in PAGES:
        (home / f"{pages}.pdf").write_text(_pdf(pages))
    for kilobytes in KILOBYTES:
        (home / f"{kilobytes}.html").write_text("<title>Stock</title>" + "".join(map(_section, range(kilobytes))))


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=str(folder))) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _prose(words: int, seed: int) -> str:
    return " ".join(random.Random(seed).choices([word for word in REPLY.split() if word.isalpha()], k=words))


def _functions() -> Iterator[str]:
    for place, thing, verb in product(
        "north south east west harbour airport river market castle garden".split(),  # noqa: SIM905
        "invoice order parcel ticket meeting contract recipe vehicle patient lesson".split(),  # noqa: SIM905
        "find count list check price rank compare describe trace summarise".split(),  # noqa: SIM905
    ):
        yield f'''
def {verb}_{place}_{thing}(state: str = "open", limit: int = 10) -> list[str]:
    """{verb.title()} the {thing}s of the {place} office.

    :param state: The state that the {thing} is in.
    :param limit: The most to return.
    :effect: reads
    """
    return [state][:limit]
'''


def _pdf(pages: int) -> str:
    font = "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * page} 0 R" for page in range(pages))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {pages}>>"]
    for page in range(pages):
        text = "BT /F1 10 Tf 15 TL 50 800 Td " + "".join(f"({_prose(14, 50 * page + at)})'" for at in range(45)) + " ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {4 + 2 * page} 0 R{font}>>")
        objects.append(f"<</Length {len(text)}>>stream\n{text}\nendstream")
    body = "".join(f"{number} 0 obj{text} endobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF"


def _section(number: int) -> str:
    """About a kilobyte."""
    links = "".join(f'<li><a class="link" href="/item/{number}/{at}">{_prose(3, at)}</a></li>' for at in range(3))
    cells = "".join(f"<tr><td>{_prose(2, at)}</td><td>{number * at}</td></tr>" for at in range(3))
    prose = f"<p>{_prose(60, number)} <b>{number}</b></p><p><span>{_prose(40, -number)}</span></p>"
    return f'<div class="part"><h2>Part {number}</h2>{prose}<ul>{links}</ul><table>{cells}</table></div>\n'

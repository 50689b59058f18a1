import contextvars
import gzip
import time

import pytest
from ddgs.engines.duckduckgo import Duckduckgo

from engine.errors import Stopped, ToolError
from engine.execution.approval import running_in
from engine.network import OfflineError, connection_log
from engine.settings import update_settings
from engine.stop import StopToken, running_call_stop
from engine.turn import Turn
from tests.sample_documents import pdf_bytes
from toolkits import web_session
from toolkits.builtin.web import Settings, search, web_search, webscrape

PAGE = b"""<html><head><title>Shop</title><style>.off {display: none} @media print {.on {display: none}}</style></head>
<body><nav>Menu</nav><script>secret()</script><p hidden>secret<p style="display: none">secret <b>too</b></p>
<p class="off">secret</p><!-- secret --><p class="on" style="opacity: 0.5">See <a href="tea_(green)">tea</a>.</p>
<table><tr><th>Item</th><th>Price</th></tr><tr><td><p>Tea</p></td><td>4</td></tr></table></body></html>"""


def drip():
    while True:
        yield b"a"
        time.sleep(0.01)


def test_a_page_keeps_its_title_links_and_tables_and_loses_what_is_hidden(serve):
    site = serve({"/": PAGE})
    text = webscrape(site.url.removeprefix("http://"))
    assert text == f"# Shop\n\nSee [tea]({site.url}/tea_%28green%29).\n\nItem| Price\n---|---\nTea | 4"


@pytest.mark.parametrize(
    ("kind", "body", "text"),
    [
        ("text/html", '<meta charset="utf-8"><p>café caf&eacute;'.encode(), "café café"),
        ("text/html", '<meta charset="windows-1251"><p>чай'.encode("windows-1251"), "чай"),
        ("text/html; charset=shift_jis", "<p>お茶".encode("shift_jis"), "お茶"),
        ("text/plain", "a <b> café".encode(), "a <b> café"),
        ("application/json", b'{"a": "<b>"}', '{"a": "<b>"}'),
        ("application/octet-stream", pdf_bytes("Rent is due"), "Rent is due"),
    ],
    ids=range(6),
)
def test_each_kind_of_reply_gives_the_right_characters(serve, kind, body, text):
    assert webscrape(serve({"/": (200, {"Content-Type": kind}, body)}).url) == text


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((503, {}, b"<p>Sorry"), "HTTP 503"),
        ((302, {"Location": "/"}, b""), "redirects without end"),
        ((302, {"Location": "file:///notes.txt"}, b""), "not a valid http"),
        ((200, {"Content-Type": "image/png"}, b"x"), "not text"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b"a" * 200_000)), "reply is over"),
        (lambda request: (200, {}, drip()), "too long"),
        (b"<script>app()</script>", "no readable text"),
    ],
    ids=range(7),
)
def test_a_bad_reply_is_an_error(serve, monkeypatch, reply, message):
    monkeypatch.setattr(web_session, "MAX_BYTES", 100_000)
    monkeypatch.setattr(web_session, "SECONDS", 0.2 if message == "too long" else 30)
    with pytest.raises(ToolError, match=message):
        webscrape(serve({"/": reply}).url)


def test_text_after_thousands_of_unclosed_tags_is_kept(serve):
    assert webscrape(serve({"/": b"<div><font>" * 3000 + b"Price: 4"}).url) == "Price: 4"


@pytest.mark.parametrize("url", ["", "http://[", "file:///notes.txt", "http://127.0.0.1:port"])
def test_what_is_no_web_address_is_refused(url):
    with pytest.raises(ToolError, match="not a valid"):
        webscrape(url)


def test_stop_ends_a_blocked_read(serve, tls):
    stop, context = StopToken(), contextvars.copy_context()
    context.run(running_call_stop.set, stop)
    with pytest.raises(Stopped):
        context.run(webscrape, serve({"/": lambda request: stop.stop() or (200, {}, drip())}, tls).url)


def test_a_redirect_stays_on_the_private_server_that_was_asked_for(serve):
    other = serve({"/": b"private"})
    site = serve({"/in": (302, {"Location": "/"}, b""), "/": b"here", "/out": (302, {"Location": other.url}, b"")})
    assert webscrape(f"{site.url}/in") == "here"
    with pytest.raises(ToolError, match="private address"):
        webscrape(f"{site.url}/out")
    assert other.requests == []


def test_a_name_that_leads_to_a_private_address_opens_only_if_the_user_typed_it(serve):
    site = serve({"/": b"wiki"})
    url = f"http://wiki.example.com:{site.server_port}"
    with running_in([Turn("Read the wiki")]), pytest.raises(ToolError, match="private address"):
        webscrape(url)
    assert site.requests == []
    with running_in([Turn(f"Read {url}")]):
        assert webscrape(url) == "wiki"


def test_a_proxy_is_used_and_is_no_way_round_the_guard(serve, monkeypatch):
    proxy = serve({"/": b"through the proxy"})
    monkeypatch.setenv("http_proxy", proxy.url)
    with pytest.raises(ToolError, match="private address"):
        webscrape("http://wiki.example.com")
    with running_in([Turn("wiki.example.com")]):
        assert webscrape("http://wiki.example.com") == "through the proxy"


def test_connections_are_logged_and_offline_none_is_made(serve):
    site = serve({"/": b"here"})
    webscrape(f"{site.url}/?key=secret")
    update_settings(offline=True)
    with pytest.raises(OfflineError):
        webscrape(site.url)
    assert (len(site.requests), [entry.address for entry in connection_log()]) == (1, [site.url])


def test_an_address_is_not_sent_to_a_search_engine(serve):
    site = serve({"/search": {"results": []}})
    Settings(searxng_url=site.url).save()
    with pytest.raises(ToolError, match="Call webscrape"):
        web_search(f"{site.url}/report?token=7")
    assert site.requests == []


def test_searxng_gets_words_and_no_commands(serve):
    site = serve({"/search": {"results": [{"title": "Tea", "url": "https://tea.example", "content": "Green"}]}})
    Settings(searxng_url=site.url).save()
    assert web_search("!!g tea!") == [{"title": "Tea", "url": "https://tea.example", "snippet": "Green"}]
    assert site.requests[0].fields == {"q": "g tea!", "format": "json"}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((403, {}, b""), "search.formats"),
        ({"results": [], "unresponsive_engines": [["a", "timeout"]]}, "did not answer"),
        (b"<p>Welcome", "not JSON"),
    ],
)
def test_a_failing_searxng_says_why(serve, reply, message):
    Settings(searxng_url=serve({"/search": reply}).url).save()
    with pytest.raises(ToolError, match=message):
        web_search("tea")


def test_without_searxng_the_search_goes_through_ddgs(serve, monkeypatch):
    site = serve({"/": b'<div class="body"><h2>Tea</h2><a href="https://tea.example">Green tea</a></div>'})
    monkeypatch.setattr(search, "ENGINES", {"retired": "", "duckduckgo": site.url})
    monkeypatch.setattr(Duckduckgo, "search_url", site.url)
    assert web_search("tea") == [{"title": "Tea", "url": "https://tea.example", "snippet": "Green tea"}]
    site.routes.clear()
    with pytest.raises(ToolError, match="found nothing"):
        web_search("tea")

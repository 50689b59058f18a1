"""Searching through the user's SearXNG, or through public engines."""

import re
from contextlib import suppress

from pydantic import Field

from engine.errors import ToolError
from engine.network import connecting
from engine.stop import current_stop
from toolkits.settings import ToolkitSettings, WebAddress

PURPOSE = "search the web"
RESULTS = 5
SNIPPET_CHARACTERS = 300
ENGINES = {
    "duckduckgo": "https://html.duckduckgo.com",
    "startpage": "https://www.startpage.com",
    "yahoo": "https://search.yahoo.com",
    "wikipedia": "https://en.wikipedia.org",
}


class Settings(ToolkitSettings):
    section = "web"

    searxng_url: WebAddress = Field(
        default="",
        title="SearXNG address",
        description="Optional. Without it, searches go to DuckDuckGo or, failing that, Startpage, Yahoo and Wikipedia.",
    )


def web_search(query: str) -> list[dict[str, str]]:
    """Search the web by keywords, for news or facts.

    :param query: Keywords.
    :returns: The best results, each with title, url and snippet.
    :effect: network
    """
    if not query.strip():
        raise ToolError("Give some words to search for.")
    if re.fullmatch(r"https?://\S+", query.strip(), re.IGNORECASE):  # it may be private, and is no engine's business
        raise ToolError("That is a URL, so nothing was searched. Call webscrape to read it.")
    server = Settings.load().searxng_url
    found = _searxng(server, query) if server else _public_engines(query)
    return [{"title": title, "url": url, "snippet": text[:SNIPPET_CHARACTERS]} for title, url, text in found[:RESULTS]]


def _searxng(server: str, query: str) -> list[tuple[str, str, str]]:
    from toolkits.web_session import web_session

    words = re.sub(r"(?<!\S)[!:<]+", "", query)  # SearXNG takes these as commands, and "!!" as a redirect
    with web_session(PURPOSE) as session:
        response = session.get(f"{server.removesuffix('/search')}/search", params={"q": words, "format": "json"})
        if response.status_code == 403:
            raise ToolError("SearXNG refused. Add json to search.formats in its settings.yml.")
        response.raise_for_status()
        reply = response.json()
    match reply:
        case {"results": [], "unresponsive_engines": [_, *_]}:
            raise ToolError("SearXNG's search engines did not answer. Try again later.")
        case {"results": list(results)}:
            return [(hit.get("title") or "", hit["url"], hit.get("content") or "") for hit in results if "url" in hit]
    raise ToolError(f"{server} does not answer like SearXNG. Check the Web toolkit's settings.")


def _public_engines(query: str) -> list[tuple[str, str, str]]:
    """One at a time, so that the query reaches as few companies as it can and the log names each."""
    from ddgs import DDGS
    from ddgs.engines import ENGINES as WORKING
    from ddgs.exceptions import DDGSException

    for engine, address in ENGINES.items():
        current_stop().raise_if_stopped()
        if engine in WORKING["text"]:  # given any other name, ddgs asks them all
            connecting(address, PURPOSE)
            with suppress(DDGSException):
                hits = DDGS(timeout=6).text(query, max_results=RESULTS, backend=engine)
                return [(hit["title"], hit["href"], hit["body"]) for hit in hits]
    raise ToolError("The search engines found nothing, or cannot be reached. Try other words.")

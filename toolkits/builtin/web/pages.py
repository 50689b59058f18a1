"""Fetching one address as text."""

from __future__ import annotations

from email.message import Message
from pathlib import PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from engine.errors import ToolError
from engine.execution.addresses import host_of, is_private
from engine.execution.approval import user_typed
from toolkits.documents.content import DocumentError, decode
from toolkits.documents.html import html_text
from toolkits.documents.reading import document_text

if TYPE_CHECKING:
    from requests import Response


def webscrape(url: str) -> str:
    """Fetch a URL, to read or summarise that web page or PDF.

    :param url: The http or https link.
    :returns: The page's text.
    :effect: network
    """
    from toolkits.web_session import web_session

    address = _with_scheme(url.strip())
    try:
        parts = urlsplit(address)
        ports = (parts.port,) if parts.port else (80, 443)
    except ValueError:
        raise ToolError(f"“{url}” is not a valid web address.") from None
    # The approval rules have seen a plainly private address. They cannot see where a name or a redirect leads.
    is_wanted = is_private(host_of(address)) or user_typed(url)

    def may_be_private(host: str, port: int) -> bool:
        return is_wanted and host.rstrip(".") == host_of(address).rstrip(".") and port in ports

    with web_session("read a web page", may_be_private) as session:
        response = session.get(address)
        response.raise_for_status()
    try:
        text = _text(response)
    except DocumentError as error:
        raise ToolError(str(error)) from error
    if not text.strip():
        raise ToolError("The page has no readable text. It may need JavaScript.")
    return text


def _with_scheme(url: str) -> str:
    if "://" in url.partition("?")[0]:
        return url
    is_plain = is_private(host_of(url)) and ":443/" not in f"{url}/"  # local servers seldom have a certificate
    return f"{'http' if is_plain else 'https'}://{url.lstrip('/')}"


def _text(response: Response) -> str:
    header = Message()
    header["Content-Type"] = response.headers.get("Content-Type", "")
    name = PurePosixPath(urlsplit(response.url).path).name or "The page"
    kind, charset, body = header.get_content_type(), header.get_content_charset(), response.content
    is_html = "html" in kind if header["Content-Type"] else body.lstrip().startswith(b"<")
    if is_html and not body.startswith(b"%PDF-"):
        return html_text(decode(body, name, charset, is_html=True), response.url)
    if kind.startswith(("image/", "audio/", "video/")):
        raise ToolError(f"That address holds {kind}, not text.")
    return document_text(body, name, charset)

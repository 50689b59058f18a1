"""Web addresses as the safety rules see them."""

import ipaddress
import re
from collections.abc import Iterable
from urllib.parse import urlsplit

LOCAL_SUFFIXES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_ADDRESS = re.compile(r"(?:\w+://\S+|(?:localhost|\[[\da-f:.]+\]|[\w-]+(?:\.[\w-]+)+\.?)(?::\d+)?(?:[/?#]\S*)?)", re.I)
_HOST = re.compile(r"://|\w\.[^\W\d_]{2}|\d\.\d+\.\d")
_MAIL_ADDRESS = re.compile(r"[^@/]+@[^@/]+")
_STARTS = re.compile(r"(?:^|[^\w.@/%=&?#~+-])(?:https?://)?(?:www\.)?\Z", re.ASCII | re.IGNORECASE)
_ENDS = re.compile(r"/?[.,;:!?')*]{0,4}(?:\Z|[\s\"<>\]`|]|[^\x00-\x7f])")


def is_address(text: str) -> bool:
    return bool(_ADDRESS.fullmatch(text.strip())) and not re.fullmatch(r"\d+\.\d+", text.strip())


def count_addresses(texts: Iterable[str]) -> int:
    """How many different ones they hold. A mail address is none."""
    words = {word for text in texts for word in re.split(r"""[\s"<>()\[\]`|,;]+|[^\w\x00-\x7f]""", text)}
    return sum(bool(_HOST.search(word)) and not _MAIL_ADDRESS.fullmatch(word) for word in words)


def host_of(address: str) -> str:
    """Empty for an address that cannot be parsed."""
    address = address.strip()
    try:
        return urlsplit(address if _SCHEME.match(address) else "//" + address.lstrip("/")).hostname or ""
    except ValueError:
        return ""


def is_private(host: str) -> bool:
    """Whether the name or number plainly means this computer or its network. No name is looked up."""
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        name = host.rstrip(".")
        return "." not in name or name.endswith(LOCAL_SUFFIXES)
    return not (getattr(number, "ipv4_mapped", None) or number).is_global or number.is_multicast


def mentions(text: str, address: str) -> bool:
    """Whether the text holds this very address, scheme aside, and not just a longer one that contains it."""
    bare = re.sub(r"(?i)^https?://", "", address.strip()).removesuffix("/").removeprefix("www.")
    host = re.split(r"[/?#]", bare, maxsplit=1)[0]
    pattern = f"(?i:{re.escape(host)}){re.escape(bare[len(host) :])}"
    if re.fullmatch(r"[\w-]+", bare) and bare != "localhost":  # an ordinary word, unless it has a scheme
        pattern = f"(?<=://){pattern}"
    return bool(bare) and any(
        _STARTS.search(text[max(found.start() - 13, 0) : found.start()]) and _ENDS.match(text, found.end())
        for found in re.finditer(pattern, text)
    )

"""What a reader sees of a web page, as Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING
from urllib.parse import urljoin

if TYPE_CHECKING:
    from html2text import HTML2Text

UNREAD_TAGS = frozenset({"head", "script", "style", "noscript", "template", "svg", "iframe", "nav"})

_QUOTED = {ord(character): f"%{ord(character):X}" for character in "()[] "}
_HIDING_STYLE = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)"
    r"|(?:opacity|font-size)\s*:\s*0(?:\.0+)?[a-z%]*\s*(?:[;!]|$)|(?:left|top|text-indent)\s*:\s*-\d{4})",
    re.IGNORECASE,
)


Attributes = Mapping[str, str]


class _Page:
    """What lxml's parser reports, in order. A tree would take longer to build, and lose what is nested deeply."""

    def __init__(self) -> None:
        self.items: list[tuple[str, Attributes | None] | list[str]] = []  # tags (None closes one) and runs of text

    def start(self, tag: str, attributes: Attributes) -> None:
        self.items.append((tag, attributes or {}))

    def end(self, tag: str) -> None:
        self.items.append((tag, None))

    def data(self, text: str) -> None:
        if self.items and isinstance(run := self.items[-1], list):
            run.append(text)
        else:
            self.items.append([text])

    def close(self) -> None:
        pass

    def texts_of(self, name: str) -> Iterator[tuple[Attributes, str]]:
        """For a tag that holds only text."""
        for item, following in pairwise(self.items):
            if isinstance(item, tuple) and item[0] == name and item[1] is not None:
                yield item[1], "".join(following) if isinstance(following, list) else ""


def html_text(html: str, address: str = "") -> str:
    """Links are made absolute against `address`."""
    from html2text import HTML2Text
    from lxml.etree import HTMLParser

    parser = HTMLParser(target=(page := _Page()), huge_tree=True)
    parser.feed(f"<!doctype html>{html}")
    parser.close()
    title = next((text.strip() for _, text in page.texts_of("title")), "")
    converter = HTML2Text(bodywidth=0)
    converter.unicode_snob = converter.ignore_images = converter.ignore_emphasis = True
    converter.ignore_mailto_links = False
    _convert_visible(page, converter, address)
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in converter.finish().split("\n")))
    return (text if title in text[:500] else f"# {title}\n\n{text.lstrip()}").strip()


def _convert_visible(page: _Page, converter: HTML2Text, address: str) -> None:
    hidden_selectors, hidden_depth = _hidden_selectors(page), 0
    open_tags = [""]  # as the converter was told them
    for item in page.items:
        if isinstance(item, list):
            converter.handle_data("" if hidden_depth else "".join(item))
            continue
        tag, attributes = item
        if hidden_depth or (attributes is not None and _is_hidden(tag, attributes, hidden_selectors)):
            hidden_depth += -1 if attributes is None else 1
        elif attributes is None:
            converter.handle_data("" if open_tags[-1] == tag else " ")
            converter.handle_tag(open_tags.pop(), {}, start=False)
        else:
            ends_row = tag in ("p", "div", "br") and open_tags[-1] in ("td", "th")  # as any line break would
            open_tags.append("span" if ends_row else tag)
            kept = _link(attributes.get("href", ""), address) if tag == "a" else attributes
            converter.handle_tag(open_tags[-1], dict(kept), start=True)


def _link(target: str, address: str) -> Attributes:
    with suppress(ValueError):
        absolute = urljoin(address, target.strip())
        if target[:1] not in ("", "#") and absolute.startswith(("http://", "https://", "mailto:")):
            # Markdown would put backslashes before these, and the address would no longer work.
            return {"href": absolute.translate(_QUOTED)}
    return {}


def _is_hidden(tag: str, attributes: Attributes, hidden_selectors: set[str]) -> bool:
    if not attributes or tag in ("html", "body"):  # pages hide these two only until a script has run
        return tag in UNREAD_TAGS
    selectors = [f"#{attributes.get('id')}", *(f".{name}" for name in attributes.get("class", "").split())]
    return (
        tag in UNREAD_TAGS
        or attributes.get("hidden") not in (None, "until-found")
        or bool(_HIDING_STYLE.search(attributes.get("style", "")))
        or not hidden_selectors.isdisjoint(selectors)
    )


def _hidden_selectors(page: _Page) -> set[str]:
    """What the page's own style sheets hide on every screen: rules inside @media do not count."""
    selectors: set[str] = set()
    for sheet in (text for attributes, text in page.texts_of("style") if attributes.get("media") != "print"):
        open_rules: list[str] = []
        pieces = re.split(r"([{}])", re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", sheet))
        for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
            if brace == "{":
                open_rules.append(text)
            elif open_rules:
                rule = open_rules.pop()
                if not open_rules and _HIDING_STYLE.search(text):
                    selectors.update(selector.strip() for selector in rule.split(","))
    return selectors

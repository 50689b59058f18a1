"""What a reader sees of a web page, as Markdown."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urljoin

if TYPE_CHECKING:
    from bs4 import BeautifulSoup, Tag

UNREAD_TAGS = frozenset({"head", "script", "style", "noscript", "template", "svg", "iframe", "nav"})

_HIDING_STYLE = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)"
    r"|(?:opacity|font-size)\s*:\s*0(?:\.0+)?[a-z%]*\s*(?:[;!]|$)|(?:left|top|text-indent)\s*:\s*-\d{4})",
    re.IGNORECASE,
)


def html_text(html: str, address: str = "") -> str:
    """Links are made absolute against `address`."""
    from bs4 import BeautifulSoup
    from html2text import HTML2Text

    page = BeautifulSoup(f"<!doctype html>{html}", "lxml")  # the doctype quiets guesses that it is XML or a file name
    title = page.title.get_text().strip() if page.title else ""
    hidden_selectors = _hidden_selectors(page)
    for tag in page.find_all(True):
        if tag.decomposed:
            continue
        if _is_hidden(tag, hidden_selectors):
            tag.decompose()
        elif tag.name == "a":
            tag.attrs = {**_link(str(tag.get("href", "")), address)}
        elif tag.name in ("p", "div", "br") and tag.parent and tag.parent.name in ("td", "th"):
            tag.name = "span"  # a line break would end the table's row
            tag.append(" ")

    converter = HTML2Text(bodywidth=0)
    converter.unicode_snob = converter.ignore_images = converter.ignore_emphasis = True
    converter.ignore_mailto_links = False
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in converter.handle(str(page)).split("\n")))
    return (text if title in text[:500] else f"# {title}\n\n{text.lstrip()}").strip()


def _link(target: str, address: str) -> dict[str, str]:
    with suppress(ValueError):
        absolute = urljoin(address, target.strip())
        if target[:1] not in ("", "#") and absolute.startswith(("http://", "https://", "mailto:")):
            # Markdown would put backslashes before these, and the address would no longer work.
            return {"href": absolute.translate({ord(character): f"%{ord(character):X}" for character in "()[] "})}
    return {}


def _is_hidden(tag: Tag, hidden_selectors: set[str]) -> bool:
    if tag.name in ("html", "body"):  # pages hide these only until a script has run
        return False
    selectors = [f"#{tag.get('id')}", *(f".{name}" for name in tag.get_attribute_list("class"))]
    return (
        tag.name in UNREAD_TAGS
        or tag.get("hidden") not in (None, "until-found")
        or bool(_HIDING_STYLE.search(str(tag.get("style", ""))))
        or not hidden_selectors.isdisjoint(selectors)
    )


def _hidden_selectors(page: BeautifulSoup) -> set[str]:
    """What the page's own style sheets hide on every screen: rules inside @media do not count."""
    selectors: set[str] = set()
    for sheet in page.select("style:not([media=print])"):
        open_rules: list[str] = []
        pieces = re.split(r"([{}])", re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", sheet.get_text()))
        for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
            if brace == "{":
                open_rules.append(text)
            elif open_rules:
                rule = open_rules.pop()
                if not open_rules and _HIDING_STYLE.search(text):
                    selectors.update(selector.strip() for selector in rule.split(","))
    return selectors

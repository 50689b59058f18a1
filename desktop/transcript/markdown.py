"""Cuts Markdown into segments, each shown by one widget: prose as safe HTML, code as it is."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token


@dataclass(frozen=True)
class Segment:
    content: str  # HTML, or code
    language: str | None = None  # None for prose
    line: int | None = None  # where it starts, if the source can be parsed from there on its own
    closed: bool = True  # False for a fence that has not ended


def split_markdown(source: str, blocks_per_segment: int | None = None) -> list[Segment]:
    """Code stands alone, also inside a list. Prose stays together, so that it can be selected in one sweep."""
    segments: list[Segment] = []
    prose: list[Token] = []
    lists: list[Token] = []  # those open at this token
    blocks, list_was_cut = 0, False
    for token in _parser().parse(source):
        starts_block = token.level == 0 and token.nesting >= 0
        is_code = token.type in ("fence", "code_block")
        if is_code or (starts_block and blocks == blocks_per_segment):
            segments += _prose(prose)
            prose, blocks = [], 0
        if is_code:
            segments.append(_code(token))
            list_was_cut = True
            continue
        if token.tag in ("ul", "ol"):
            lists = [*lists, token] if token.nesting > 0 else lists[:-1]
            list_was_cut = list_was_cut and token.nesting < 0
        elif token.type == "list_item_open" and list_was_cut:
            prose.append(lists[-1].copy(attrs={"start": token.info} if token.info else {}, map=None))
            list_was_cut = False
        blocks += starts_block
        if prose or token.nesting >= 0:
            prose.append(token)
    return segments + _prose(prose)


def _prose(tokens: list[Token]) -> list[Segment]:
    if not any(token.nesting == 0 for token in tokens):
        return []
    html = _parser().renderer.render(tokens, _parser().options, {})
    return [Segment(html.rstrip(), line=_line(tokens[0]))]


def _code(token: Token) -> Segment:
    first, end = token.map or (0, 0)
    closed = token.type == "code_block" or end - first == token.content.count("\n") + 2
    closed = closed and token.content[-1:] in ("", "\n")
    return Segment(token.content.removesuffix("\n"), next(iter(token.info.split()), ""), _line(token), closed)


def _line(token: Token) -> int | None:
    return token.map[0] if token.map and token.level == 0 else None


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("gfm-like", {"html": False, "breaks": True}).disable("image")

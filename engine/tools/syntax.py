"""Parsing Python on several threads."""

import ast
import threading

# Some releases of 3.11 and 3.12 raise SystemError when two threads parse at once (CPython gh-106905).
_PARSING = threading.Lock()


def parse_module(source: str | bytes, filename: str = "<unknown>") -> ast.Module:
    with _PARSING:
        return ast.parse(source, filename)


def parse_expression(source: str) -> ast.expr:
    with _PARSING:
        return ast.parse(source, mode="eval").body

"""Colours for code."""

from collections.abc import Iterator

MAX_HIGHLIGHTED_CHARACTERS = 50_000
_COLORS = {
    "Comment": "muted",
    "Keyword": "code_keyword",
    "Operator.Word": "code_keyword",
    "Literal.String": "accent",
    "Literal.Number": "warning",
    "Name.Builtin": "code_name",
    "Name.Class": "code_name",
    "Name.Decorator": "code_name",
    "Name.Function": "code_name",
    "Name.Tag": "code_name",
    "Generic.Inserted": "accent",
    "Generic.Deleted": "danger",
}


def colored_runs(code: str, language: str) -> Iterator[tuple[str, str]]:
    """The code in pieces, each with a colour token of the theme."""
    from pygments.lexers import TextLexer, get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_by_name(language or "text", stripnl=False, ensurenl=False)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False, ensurenl=False)
    runs = list(lexer.get_tokens(code[:MAX_HIGHLIGHTED_CHARACTERS]))
    done = 0
    for kind, text in runs:
        if not code.startswith(text, done):  # some lexers drop or add text; the code must stay as it is
            break
        done += len(text)
        name = ".".join(kind)
        yield text, next((color for prefix, color in _COLORS.items() if name.startswith(prefix)), "text")
    yield code[done:], "text"

"""Keeping passwords and keys out of training data."""

import json
import re
from collections.abc import Collection
from urllib.parse import quote

HIDDEN = "[hidden]"
SHORTEST_SECRET = 4  # characters; hiding less would garble the text

# Secrets that Chainring was never given, known by their label or their form.
_NAMED = (
    r"(?:password|passwd|passphrase|secret|(?:api|secret|access|private)[ _-]?key"
    r"|(?:access|auth|api|refresh)[ _-]?token|(?-i:_TOKEN))"
)
_TOKEN = r"(?<!page)(?<!page_)token"
_TYPE = r": (?:str|Any)(?: \| None)?"  # in a signature, before a default that may come from the environment
_END = r"""(?:\\?["']|\*\*)?"""  # of a label in JSON or Markdown
_CODE = rf"(?:str|string|int|float|bool|dict|Any|None|null|true|false|{_NAMED})(?![\w-])|[a-z_.]+[(\[]|[\[{{]"
_WORD = rf"""(?!{_CODE}|["'`=])((?:[^\s"\\,&]|\\[^nrt"]|[,&](?=\w)(?!\w+[=:]))+)(?<![.;)'`}}])"""
_KEY = r"(?=[\w.~+/=-]{0,200}\d)(\w[\w.~+/=-]{6,}[\w=])"
_LOOKS_SECRET = re.compile(
    rf"""(?i){_NAMED}{_END}(?:{_TYPE})? *[:=] *(?:\\?"([^"\\]+)|'([^'\n]+)'|`([^`\n]+)`)"""
    rf'|(?:key|token|auth){_TYPE} = "(?=[^"]*\d)([^"\s]{{8,}})"'
    rf"""|{_TOKEN}{_END} *(?:= *|[:=] *\\?["'`]){_KEY}"""
    rf"|{_NAMED}(?: *= *| is (?=\S{{0,200}}\d)){_WORD}"
    r"|://[^/:@\s]+:([^/@\s]+)@|\bBearer ([\w.~+/=-]{12,})"
    r"|Authorization\W{1,6}(?:Basic|Bearer|Token) ([\w.~+/=-]{7,}[\w=])"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*"
)
# A bare word after a colon is no secret where it begins a sentence, or a parameter's description in a signature.
_SENTENCE = r"(?-i:[A-Z][a-z]* (?!and )[a-z])"
_AFTER_COLON = re.compile(rf"(?i){_NAMED}{_END}:\** *(?!{_SENTENCE}){_WORD}|{_TOKEN}:\** *{_KEY}")
_SIGNATURE = re.compile(r"(?m)^(?:- )?[\w.-]+\(.*  # .*")


def scrubbed(texts: list[str], secrets: Collection[str]) -> list[str]:
    """A value that one text shows to be a secret is hidden in all of them."""
    found = [
        hit[hit.lastindex or 0]
        for text in texts
        for hit in (*_LOOKS_SECRET.finditer(text), *_AFTER_COLON.finditer(_SIGNATURE.sub("", text)))
    ]
    spellings = {
        spelling
        for secret in (*secrets, *found)
        if len(secret) >= SHORTEST_SECRET
        for spelling in (secret, json.dumps(secret, ensure_ascii=False)[1:-1], quote(secret, safe=""))
    }
    for secret in sorted(spellings, key=len, reverse=True):
        texts = [text.replace(secret, HIDDEN) for text in texts]
    return texts

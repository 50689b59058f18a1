"""Keeping passwords and keys out of training data."""

import json
import re
from collections.abc import Collection
from urllib.parse import quote

HIDDEN = "[hidden]"
SHORTEST_SECRET = 4  # characters; hiding less would garble the text

# Secrets that Chainring was never given: a field that is named as one, a password in an address, a private key.
_NAMED = r"(?:password|passwd|passphrase|secret|api[ _-]?key|(?:access|auth|api|refresh)[ _-]?token)"
_TYPE = r": (?:str|Any)(?: \| None)?"  # in a signature, before a default that may come from the environment
_LOOKS_SECRET = re.compile(
    rf'(?i){_NAMED}\\?"?(?:{_TYPE})? ?[:=] ?\\?"([^"\\]+)'
    rf'|(?:key|token|auth){_TYPE} = "(?=[^"]*\d)([^"\s]{{8,}})"'
    rf'|{_NAMED}(?:=|: | is )(?=[^\s,&"]*\d)([^\s,&"]{{5,}}[^\s,&".])'
    r"|://[^/:@\s]+:([^/@\s]+)@|\bBearer ([\w.~+/=-]{12,})"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*"
)


def scrubbed(texts: list[str], secrets: Collection[str]) -> list[str]:
    """A value that one text shows to be a secret is hidden in all of them."""
    found = [hit[hit.lastindex or 0] for text in texts for hit in _LOOKS_SECRET.finditer(text)]
    spellings = {
        spelling
        for secret in (*secrets, *found)
        if len(secret) >= SHORTEST_SECRET
        for spelling in (secret, json.dumps(secret, ensure_ascii=False)[1:-1], quote(secret, safe=""))
    }
    for secret in sorted(spellings, key=len, reverse=True):
        texts = [text.replace(secret, HIDDEN) for text in texts]
    return texts

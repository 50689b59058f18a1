"""Every secret that Chainring knows, for keeping them out of what it writes."""

import os
import re

from pydantic import SecretStr

from engine.backends.served.server import ModelServer, chosen_address
from engine.secrets import get_secret
from engine.settings import load_settings
from toolkits.builtin.salesforce.sign_in import REFRESH_TOKEN
from toolkits.bundled import builtin_names, builtin_settings
from toolkits.choices import read_choices
from toolkits.servers.stash import stored_secrets

SHORTEST_GUESS = 8  # characters of a value that may be no secret at all, such as a server's LOG_LEVEL
_SECRET_VARIABLE = re.compile(r"(?i)(?:^|_)(?:(?:api)?key|token|secret|pass(?:w(?:or)?d)?|credentials?)(?:$|_)")


def known_secrets() -> set[str]:
    """Also of toolkits that are off, since an old chat may hold one. Raises ChainringError if the keyring is locked."""
    keys, settings = [REFRESH_TOKEN], load_settings()
    for toolkit in filter(None, map(builtin_settings, builtin_names())):
        keys += [toolkit.secret_key(name) for name, one in toolkit.model_fields.items() if one.annotation is SecretStr]
    certain = [*map(get_secret, keys), ModelServer(settings).key() if chosen_address(settings) else None]
    possible = [value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
    for key, choice in read_choices().items():
        for value in stored_secrets(key.partition(":")[2], choice.server or {}):
            possible += [value, value.rpartition(" ")[2]]  # what follows "Bearer"
    return {*filter(None, certain), *(value for value in possible if len(value) >= SHORTEST_GUESS)}

"""Every secret that Chainring knows, for keeping them out of what it writes."""

from pydantic import SecretStr

from engine.backends.served.server import ModelServer, chosen_address
from engine.secrets import SHORTEST_GUESS, get_secret, secrets_in_environment
from engine.settings import load_settings
from toolkits.builtin.salesforce.sign_in import REFRESH_TOKEN
from toolkits.bundled import builtin_names, builtin_settings
from toolkits.choices import read_choices
from toolkits.servers.stash import stored_secrets


def known_secrets() -> set[str]:
    """Also of toolkits that are off, since an old chat may hold one. Raises ChainringError if the keyring is locked."""
    keys, settings = [REFRESH_TOKEN], load_settings()
    for toolkit in filter(None, map(builtin_settings, builtin_names())):
        keys += [toolkit.secret_key(name) for name, one in toolkit.model_fields.items() if one.annotation is SecretStr]
    certain = [*map(get_secret, keys), ModelServer(settings).key() if chosen_address(settings) else None]
    possible = list(secrets_in_environment())
    for key, choice in read_choices().items():
        for value in stored_secrets(key.partition(":")[2], choice.server or {}):
            possible += [value, value.rpartition(" ")[2]]  # what follows "Bearer"
    return {*filter(None, certain), *(value for value in possible if len(value) >= SHORTEST_GUESS)}

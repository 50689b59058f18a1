"""Toolkits keep their passwords and keys where the engine keeps its own."""

from engine.secrets import delete_secret, get_secret, set_secret

__all__ = ["delete_secret", "get_secret", "set_secret"]

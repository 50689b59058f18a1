"""Data that ships with Chainring: prompts, catalogues, icons and themes."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def read_toml(name: str) -> dict[str, Any]:
    """By its path in this folder, without the suffix. Callers share the result, so none may change it."""
    return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text("utf-8"))

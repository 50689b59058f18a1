"""Data that ships with Chainring: prompts, catalogues, icons and themes."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def read_toml(name: str) -> dict[str, Any]:
    """By its path in this folder, without the suffix. Callers share the result, so none may change it."""
    return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text("utf-8"))


def names_in(folder: str) -> list[str]:
    """Of the TOML files there, as `read_toml` takes them."""
    names = sorted(file.name for file in files(__name__).joinpath(folder).iterdir())
    return [f"{folder}/{name.removesuffix('.toml')}" for name in names if name.endswith(".toml")]

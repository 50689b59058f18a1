"""One assistant, and its file."""

import re
import tomllib
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from engine.errors import ChainringError
from engine.settings import CONTEXT_LENGTHS, Settings

GENERAL = "general"
LONGEST_NAME = 60
MAX_FILE_BYTES = 1_000_000
SETTING_RANGES = {"temperature": (0, 2), "top_p": (0, 1), "context_length": (CONTEXT_LENGTHS[0], CONTEXT_LENGTHS[-1])}


@dataclass(frozen=True)
class Assistant:
    """It has no field for a permission or a secret, so no file can carry one."""

    name: str
    instructions: str = ""
    description: str = ""  # also what a calling assistant reads about it
    model: str = ""  # empty: the model in use
    toolkits: tuple[str, ...] | None = None  # by title
    tools: tuple[str, ...] | None = None
    assistants: tuple[str, ...] = ()
    temperature: float | None = None
    top_p: float | None = None
    context_length: int | None = None

    def __post_init__(self) -> None:
        for key in ("name", "instructions", "description", "model"):
            self._require(key, isinstance(text := getattr(self, key), str), "text in quotes")
            object.__setattr__(self, key, text.replace("\r\n", "\n").strip().encode(errors="replace").decode())
        if not (0 < len(self.name) <= LONGEST_NAME and self.name.isprintable() and slug(self.name)):
            raise ChainringError(f"An assistant needs a name of up to {LONGEST_NAME} characters, with a letter in it.")
        for key in ("toolkits", "tools", "assistants"):
            if (names := getattr(self, key)) is not None or key == "assistants":
                is_list = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
                self._require(key, is_list, 'a list of names, such as ["web"]')
                object.__setattr__(self, key, tuple(dict.fromkeys(names)))
        for key, (lowest, highest) in SETTING_RANGES.items():
            if (number := getattr(self, key)) is not None:
                is_number = type(number) is int or (type(number) is float and key != "context_length")
                self._require(key, is_number and lowest <= number <= highest, f"a number from {lowest} to {highest}")

    @property
    def uses_all_tools(self) -> bool:
        """With neither list, it has whatever the user switched on."""
        return self.toolkits is None and self.tools is None

    @property
    def tool_name(self) -> str:
        """What another assistant calls it by."""
        return "ask_" + slug(self.name).replace("-", "_")

    def is_named(self, name: str) -> bool:
        return slug(name) == slug(self.name)

    def settings(self, usual: Settings) -> Settings:
        return replace(usual, **{key: value for key in SETTING_RANGES if (value := getattr(self, key)) is not None})

    def to_toml(self) -> str:
        import tomli_w

        defaults = asdict(Assistant(GENERAL)) | {"name": None}
        stated = {key: value for key, value in asdict(self).items() if value != defaults[key]}
        if instructions := stated.pop("instructions", ""):  # last, since it is long
            stated["instructions"] = instructions
        return tomli_w.dumps(stated, multiline_strings=True)

    @classmethod
    def from_fields(cls, stated: dict[str, Any]) -> "Assistant":
        """`stated` must hold a name."""
        known = [field.name for field in fields(cls)]
        if unknown := [key for key in stated if key not in known]:
            raise ChainringError(f"An assistant has no {unknown[0]!r}. Its keys are: {', '.join(known)}.")
        return cls(**stated)

    @classmethod
    def read(cls, path: Path) -> "Assistant":
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise ChainringError(f"It is larger than {MAX_FILE_BYTES // 10**6} MB. Choose an assistant's file.")
            return cls.from_fields({"name": path.stem} | tomllib.loads(path.read_text("utf-8-sig")))
        except OSError as error:
            raise ChainringError(f"Could not read {path}: {error.strerror}. Check its name.") from error
        except (ValueError, RecursionError) as error:
            raise ChainringError(f"{path} is not a TOML file in UTF-8: {error}. Correct it.") from error
        except ChainringError as error:
            raise ChainringError(f"Could not use {path}. {error}") from error

    def _require(self, key: str, holds: bool, wanted: str) -> None:
        if not holds:
            raise ChainringError(f"An assistant's {key} cannot be {getattr(self, key)!r:.60}. Make it {wanted}.")


def slug(name: str) -> str:
    """Names with one slug are one name, so "Sales brief" is `sales-brief` on the command line and on the disk."""
    return "-".join(re.findall(r"[^\W_]+", name.casefold()))

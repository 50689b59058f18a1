"""A script's inline metadata (PEP 723)."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from toolkits.provider import LoadError
from toolkits.views import Problem

_OPENING = re.compile(r"^# /// script[ \t]*$", re.MULTILINE)
_BLOCK = re.compile(r"(?P<content>(?:\n#(?: .*)?)*)\n# ///[ \t]*$", re.MULTILINE)


@dataclass(frozen=True)
class ScriptMetadata:
    file: Path
    dependencies: tuple[str, ...]
    requires_python: str


def read_metadata(file: Path) -> ScriptMetadata | None:
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    opening = _OPENING.search(text)
    if opening is None:
        return None

    def mistake(reason: object) -> LoadError:
        line = text.count("\n", 0, opening.start()) + 1
        return LoadError(
            Problem(f"The script metadata is invalid: {reason}. Correct it and save the file.", file, line)
        )

    block = _BLOCK.match(text, opening.end())
    if block is None:
        raise mistake("its lines must start with “# ”, and the last must be “# ///”")
    try:
        table = tomllib.loads("\n".join(line[2:] for line in block["content"].split("\n")))
    except tomllib.TOMLDecodeError as error:
        raise mistake(error) from error
    dependencies = table.get("dependencies", [])
    if not isinstance(dependencies, list) or not all(isinstance(name, str) for name in dependencies):
        raise mistake('dependencies must be a list, such as ["requests"]')
    return ScriptMetadata(file, tuple(dependencies), str(table.get("requires-python", "")))

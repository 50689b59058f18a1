"""The user's assistants, laid over the shipped ones. Safe to use from several threads and processes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import resources
from engine.assistants.assistant import GENERAL, LONGEST_NAME, Assistant, slug
from engine.errors import ChainringError
from engine.jsonfile import editing_json, read_json
from engine.paths import home, write_export, write_whole

SHIPPED = Path(resources.__file__).with_name("assistants")


@dataclass(frozen=True)
class _Shelf:
    assistants: dict[str, Assistant]  # by slug, as are the paths of the user's own files
    paths: dict[str, Path]
    problems: list[str]


class AssistantLibrary:
    def __init__(self) -> None:
        self.folder = home() / "assistants"
        # Maps each name that is gone to its new name, or to "" if deleted. Its lock guards the whole folder.
        self._retired = self.folder / "retired.json"

    def all(self) -> list[Assistant]:
        """`general` first, then by name."""
        assistants = self._read().assistants
        return [assistants[key] for key in sorted(assistants, key=lambda key: (key != GENERAL, key))]

    def problems(self) -> list[str]:
        """Why some files in the folder are left out."""
        return self._read().problems

    def get(self, name: str) -> Assistant:
        """An empty name means `general`. A former name still leads to its assistant, for the chats that hold it."""
        shelf, key = self._read(), slug(name) if name else GENERAL
        if found := shelf.assistants.get(key) or shelf.assistants.get(read_json(self._retired).get(key, "")):
            return found
        names = ", ".join(assistant.name for assistant in shelf.assistants.values())
        raise ChainringError(" ".join([f"No assistant is named {name!r}. Choose one of: {names}.", *shelf.problems]))

    def get_or_create(self, name: str, **fields: Any) -> Assistant:
        """The fields count only if the assistant is new."""
        wanted = Assistant.from_fields({"name": name} | fields)
        with self._editing() as (shelf, _):
            return shelf.assistants.get(slug(name)) or self._write(wanted, shelf)

    def save(self, assistant: Assistant, replacing: str = "") -> Assistant:
        """Add an assistant, or put it in the place of the one named `replacing`."""
        old, new = slug(replacing), slug(assistant.name)
        with self._editing() as (shelf, retired):
            if new != old and new in shelf.assistants:
                raise ChainringError(
                    f"An assistant is already named {shelf.assistants[new].name}. Choose another name."
                )
            if new != old == GENERAL:
                raise ChainringError("The general assistant keeps its name. Duplicate it to make another.")
            self._write(assistant, shelf)
            if old and old != new:
                self._retire(old, assistant.name, self._read(), retired)
        return assistant

    def delete(self, name: str) -> None:
        """Deleting `general` restores the shipped one."""
        key = slug(self.get(name).name)
        with self._editing() as (shelf, retired):
            self._retire(key, "", shelf, retired)

    def duplicate(self, name: str) -> Assistant:
        original = self.get(name)
        with self._editing() as (shelf, _):
            return self._write(self.under_free_name(original), shelf)

    def under_free_name(self, assistant: Assistant) -> Assistant:
        taken = self._read().assistants
        return next(copy for copy in _copies(assistant) if slug(copy.name) not in taken)

    def import_file(self, path: Path | str) -> Assistant:
        """Under a name that is taken it becomes a numbered copy, unless the very same is there already."""
        imported = Assistant.read(Path(path).expanduser())
        with self._editing() as (shelf, _):
            copy = next(c for c in _copies(imported) if shelf.assistants.get(slug(c.name), c) == c)
            return copy if slug(copy.name) in shelf.assistants else self._write(copy, shelf)

    def export_file(self, name: str, path: Path | str) -> None:
        write_export(Path(path), self.get(name).to_toml())

    @contextmanager
    def _editing(self) -> Iterator[tuple[_Shelf, dict[str, str]]]:
        with editing_json(self._retired) as retired:
            yield self._read(), retired

    def _read(self) -> _Shelf:
        retired = read_json(self._retired)
        shipped = [Assistant.read(path) for path in sorted(SHIPPED.glob("*.toml")) if path.stem not in retired]
        shelf = _Shelf({slug(assistant.name): assistant for assistant in shipped}, {}, [])
        for path in sorted(self.folder.glob("*.toml"), key=lambda path: path.stem):
            try:
                assistant = Assistant.read(path)
            except ChainringError as error:
                shelf.problems.append(str(error))
                continue
            if (key := slug(assistant.name)) in shelf.paths:
                shelf.problems.append(f"{path} has the same name as {shelf.paths[key].name}. Change the name in it.")
            else:
                shelf.assistants[key], shelf.paths[key] = assistant, path
        return shelf

    def _write(self, assistant: Assistant, shelf: _Shelf) -> Assistant:
        key = slug(assistant.name)
        # A file of that name may be damaged, or hold another assistant.
        places = (self.folder / f"{key}{f'-{number}' if number > 1 else ''}.toml" for number in count(1))
        path = shelf.paths.get(key) or next(place for place in places if not place.exists())
        write_whole(path, assistant.to_toml().encode())
        return assistant

    def _retire(self, key: str, successor: str, shelf: _Shelf, retired: dict[str, str]) -> None:
        if key != GENERAL:
            for caller in shelf.assistants.values():
                called = [successor if slug(name) == key else name for name in caller.assistants]
                if called != list(caller.assistants) and not caller.is_named(key):
                    self._write(replace(caller, assistants=tuple(filter(None, called))), shelf)
            retired |= {former: slug(successor) for former, later in [*retired.items(), (key, key)] if later == key}
        if key in shelf.paths:
            shelf.paths[key].unlink()


def _copies(assistant: Assistant) -> Iterator[Assistant]:
    yield assistant
    for number in count(2):
        yield replace(assistant, name=f"{assistant.name[: LONGEST_NAME - 6].rstrip()} {number}")

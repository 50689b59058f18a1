"""The granted folders, and the one way from a model's path to a real one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import Field, field_validator

from engine.errors import ChainringError, ToolError
from engine.paths import home
from engine.stop import current_stop
from toolkits.builtin.files.history import undo_last
from toolkits.settings import ToolkitSettings, action


class Settings(ToolkitSettings):
    section = "files"

    folders: list[Path] = Field(
        default=[], title="Folders", description="The model can reach these and their subfolders, hidden files aside."
    )

    @field_validator("folders")
    @classmethod
    def _absolute(cls, folders: list[Path]) -> list[Path]:
        return [folder.expanduser().absolute() for folder in folders]

    def missing(self) -> str:
        return "" if any(map(os.path.isdir, self.folders)) else "Grant it a folder in its settings."

    @action("Undo the last change")
    def undo(self) -> str:
        return undo_last()


class Folders:
    """Paths are relative to the granted folder. If there are several, they start with its name."""

    def __init__(self) -> None:
        self.roots = list(dict.fromkeys(path.resolve() for path in Settings.ready().folders if path.is_dir()))
        self._own_data = f"{home().resolve()}{os.sep}".casefold()  # some disks ignore case

    def locate(self, path: str) -> Path:
        """The real path, which need not exist. Links are followed before the check."""
        given = Path(os.path.expanduser(path.strip()))
        named = [root.joinpath(*given.parts[1:]) for root in self.roots if given.parts[:1] == (root.name,)]
        inside = [root / given for root in self.roots]
        readings = inside + named if len(self.roots) == 1 else named or inside
        real = list(dict.fromkeys(Path(os.path.realpath(reading)) for reading in readings))
        allowed = [reading for reading in real if self._allows(reading)]
        if not allowed:
            raise ToolError(f"{path} is hidden or outside the granted folders: {', '.join(map(str, self.roots))}.")
        best = [one for one in allowed if one.exists()] or [one for one in allowed if one.parent.exists()] or allowed
        if len(best) > 1 and len(self.roots) > 1:
            raise ToolError(f"{path} could mean {' or '.join(map(self.shown, best))}. Say which.")
        return best[0]

    def existing(self, path: str) -> Path:
        found = self.locate(path)
        if not found.exists():
            raise ToolError(f"There is no {path}. Use list_files or search_files to find its name.")
        return found

    def shown(self, path: Path) -> str:
        root = next(root for root in self.roots if path.is_relative_to(root))
        if len(self.roots) == 1:
            return path.relative_to(root).as_posix()
        is_unique = [other.name for other in self.roots].count(root.name) == 1
        return path.relative_to(root.parent).as_posix() if is_unique else str(path)

    def children(self, folder: Path) -> list[Path]:
        reachable = (path for path in folder.iterdir() if self._allows(Path(os.path.realpath(path))))
        return sorted(path for path in reachable if not path.name.startswith(".") and path.exists())

    def walk(self) -> Iterator[Path]:
        """Every file, the shallow ones first."""
        folders = list(self.roots)
        for folder in folders:
            for path in self.children(folder) if os.access(folder, os.R_OK | os.X_OK) else ():
                current_stop().raise_if_stopped()
                if path.is_file():
                    yield path
                elif path.is_dir() and not path.is_symlink() and path not in self.roots:
                    folders.append(path)

    def _allows(self, real: Path) -> bool:
        # Chainring's own folder holds the permissions, and hidden files hold keys and start-up scripts.
        if f"{real}{os.sep}".casefold().startswith(self._own_data):
            return False
        return any(
            real.is_relative_to(root) and not any(part.startswith(".") for part in real.relative_to(root).parts)
            for root in self.roots
        )


@contextmanager
def granted_folders() -> Iterator[Folders]:
    """Around a tool's work, whose failures go back to the model in plain words."""
    try:
        yield Folders()
    except ChainringError as error:
        raise ToolError(str(error)) from error
    except (OSError, ValueError) as error:
        raise ToolError(f"That did not work: {getattr(error, 'strerror', None) or error}.") from error

"""The files that make up a toolkit, read without running them."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

from engine.errors import ChainringError
from engine.tools.syntax import parse_module
from toolkits.provider import LoadError
from toolkits.scripts.self_describing import Definition
from toolkits.views import Problem

MAX_FILES = 500
MAX_FILE_BYTES = 5_000_000

Stamp = tuple[int, int, int] | None


def checked_path(path: Path | str) -> Path:
    try:
        resolved = Path(path).expanduser().resolve(strict=True)
    except (OSError, RuntimeError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise ChainringError(f"Cannot open {path}: {reason}. Check the path, or remove the toolkit.") from error
    if not resolved.is_dir() and not (resolved.is_file() and resolved.suffix.lower() == ".py"):
        raise ChainringError(f"{path} is not a Python file. Choose a .py file, or a folder of them.")
    return resolved


def entry_files(path: Path) -> list[Path]:
    """The files whose public functions are tools."""
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.glob("*.[pP][yY]") if file.name == "__init__.py" or _holds_tools(file.stem))


def _holds_tools(stem: str) -> bool:
    return not (stem.startswith(("_", ".", "test_")) or stem.endswith("_test") or stem in ("conftest", "setup"))


def stamp(file: Path) -> Stamp:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class Sources:
    """The modules under `root`. A built-in's refer to each other by their `package`, the user's by their names."""

    def __init__(self, root: Path, package: str = "") -> None:
        self.root = root
        self.trees: dict[Path, ast.Module] = {}
        self.stamps: dict[Path, Stamp] = {}  # also of files that an import would find if they were created
        self.definitions: dict[Path, dict[str, Definition]] = {}
        self._package = package

    def tree(self, file: Path) -> ast.Module:
        if file not in self.trees:
            self.stamps[file] = stamp(file)
            if len(self.trees) >= MAX_FILES:
                raise ChainringError(f"A toolkit may have up to {MAX_FILES} files. Choose a smaller folder, or a file.")
            self.trees[file] = _parse(file)
        return self.trees[file]

    def find(self, importer: Path, module: str | None, level: int = 0) -> Path | None:
        """The file that an import names, if it is one of the toolkit's own."""
        name = module or ""
        if level:
            base = importer.parents[min(level, len(importer.parents)) - 1]
        elif name.startswith(self._package) and name.partition(".")[0] not in sys.stdlib_module_names:
            base, name = self.root, name.removeprefix(self._package)
        else:
            return None
        target = base.joinpath(*name.split("."))
        for file in (target / "__init__.py", target.parent / f"{target.name}.py"):
            if file.is_relative_to(self.root) and self.stamps.setdefault(file, stamp(file)):
                return file
        return None

    def imported_by(self, file: Path) -> Iterator[Path]:
        for node in ast.walk(self.tree(file)):
            if isinstance(node, ast.Import):
                names, level = [alias.name for alias in node.names], 0
            elif isinstance(node, ast.ImportFrom):
                names, level = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names], node.level
            else:
                continue
            for parts in (name.removesuffix("*").split(".") for name in names):
                packages = (".".join(parts[: count + 1]) for count in range(len(parts)))
                yield from filter(None, (self.find(file, package, level) for package in packages))


def _parse(file: Path) -> ast.Module:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise ChainringError(f"{file.name} is over {MAX_FILE_BYTES:,} bytes. Move its data elsewhere.")
        return parse_module(file.read_bytes(), str(file))
    except OSError as error:
        raise LoadError(Problem(f"Cannot read {file}: {error.strerror}. Check the file.", file)) from error
    except SyntaxError as error:
        message = f"{type(error).__name__}: {error.msg}. Correct the file and save it."
        raise LoadError(Problem(message, file, error.lineno or 1, (error.text or "").strip()[:200])) from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise LoadError(Problem(f"{file.name} cannot be read as Python: {error}. Correct it.", file)) from error

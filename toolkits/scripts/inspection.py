"""What a toolkit holds, from its source alone: nothing is imported or installed."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engine.errors import ChainringError, ToolDefinitionError
from engine.tools.docstrings import parse_docstring
from engine.tools.effect import Effect
from toolkits.provider import Contents, FunctionOutline, LoadError
from toolkits.scripts.metadata import ScriptMetadata, read_metadata
from toolkits.scripts.self_describing import Definition, written_description
from toolkits.scripts.sources import Sources, checked_path, entry_files
from toolkits.views import Problem

MAX_TITLE = 60


@dataclass(frozen=True)
class Inspection:
    path: Path
    title: str
    description: str
    functions: tuple[FunctionOutline, ...]
    files: tuple[Path, ...]  # those that would run, siblings included
    metadata: tuple[ScriptMetadata, ...]
    problem: Problem | None  # the first file that does not parse
    needs_network: bool

    @property
    def dependencies(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for block in self.metadata for name in block.dependencies))


def inspect_path(path: Path | str) -> Inspection:
    """For the user to see before they agree to a file or folder."""
    path = checked_path(path)
    return inspect_sources(path, Sources(path if path.is_dir() else path.parent))


def inspect_sources(path: Path, sources: Sources) -> Inspection:
    entries = entry_files(path)
    if not entries:
        raise ChainringError(f"{path} holds no Python files. Choose the folder that has them, or a .py file.")
    files, problems = list(entries), []
    for file in files:  # grows as imports are found
        try:
            files += [found for found in dict.fromkeys(sources.imported_by(file)) if found not in files]
        except LoadError as error:
            problems.append(error.problem)
    definitions = {name: node for file in entries for name, node in _public(file, sources).items()}
    main = sources.trees.get(path / "__init__.py" if path.is_dir() else path)
    title, description = _heading(main, path.name if path.is_dir() else path.stem)
    return Inspection(
        path=path,
        title=title,
        description=description,
        functions=tuple(_outline(name, node) for name, node in definitions.items()),
        files=tuple(files),
        metadata=tuple(filter(None, (read_metadata(file) for file in files if sources.stamps.get(file)))),
        problem=next(iter(problems), None),
        needs_network=main is not None and _constant(main, "NEEDS_NETWORK") is True,
    )


def inspect_module(location: Path, name: str) -> Contents:
    """A built-in, which is one module or one package."""
    file = location / "__init__.py" if (location / "__init__.py").exists() else location.with_suffix(".py")
    sources = Sources(location, name)
    tree = sources.tree(file)
    bound = {
        getattr(node, "asname", None) or node.name
        for node in ast.walk(tree)
        if isinstance(node, ast.alias | ast.ClassDef)
    }
    return Contents(
        *_heading(tree, location.name),
        functions=tuple(_outline(name, node) for name, node in _public(file, sources).items()),
        needs_network=_constant(tree, "NEEDS_NETWORK") is True,
        has_settings="Settings" in bound,
    )


def _heading(tree: ast.Module | None, fallback: str) -> tuple[str, str]:
    text = (tree and ast.get_docstring(tree)) or ""
    first, _, rest = text.partition("\n")
    title, description = (first.rstrip(". "), rest) if 0 < len(first) <= MAX_TITLE else (fallback, text)
    return title, " ".join(description.strip().partition("\n\n")[0].split())


def _public(file: Path, sources: Sources, within: frozenset[Path] = frozenset()) -> dict[str, Definition]:
    definitions = _definitions(file, sources, within)
    exported = _constant(sources.trees[file], "__all__") if definitions else None
    if isinstance(exported, list | tuple):
        return {name: definitions[name] for name in exported if name in definitions}
    return {name: node for name, node in definitions.items() if not name.startswith("_")}


def _definitions(file: Path, sources: Sources, within: frozenset[Path]) -> dict[str, Definition]:
    """The functions that a module defines or imports from its siblings, by the names that it gives them."""
    if file in within:
        return {}
    if file in sources.definitions:
        return sources.definitions[file]
    found: dict[str, Definition] = {}
    with suppress(LoadError):
        for node in _top_level(sources.tree(file)):
            if isinstance(node, Definition):
                found[node.name] = node
            elif isinstance(node, ast.ImportFrom) and (sibling := sources.find(file, node.module, node.level)):
                theirs = _definitions(sibling, sources, within | {file})
                for alias in node.names:
                    if alias.name == "*":
                        found |= _public(sibling, sources, within | {file})
                    elif alias.name in theirs:
                        found[alias.asname or alias.name] = theirs[alias.name]
    sources.definitions[file] = found
    return found


def _top_level(parent: ast.AST) -> Iterator[ast.AST]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.If) and "__main__" in ast.unparse(node.test):
            continue
        yield node
        if isinstance(node, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _top_level(node)


def _constant(tree: ast.Module, name: str) -> object:
    for node in reversed(tree.body):
        match node:
            case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(ast.Name(target), _, ast.expr() as value):
                if target == name:
                    with suppress(ValueError, TypeError):
                        return ast.literal_eval(value)
    return None


def _outline(name: str, node: Definition) -> FunctionOutline:
    docstring = ast.get_docstring(node) or ""
    try:
        doc = parse_docstring(docstring, name)
        description, effect = doc.description, doc.effect
    except ToolDefinitionError:  # reported, with its line, when the file is loaded
        description, effect = docstring.partition("\n")[0], Effect.UNDECLARED
    written = written_description(node) or {}
    return FunctionOutline(written.get("name") or name, written.get("description") or description, effect)

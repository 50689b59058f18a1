"""Imports the user's folder as a package, in the worker. `import helpers` and `from . import helpers` agree."""

import importlib
import sys
from collections.abc import Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

PACKAGE = "your_toolkit"


class _FreshLoader(SourceFileLoader):
    """Bytecode files would litter the folder, and miss a second save within one second."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class _AliasLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        del sys.modules[module.__name__]  # or a circular import would get this empty stand-in
        sys.modules[module.__name__] = importlib.import_module(f"{PACKAGE}.{module.__name__}")


class Importer:
    def __init__(self, root: Path) -> None:
        self.root = root
        package = ModuleSpec(PACKAGE, None, is_package=True)
        package.submodule_search_locations = [str(root)]
        sys.modules[PACKAGE] = module_from_spec(package)
        for name in ("engine", "toolkits"):
            if self._is_sibling(name):
                del sys.modules[name]  # the worker has all that it needs of ours
        sys.meta_path.insert(0, self)

    def load(self, file: Path) -> ModuleType:
        is_package = file.name == "__init__.py"
        name = PACKAGE if is_package else f"{PACKAGE}.{file.stem.replace('.', '_')}"
        if name in sys.modules and not is_package:
            return sys.modules[name]
        spec = spec_from_file_location(name, file, loader=_FreshLoader(name, str(file)))
        assert spec is not None and spec.loader is not None  # noqa: PT018
        module = sys.modules[name] = module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            if not is_package:
                del sys.modules[name]
            raise
        return module

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if top != PACKAGE:
            return ModuleSpec(name, _AliasLoader()) if self._is_sibling(top) else None
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _FreshLoader(name, spec.loader.path)
        return spec

    def _is_sibling(self, name: str) -> bool:
        # The standard library comes first, so that a file named email.py can still use smtplib.
        if name in sys.stdlib_module_names:
            return False
        spec = PathFinder.find_spec(name, [str(self.root)])
        # As in Python, a folder without __init__.py yields to any library of that name.
        return spec is not None and bool(spec.origin or not getattr(PathFinder.find_spec(name), "origin", None))

"""Starts a worker under any Python, with or without Chainring installed. Run by its path, never imported.

Its argument is a JSON object: the toolkit's folder as "root", and as "borrow" the folder of each package it needs.
"""

import json
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path

ALWAYS_BORROWED = ("engine", "toolkits", "docstring_parser")
SETUP = "CHAINRING_WORKER_SETUP"
GRACE = 1  # seconds for exit handlers


class Lender:
    def __init__(self, folders: dict[str, str]) -> None:
        self.folders = folders

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self.folders[name]]) if name in self.folders else None


def borrow(folders: dict[str, str]) -> None:
    if find_spec("pydantic"):  # the user's models are built on that one
        folders = {name: folders[name] for name in ALWAYS_BORROWED}
    sys.meta_path.insert(0, Lender(folders))


if __name__ == "__main__":
    os.environ[SETUP] = sys.argv.pop()

# multiprocessing runs this file again, under the second name, in children that must find the user's modules.
if __name__ in ("__main__", "__mp_main__"):
    setup = json.loads(os.environ[SETUP])
    borrow(setup["borrow"])

    if __name__ == "__main__":  # while there is little to copy
        from toolkits.scripts.guard import guard_against_orphaning

        guard_against_orphaning(GRACE)

    from toolkits.scripts.importer import Importer
    from toolkits.scripts.worker import Worker

    importer = Importer(Path(setup["root"]))
    if __name__ == "__main__":
        Worker(importer).serve()

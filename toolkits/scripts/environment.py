"""Which Python runs a toolkit: ours, one that the user chose, or one that uv builds from the script's metadata."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from engine.errors import ChainringError
from engine.network import connecting
from engine.paths import home
from engine.stop import StopToken
from toolkits.provider import LoadError
from toolkits.scripts.metadata import ScriptMetadata
from toolkits.scripts.process import kill_tree, spawn
from toolkits.views import Problem

INSTALL_TIMEOUT = 900
OLDEST_PYTHON = [3, 11]

# What the worker imports. It borrows them, so that nothing is installed in the user's environment.
_PURE = ("engine", "toolkits", "docstring_parser")
_PYDANTIC = ("pydantic", "pydantic_core", "annotated_types", "typing_extensions", "typing_inspection")
_PROBE = """
import importlib.metadata, json, sys, sysconfig
pydantic = [found.version for found in importlib.metadata.distributions(name="pydantic")]
print(json.dumps([sys.version_info[:2], sysconfig.get_config_var("EXT_SUFFIX"), pydantic]))
"""


def checked_python(chosen: str) -> str:
    """The interpreter, given its path or its environment's. Links are kept, since they select the environment."""
    if not chosen.strip():
        return ""
    path = Path(os.path.expanduser(chosen.strip())).absolute()
    for candidate in (path, path / "bin/python", path / "Scripts/python.exe", path / "python.exe"):
        if shutil.which(candidate):
            return str(candidate)
    raise ChainringError(f"There is no Python at {chosen}. Choose an interpreter, or an environment's folder.")


def worker_command(root: Path, chosen: str, metadata: Sequence[ScriptMetadata], stop: StopToken) -> list[str]:
    python = chosen or _python_for(metadata, stop)
    folders = {name: _folder_of(name) for name in (*_PURE, *_PYDANTIC)}
    if python != sys.executable and (other := _pydantic_for(python, stop)):
        folders |= dict.fromkeys(_PYDANTIC, str(other))
    setup = {"root": str(root), "borrow": folders}
    return [python, "-P", "-u", str(Path(__file__).with_name("bootstrap.py")), json.dumps(setup)]


def _folder_of(module: str) -> str:
    spec = find_spec(module)
    if spec is None or spec.origin is None:
        raise ChainringError(f"The package {module} is missing. Install Chainring again.")
    return str(Path(spec.origin).parents[1 if spec.submodule_search_locations else 0])


def _python_for(metadata: Sequence[ScriptMetadata], stop: StopToken) -> str:
    if not metadata:
        return sys.executable
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    requirement = ",".join(block.requires_python for block in metadata if block.requires_python)
    try:
        ours_will_do = SpecifierSet(requirement).contains(".".join(map(str, sys.version_info[:3])))
    except InvalidSpecifier as error:
        raise ChainringError(f'requires-python cannot be "{requirement}". Write it as in ">=3.11".') from error
    dependencies = [name for block in metadata for name in block.dependencies]
    if ours_will_do and not dependencies:
        return sys.executable
    script = str(metadata[0].file if len(metadata) == 1 else _merged_script(dependencies, requirement))
    python = ["--python", sys.executable if ours_will_do else f"{requirement},>=3.11"]
    report = _install(["sync", "--script", script, "--output-format", "json", *python], stop)
    return str(json.loads(report)["sync"]["environment"]["python"]["path"])


def _merged_script(dependencies: list[str], requirement: str) -> Path:
    lines = [f"dependencies = {json.dumps(dependencies)}", f"requires-python = {json.dumps(requirement or '>=3.11')}"]
    text = "".join(f"# {line}\n" for line in ("/// script", *lines, "///"))
    script = home() / "environments" / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.py"
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(text, encoding="utf-8")
    return script


def _pydantic_for(python: str, stop: StopToken) -> Path | None:
    """pydantic is compiled, so another version of Python cannot borrow ours and gets a copy of its own."""
    code, output, errors = _run([python, "-I", "-c", _PROBE], 60, stop)
    version, suffix, installed = json.loads(output.splitlines()[-1]) if code == 0 and output else ([0], "", [])
    if version < OLDEST_PYTHON:
        raise LoadError(Problem(f"{python} is not a working Python 3.11 or later. Choose another.", details=errors))
    if installed and installed[0].startswith("1."):
        raise ChainringError(f"{python} has pydantic {installed[0]}. Upgrade it to version 2, or choose another.")
    if installed or suffix == sysconfig.get_config_var("EXT_SUFFIX"):
        return None
    folder = home() / "environments" / f"pydantic{suffix}"
    _install(["pip", "install", "--python", python, "--target", str(folder), "pydantic>=2.14,<3"], stop)
    return folder


def _install(arguments: list[str], stop: StopToken) -> str:
    uv = os.environ.get("UV") or shutil.which("uv")
    if uv is None:
        raise ChainringError("Its packages are installed with uv. Install uv, or choose an environment that has them.")
    code, output, errors = _run([uv, *arguments, "--offline"], INSTALL_TIMEOUT, stop)
    if code:
        connecting("the Python package index", "install a toolkit's packages")
        code, output, errors = _run([uv, *arguments], INSTALL_TIMEOUT, stop)
    if code:
        raise LoadError(
            Problem("Its packages could not be installed. Check their names and the network.", details=errors)
        )
    return output


def _run(command: list[str], timeout: float, stop: StopToken) -> tuple[int, str, str]:
    with spawn(command, env=os.environ | {"NO_COLOR": "1"}) as process:
        try:
            with stop.interrupting(lambda: kill_tree(process)):
                output, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise ChainringError(f"{command[0]} did not finish in {timeout} seconds. Reload the toolkit.") from None
        finally:
            if process.returncode is None:
                kill_tree(process)
    stop.raise_if_stopped()
    return process.returncode, output.decode(errors="replace"), errors.decode(errors="replace").strip()[-4000:]

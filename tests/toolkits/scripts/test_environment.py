import shutil
import venv
import zipfile

import pytest

from engine.errors import ChainringError
from engine.settings import update_settings

USES_GREETING = """
# /// script
# dependencies = ["greeting"]
# ///
import greeting
def greet(times: int): return greeting.WORD * times
"""


@pytest.fixture
def local_packages(tmp_path, monkeypatch):
    """Leaves uv a folder with one wheel as its only source."""
    if not shutil.which("uv"):
        pytest.skip("uv is not installed")
    (tmp_path / "wheels").mkdir()
    with zipfile.ZipFile(tmp_path / "wheels" / "greeting-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("greeting.py", "WORD = 'hi'")
        wheel.writestr("greeting-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: greeting\nVersion: 1\n")
        wheel.writestr("greeting-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("greeting-1.dist-info/RECORD", "")
    (tmp_path / "uv.toml").write_text(f"no-index = true\nfind-links = ['{tmp_path / 'wheels'}']")
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "cache"))


@pytest.mark.usefixtures("local_packages")
def test_inline_dependencies_are_installed_for_a_file_and_for_a_folder(open_registry, write):
    path = write("tools.py", USES_GREETING)
    assert open_registry(path, only=True).enabled().get("greet").call({"times": "2"}) == "hihi"
    write("more.py", "# /// script\n# dependencies = []\n# ///\ndef other(): ...")
    assert len(open_registry(path.parent, only=True).enabled()) == 2


@pytest.mark.usefixtures("local_packages")
@pytest.mark.parametrize(("offline", "reason"), [(True, "Chainring is offline"), (False, r"(?s)be installed.*absent")])
def test_a_dependency_that_cannot_be_had_is_explained(open_registry, write, offline, reason):
    update_settings(offline=offline)
    with pytest.raises(ChainringError, match=reason):
        open_registry(write("tools.py", USES_GREETING.replace("greeting", "absent")), only=True)


def test_a_chosen_environment_needs_neither_chainring_nor_pydantic(open_registry, write, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (next((tmp_path / "env").rglob("site-packages")) / "greeting.py").write_text("WORD = 'ho'")
    registry = open_registry()
    key = registry.add_path(write("tools.py", USES_GREETING), python=str(tmp_path / "env"))
    assert registry.enabled().get("greet").call({"times": 2}) == "hoho"
    with pytest.raises(ChainringError, match="There is no Python at"):
        registry.set_environment(key, str(tmp_path / "kit"))

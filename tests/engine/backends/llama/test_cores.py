import psutil
import pytest

from engine.backends.llama.cores import usable_cores


@pytest.mark.parametrize(
    ("allowed", "files", "expected"),
    [
        (16, {}, 8),
        (3, {}, 3),
        (16, {"cpu.max": "max 100000\n"}, 8),
        (16, {"cpu.max": "250000 100000\n"}, 2),
        (16, {"cpu.max": "50000 100000\n"}, 1),
        (16, {"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
        (16, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
    ],
)
def test_threads_stay_within_the_cores_the_affinity_and_the_quota(allowed, files, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 8)
    monkeypatch.setattr(psutil.Process, "cpu_affinity", lambda self: list(range(allowed)), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert usable_cores(tmp_path) == expected

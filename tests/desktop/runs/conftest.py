import pytest

from tests.desktop.runs.user import RunsUser


@pytest.fixture
def sheet(tmp_path):
    def write(*sizes, name="orders.csv"):
        path = tmp_path / name
        path.write_text("Size;Code\n" + "".join(f"{size};{place:03}\n" for place, size in enumerate(sizes)))
        return path

    return write


@pytest.fixture
def user(launch):
    """Opens a window with the given --tools values."""
    return lambda *tools: RunsUser(launch(*tools))

import pytest

from tests.desktop.driver import Driver

SHOP = '''
from pathlib import Path

def count_reams(size: str) -> int:
    """Count reams on the shelf.

    :effect: reads
    """
    return {"A4": 240, "A3": 6}[size]

def place_order(size: str, quantity: int) -> str:
    """Order from the supplier.

    :effect: changes
    """
    with Path(__file__).with_name("orders.txt").open("a") as orders:
        orders.write(f"{quantity} {size};")
    return "ordered"
'''


@pytest.fixture
def launch(qtbot):
    """Opens a window with the given --tools values."""
    drivers = []

    def open_window(*tools):
        drivers.append(Driver(qtbot, *tools))
        return drivers[-1]

    yield open_window
    for driver in drivers:
        driver.close()


@pytest.fixture
def shop(tmp_path):
    path = tmp_path / "shop.py"
    path.write_text(SHOP)
    return path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from desktop.widgets import Button


def test_a_button_is_not_left_lit_by_its_menu(qtbot):
    button = Button("Choose")
    qtbot.addWidget(button)
    menu = QMenu(button)
    menu.addAction("One")
    button.setMenu(menu)
    menu.popup(button.pos())
    button.setAttribute(Qt.WidgetAttribute.WA_UnderMouse)
    menu.close()
    assert not button.underMouse()

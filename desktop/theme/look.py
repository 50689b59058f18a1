"""Turns the tokens in resources/themes into the application's palette and style sheet."""

import tomllib
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

import resources
from engine.settings import Settings

RESOURCES = Path(resources.__file__).parent
TEXT_FAMILY, CODE_FAMILY = "Inter", "JetBrains Mono"
TEXT_PIXELS = {"small": 12, "code": 13, "body": 14, "prose": 15, "title": 22}
MIN_SCALE, MAX_SCALE = 0.7, 2.0

_SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
_PALETTE = {
    "page": ("Window", "Base", "Button"),
    "panel": ("AlternateBase", "ToolTipBase"),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText", "HighlightedText"),
    "muted": ("PlaceholderText",),
    "selection": ("Highlight",),
    "accent": ("Accent", "Link", "LinkVisited"),
}


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.dark = False
        self.scale = 1.0
        self._choice = "system"
        self.installed = False
        self._tokens: dict[str, list[str]] = tomllib.loads((RESOURCES / "themes/colors.toml").read_text("utf-8"))

    def apply(self, settings: Settings) -> None:
        """Dress the whole application. Call it again whenever the settings change."""
        self._choice = settings.theme
        hints = QApplication.styleHints()
        if not self.installed:
            self.installed = True
            for path in (RESOURCES / "fonts").glob("*.[ot]tf"):
                QFontDatabase.addApplicationFont(str(path))
            QApplication.setStyle("Fusion")
            hints.colorSchemeChanged.connect(self._restyle)
        self.scale = min(max(settings.text_scale, MIN_SCALE), MAX_SCALE)
        hints.setColorScheme(_SCHEMES.get(self._choice, Qt.ColorScheme.Unknown))  # for the title bar
        self._restyle()

    def hex(self, token: str) -> str:
        return self._tokens[token][self.dark]

    def color(self, token: str) -> QColor:
        return QColor(self.hex(token))

    def scaled(self, pixels: float) -> int:
        """A length that grows with the text."""
        return round(pixels * self.scale)

    def font(self, size: str = "body", *, bold: bool = False, mono: bool = False) -> QFont:
        font = QFont(CODE_FAMILY if mono else TEXT_FAMILY)
        font.setPixelSize(self.scaled(TEXT_PIXELS[size]))
        font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
        return font

    def _restyle(self) -> None:
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        self.dark = _SCHEMES.get(self._choice, application.styleHints().colorScheme()) == Qt.ColorScheme.Dark
        sheet = Template((RESOURCES / "themes/window.qss").read_text("utf-8")).substitute(
            {token: self.hex(token) for token in self._tokens},
            **{size: f"{self.scaled(pixels)}px" for size, pixels in TEXT_PIXELS.items()},
            mono=CODE_FAMILY,
            icons=(RESOURCES / "icons").as_posix(),
        )
        if sheet == application.styleSheet():
            return
        palette = QPalette(self.color("page"))
        for token, roles in _PALETTE.items():
            for role in roles:
                palette.setColor(QPalette.ColorRole[role], self.color(token))
        application.setPalette(palette)
        application.setFont(self.font())
        application.setStyleSheet(sheet)
        self.changed.emit()


theme = Theme()

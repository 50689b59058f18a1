"""Colours, type and icons. `theme` is the look in force; widgets that paint themselves read it as they paint."""

from desktop.theme.icons import icon, paint_icon
from desktop.theme.look import theme

__all__ = ["icon", "paint_icon", "theme"]

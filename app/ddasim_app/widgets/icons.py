"""Icons in the current theme's text color."""

from functools import cache
from pathlib import Path

import qtawesome
from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QGuiApplication, QIcon, QIconEngine, QPainter, QPixmap

_clones: list[QIconEngine] = []


@cache
def get_icon(symbol: str) -> QIcon:
    """Return the Material Design icon `symbol`, or a null icon if it is empty."""
    if not symbol:
        return QIcon()
    engine = _ThemedIconEngine(symbol)
    engine.get_themed_icon()  # loads the icon fonts outside of a paint event
    return QIcon(engine)


class _ThemedIconEngine(QIconEngine):
    def __init__(self, symbol: str) -> None:
        super().__init__()
        self._symbol = symbol

    def clone(self) -> QIconEngine:
        # Qt takes ownership of the clone, but PySide frees it unless Python holds a reference.
        _clones.append(_ThemedIconEngine(self._symbol))
        return _clones[-1]

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        self.get_themed_icon().paint(painter, rect, mode=mode, state=state)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        return self.get_themed_icon().pixmap(size, 1.0, mode, state)

    def get_themed_icon(self) -> QIcon:
        return _create_colored_icon(self._symbol, QGuiApplication.palette().text().color().name())


@cache
def _create_colored_icon(symbol: str, color: str) -> QIcon:
    icon: QIcon = _load_font().icon(f"mdi6.{symbol}", color=color, color_disabled="#909090")
    return icon


@cache
def _load_font() -> qtawesome.IconicFont:
    """`qtawesome.icon` would load and hash all twelve of its fonts."""
    directory = Path(qtawesome.get_fonts_info()[0])
    [font], [charmap] = (directory.glob(f"materialdesignicons6-*.{suffix}") for suffix in ("ttf", "json"))
    return qtawesome.IconicFont(("mdi6", font.name, charmap.name))

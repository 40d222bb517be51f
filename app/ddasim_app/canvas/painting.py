"""Painting a panel's contents, in pixels."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPalette, QPen

from ddasim.experiment.views import ReferenceLine
from ddasim.models.contract import Float64Array
from ddasim.plots import styles
from ddasim.plots.spec import Graph, Grid, Panel, Series
from ddasim_app.canvas.marks import (
    MARKER_RADIUS,
    compute_grid_rgb,
    create_line_pen,
    create_polygon,
    paint_bar,
    paint_markers,
    with_alpha,
)
from ddasim_app.canvas.transform import PixelTransform

# Above this many points in a panel, lines are one pixel wide and not antialiased, which is about ten times faster.
_MAX_ANTIALIASED_POINTS = 3000
_MIN_MARKER_SPACING = 9  # pixels
_PINNED_OPACITY = 0.35
_BACKGROUND_OPACITY = 0.15  # of the other series, while one is highlighted


def exceeds_point_budget(visible_series: Sequence[Series]) -> bool:
    return sum(len(series.x) for series in visible_series) > _MAX_ANTIALIASED_POINTS


class PanelPainter:
    def __init__(self, painter: QPainter, transform: PixelTransform, palette: QPalette) -> None:
        self._painter, self._transform, self._palette = painter, transform, palette
        self._text_color = palette.text().color()

    def paint_panel(self, panel: Panel, visible_series: Sequence[Series], highlighted_name: str = "") -> None:
        """The series called `highlighted_name` is drawn in front, and the others are faded."""
        self._paint_background(panel)
        is_smooth, opacity = not exceeds_point_budget(visible_series), self._painter.opacity()
        # A panel over the point budget has about 200 markers in all.
        width = self._transform.rect.width()
        marker_spacing = _MIN_MARKER_SPACING if is_smooth else width / max(2, 200 // len(visible_series))
        for series in sorted(visible_series, key=lambda series: series.name == highlighted_name != ""):
            factor = _PINNED_OPACITY if series.is_pinned and series.kind != "bars" else 1
            factor *= _BACKGROUND_OPACITY if highlighted_name not in ("", series.name) else 1
            self._painter.setOpacity(opacity * factor)
            self._paint_series(series, is_smooth, marker_spacing)
        self._painter.setOpacity(opacity)
        if panel.grid:
            self._paint_grid(panel.grid)
        if panel.graph:
            self._paint_graph(panel.graph)
        for line in panel.reference_lines:
            self._paint_reference_line(line, visible_series)

    def _paint_background(self, panel: Panel) -> None:
        painter, transform, rect = self._painter, self._transform, self._transform.rect
        if interval := panel.shaded:
            shaded_rect = transform.map_rect(interval.start, interval.end, *transform.y_range)
            painter.fillRect(shaded_rect, with_alpha(self._text_color, 0.08))
        for row, interval in enumerate(reversed(panel.timeline)):
            bar_rect = transform.map_rect(interval.start, interval.end, row - 0.3, row + 0.3)
            painter.fillRect(bar_rect, with_alpha(self._text_color, 0.6))
        painter.setPen(QPen(with_alpha(self._text_color, 0.25), 0))
        for x in [section.start for section in panel.sections[1:]] + [0.0] * panel.is_horizontal:
            painter.drawLine(QLineF(transform.map_x(x), 0, transform.map_x(x), rect.height()))
        if panel.series and not panel.is_horizontal:
            painter.drawLine(QLineF(0, transform.map_y(0), rect.width(), transform.map_y(0)))

    def _paint_reference_line(self, line: ReferenceLine, visible_series: Sequence[Series]) -> None:
        painter, rect = self._painter, self._transform.rect
        position = (self._transform.map_x if line.axis == "x" else self._transform.map_y)(line.value)
        if not 0 <= position <= (rect.width() if line.axis == "x" else rect.height()):
            return
        metrics = painter.fontMetrics()
        label_width = metrics.horizontalAdvance(line.label) + 4
        if line.axis == "x":
            segment = QLineF(position, 0, position, rect.height())
            anchor = QPointF(
                position + (4 if position + label_width < rect.width() else -label_width), metrics.ascent()
            )
        else:
            segment = QLineF(0, position, rect.width(), position)
            baseline = position + (-4 if position > metrics.height() else 14)
            boxes = [
                QRectF(x, baseline - metrics.ascent(), label_width, metrics.height())
                for x in (rect.width() - label_width, 4)
            ]
            anchor = QPointF(min(boxes, key=lambda box: self._count_points(box, visible_series)).left(), baseline)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(with_alpha(self._text_color, 0.75), 1, Qt.PenStyle.DashLine))
        painter.drawLine(segment)
        if line.label:
            label_rect = QRectF(metrics.boundingRect(line.label)).translated(anchor).adjusted(-2, 1, 2, -1)
            painter.fillRect(label_rect, with_alpha(self._palette.base().color(), 0.8))
            painter.drawText(anchor, line.label)

    def _count_points(self, box: QRectF, all_series: Sequence[Series]) -> int:
        pixels = (self._transform.map_points(series.x, series.y) for series in all_series)
        return sum(
            int(np.sum((box.left() <= x) & (x <= box.right()) & (box.top() <= y) & (y <= box.bottom())))
            for x, y in pixels
        )

    def _paint_series(self, series: Series, is_smooth: bool, marker_spacing: float) -> None:
        painter, transform = self._painter, self._transform
        is_finite, is_line = np.isfinite(series.y), series.kind in ("line", "trace")
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_smooth and is_line)
        if is_line:
            self._paint_lines(series, is_smooth)
        elif series.kind == "bars":
            for position, value in zip(series.x[is_finite].tolist(), series.y[is_finite].tolist(), strict=True):
                paint_bar(painter, series, self._palette, transform.get_bar_rect(position, series.width * 0.46, value))
        self._paint_error_bars(series, styles.find_isolated_points(series) if is_line else is_finite)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if series.subjects is not None and not is_line:
            painter.setPen(QPen(with_alpha(self._text_color, 0.5), 3, c=Qt.PenCapStyle.RoundCap))
            positions = series.x + np.linspace(-0.3, 0.3, len(series.subjects))[:, None] * series.width
            has_value = np.isfinite(series.subjects)
            painter.drawPoints(create_polygon(*transform.map_points(positions[has_value], series.subjects[has_value])))
        if series.is_pinned and is_line and not styles.find_isolated_points(series).any():
            return
        if series.kind == "line":
            x_spacing = (
                marker_spacing * abs(transform.x_range[1] - transform.x_range[0]) / max(1, transform.rect.width())
            )
            has_marker = styles.select_spaced_points(series, x_spacing)
        else:
            has_marker = is_finite & (series.kind == "points")
        if has_marker.any():
            scale = 1.4 if series.kind == "points" else 1 if transform.rect.width() > 400 else 0.75
            centers = np.column_stack(transform.map_points(series.x[has_marker], series.y[has_marker]))
            paint_markers(painter, series, self._palette, centers, MARKER_RADIUS * series.marker_scale * scale)

    def _paint_error_bars(self, series: Series, mask: np.ndarray) -> None:
        if series.spread is None:
            return
        if not (mask := mask & np.isfinite(series.spread)).any():
            return
        is_neutral = styles.has_neutral_error_bars(series)
        self._painter.setPen(QPen(self._text_color if is_neutral else QColor(styles.get_series_style(series).color), 1))
        lower_ends, upper_ends = (
            np.column_stack(self._transform.map_points(series.x, series.y + sign * series.spread))[mask].tolist()
            for sign in (-1, 1)
        )
        cap = QPointF(0, 4) if self._transform.is_horizontal else QPointF(4, 0)
        for lower_end, upper_end in zip(lower_ends, upper_ends, strict=True):
            low, high = QPointF(*lower_end), QPointF(*upper_end)
            self._painter.drawLines([QLineF(low, high), QLineF(low - cap, low + cap), QLineF(high - cap, high + cap)])

    def _paint_lines(self, series: Series, is_smooth: bool) -> None:
        painter, map_y, style = self._painter, self._transform.map_y, styles.get_series_style(series)
        x_pixels = self._transform.map_x(series.x)
        for segment in _find_visible_segments(x_pixels, series.y, self._transform.rect.width()):
            x, y = x_pixels[segment], series.y[segment]
            if series.spread is not None and np.isfinite(spread := series.spread[segment]).all():
                max_points = 400 if is_smooth else 40
                band_x, lower_y = _downsample(x, y - spread, max_points, np.minimum)
                _, upper_y = _downsample(x, y + spread, max_points, np.maximum)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(with_alpha(style.color, 0.2))
                outline_y = map_y(np.append(lower_y, upper_y[::-1]))
                painter.drawPolygon(create_polygon(np.append(band_x, band_x[::-1]), outline_y))
            painter.setPen(QPen(with_alpha(style.color, 0.22), 0))
            for values in () if series.subjects is None else series.subjects[:, segment]:
                has_value = np.isfinite(values)
                if has_value.any():
                    painter.drawPolyline(create_polygon(*_compute_envelope(x[has_value], map_y(values[has_value]))))
            painter.setPen(
                create_line_pen(style.color, style.dashes, 1.7) if is_smooth else QPen(QColor(style.color), 0)
            )
            painter.drawPolyline(create_polygon(*_compute_envelope(x, map_y(y))))

    def _paint_grid(self, grid: Grid) -> None:
        painter, transform = self._painter, self._transform
        row_count, column_count = grid.values.shape
        alpha = np.where(np.isnan(grid.values), 0, 130 if grid.text else 255)
        pixels = np.dstack([compute_grid_rgb(grid, grid.values), alpha])[::-1].astype(np.uint8).tobytes()
        image = QImage(pixels, column_count, row_count, QImage.Format.Format_RGBA8888)
        painter.drawImage(transform.map_rect(-0.5, column_count - 0.5, -0.5, row_count - 0.5), image)
        painter.setPen(self._text_color)
        for row, texts in enumerate(grid.text or ()):
            for column, text in enumerate(texts):
                cell_rect = transform.map_rect(column - 0.5, column + 0.5, row - 0.5, row + 0.5)
                painter.drawText(cell_rect, Qt.AlignmentFlag.AlignCenter, text)
        edges = [
            QLineF(*transform.map_points(*start), *transform.map_points(*end))
            for start, end in styles.compute_outline_segments(grid).tolist()
        ]
        for color, width in (("white", 4), ("black", 2)) if edges else ():
            painter.setPen(QPen(QColor(color), width))
            painter.drawLines(edges)
        cells, dot_size = styles.get_outlined_cells(grid), min(3.0, transform.rect.height() / row_count / 5)
        for color, diameter in (("black", dot_size + 2), ("white", dot_size)) if len(cells) else ():
            painter.setPen(QPen(QColor(color), diameter, c=Qt.PenCapStyle.RoundCap))
            painter.drawPoints(create_polygon(*transform.map_points(*cells.T)))

    def _paint_graph(self, graph: Graph) -> None:
        painter = self._painter
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        centers = [QPointF(*center) for center in self._transform.get_node_centers(graph).tolist()]
        for source, target, fraction in styles.list_arrows(graph):
            self._paint_arrow(centers[source], centers[target], fraction)
        for name, center in zip(graph.nodes, centers, strict=True):
            node_rect = QRectF(0, 0, max(30, painter.fontMetrics().horizontalAdvance(name) + 14), 28)
            node_rect.moveCenter(center)
            is_active = name in graph.active_nodes
            painter.setPen(QPen(self._text_color, 1))
            painter.setBrush(self._palette.text() if is_active else self._palette.base())
            painter.drawRoundedRect(node_rect, 14, 14)
            painter.setPen(self._palette.base().color() if is_active else self._text_color)
            painter.drawText(node_rect, Qt.AlignmentFlag.AlignCenter, name)

    def _paint_arrow(self, start: QPointF, end: QPointF, fraction: float) -> None:
        """`fraction` is the weight divided by the graph's limit."""
        control_point = get_arrow_midpoint(start, end) * 2 - (start + end) / 2
        if (distance := QLineF(end, control_point).length()) < 1:
            return
        width, color = 0.7 + 4.5 * abs(fraction), styles.POSITIVE_COLOR if fraction > 0 else styles.NEGATIVE_COLOR
        direction = (control_point - end) / distance
        tip, base = end + direction * 19, end + direction * (26 + 1.5 * width)
        path = QPainterPath(start)
        path.quadTo(control_point, base)
        self._painter.strokePath(path, create_line_pen(color, () if fraction > 0 else (3, 1.5), width))
        normal = QPointF(-direction.y(), direction.x()) * (3 + width * 0.9)
        self._painter.setPen(Qt.PenStyle.NoPen)
        self._painter.setBrush(QColor(color))
        self._painter.drawPolygon([tip, base + normal, base - normal])


def get_arrow_midpoint(start: QPointF, end: QPointF) -> QPointF:
    """An arrow curves to one side, so that the two arrows between a pair of nodes do not overlap."""
    offset = end - start
    return (start + end) / 2 + QPointF(-offset.y(), offset.x()) * 0.06


def _find_visible_segments(x_pixels: Float64Array, y: Float64Array, width: float) -> list[slice]:
    """Return the index ranges of two or more consecutive finite points that reach into 0 to `width`."""
    is_visible = np.isfinite(y)
    is_visible[:-1] &= ~(x_pixels[1:] < 0)
    is_visible[1:] &= ~(x_pixels[:-1] > width)
    return [slice(start, stop) for start, stop in styles.find_true_runs(is_visible) if stop - start > 1]


def _downsample(
    x: Float64Array, y: Float64Array, max_points: int, reducer: np.ufunc
) -> tuple[Float64Array, Float64Array]:
    if len(x) <= max_points:
        return x, y
    starts = np.arange(0, len(x), math.ceil(len(x) / max_points))
    return np.append(x[starts], x[-1]), np.append(reducer.reduceat(y, starts), y[-1])


def _compute_envelope(x: Float64Array, y: Float64Array) -> tuple[Float64Array, Float64Array]:
    """Where points are denser than pixels, keep only the minimum and maximum of each two pixels."""
    bin_count = max(1, int(abs(x[-1] - x[0]) / 2))
    if len(x) <= 3 * bin_count:
        return x, y
    bin_x, minima = _downsample(x, y, bin_count, np.minimum)
    _, maxima = _downsample(x, y, bin_count, np.maximum)
    return np.repeat(bin_x, 2), np.column_stack([minima, maxima]).ravel()

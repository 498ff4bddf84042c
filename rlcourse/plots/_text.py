"""Text in figures: drawn as typed, in a font that has its glyphs, at a size that fits."""

import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any
from weakref import WeakSet

import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from rlcourse.plots.style import INK, TEXT

SMALLEST = 6.5  # points
_told: WeakSet = WeakSet()  # figures whose missing font has been reported


def numerals(values: Any, decimals: int | None = None) -> list[str]:
    """Write numbers briefly; by default, to the third digit of the largest."""
    values = np.asarray(values, dtype=float).ravel()
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if decimals is None:
        decimals = 0 if largest >= 99.5 else 1 if largest >= 10 else 2 if largest >= 0.1 else None
    if decimals is None or largest >= 1e6:
        written = [f"{value:z.2g}" for value in values]
    else:
        written = [f"{value:z.{decimals}f}" for value in values]
        written = [text.rstrip("0").rstrip(".") if "." in text else text for text in written]
    return [text.replace("-", "−").replace("inf", "∞").replace("nan", "NaN") for text in written]


def ems(text: str) -> float:
    """Estimate the width of the longest line, in units of the font size."""

    def width(letter: str) -> float:
        wide = unicodedata.east_asian_width(letter) in "WF"
        narrow = 0.33 if letter in " .,:;ijl" else 0.4 if letter in "frt()-" else 0.64
        return 1 if wide else 0.85 if letter in "−+mwMW" else narrow

    return max(sum(map(width, line)) for line in text.split("\n")) or 1


class FittedText(Text):
    """Text whose size is set in data units, so that it fits its cell in a panel of any size."""

    def __init__(
        self, *args: Any, em: float, largest: float, keep: bool, short: str, **style: Any
    ) -> None:
        super().__init__(*args, **style)
        self.em, self.largest, self.keep, self.fits = em, largest, keep, True
        self.full, self.short = self.get_text(), short
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        (x0, _), (x1, _) = self.get_transform().transform([(0, 0), (self.em, 0)])
        points = abs(x1 - x0) / renderer.points_to_pixels(1)
        if self.short:
            self.set_text(self.short if points < TEXT else self.full)
            points = points if points >= TEXT else min(2.2 * points, TEXT)
        self.fits = points >= SMALLEST or self.keep
        if self.fits:
            self.set_fontsize(min(max(points, SMALLEST), self.largest))
            super().draw(renderer)


class TickThinner(Artist):
    """Hides the minor tick labels of an x axis that would run into another label.

    It acts when the figure is drawn, since the axis may be made logarithmic after it is plotted.
    """

    zorder = -1  # before the axis

    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self.axis = axis
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        kept = [label.get_window_extent(renderer) for label in self._in_view(minor=False)]
        for label in self._in_view(minor=True):
            box = label.get_window_extent(renderer)
            crowded = box.padded(renderer.points_to_pixels(3)).count_overlaps(kept)
            label.set_alpha(0 if crowded else None)
            if not crowded:
                kept.append(box)

    def _in_view(self, minor: bool) -> list[Text]:
        low, high = sorted(self.axis.get_view_interval())
        slack = 1e-9 * (high - low)
        labels = [label for label in self.axis.get_ticklabels(minor=minor) if label.get_text()]
        return [label for label in labels if low - slack <= label.get_position()[0] <= high + slack]


def write(
    ax: Axes,
    xy: Any,
    text: str,
    em: float,
    *,
    largest: float = 20,
    keep: bool = False,
    short: str = "",
    **style: Any,
) -> None:
    """Centre text on a point, at a size of `em` x-units. Unless kept, it goes when too small.

    A letter given as `short` stands in for it wherever it would be smaller than the style's text.
    """
    style = {"ha": "center", "va": "center_baseline", "color": INK, "zorder": 6, **style}
    if "\n" in text:
        style["va"] = "center"
    style |= {"largest": largest, "keep": keep, "short": short, "clip_on": False}
    ax.add_artist(FittedText(*xy, text, em=em, **style))


def name_ticks(axis: Axis, names: Sequence[str], most: int) -> None:
    """Label positions 0, 1, ... with names, skipping evenly so that `most` at most remain."""
    steps = (digit * 10**power for power in range(8) for digit in (1, 2, 5))
    step = next(step for step in steps if len(names) <= step * max(most, 2))
    axis.set_ticks(range(0, len(names), step), list(names[::step]))
    as_typed(axis.get_ticklabels())


def finish(ax: Axes, title: str | None, default: str, xlabel: str = "", ylabel: str = "") -> Axes:
    """Add the title and axis labels, and see that every text on the Axes appears as typed."""
    ax.set(title=default if title is None else title, xlabel=xlabel, ylabel=ylabel)
    as_typed([ax.title, ax.xaxis.label, ax.yaxis.label, *ax.texts])
    return ax


def as_typed(texts: Iterable[Text]) -> None:
    """Switch off mathtext, and add fallback fonts for what Matplotlib's own cannot draw."""
    for text in texts:
        text.set(parse_math=False, usetex=False)
        letters = sorted(letter for letter in set(text.get_text()) if not letter.isascii())
        own = font_manager.findfont(text.get_fontproperties()) if letters else ""
        fonts = {c: _font_with(c) for c in letters if ord(c) not in _glyphs(own)}
        text.set_fontfamily([*text.get_fontfamily(), *dict.fromkeys(filter(None, fonts.values()))])
        if missing := [letter for letter, font in fonts.items() if font is None]:
            _report(text, missing)


@cache
def _glyphs(path: str) -> frozenset[int]:
    return frozenset(FT2Font(str(path)).get_charmap())


@cache
def _installed_fonts() -> list[Any]:
    """List the fonts, regular sans-serif ones first."""
    manager = font_manager.fontManager
    # Matplotlib's saved list lacks any font that was installed after its first run.
    for path in sorted(set(font_manager.findSystemFonts()) - {f.fname for f in manager.ttflist}):
        with suppress(OSError, RuntimeError):  # bitmap fonts, which it cannot draw
            manager.addfont(path)
    # Last Resort claims every character, but draws each as a box.
    fonts = [f for f in manager.ttflist if "lastresort" not in f.name.lower().replace(" ", "")]
    return sorted(
        fonts, key=lambda f: (f.weight != 400, "Sans" not in f.name, " SC" not in f.name, f.name)
    )


@cache
def _font_with(letter: str) -> str | None:
    for font in _installed_fonts():
        with suppress(OSError, RuntimeError):  # removed since the list was saved
            if font.style == "normal" and ord(letter) in _glyphs(font.fname):
                return font.name
    return None


def _report(text: Text, missing: list[str]) -> None:
    """Give one message per figure, in place of Matplotlib's warning for each glyph."""
    for letter in missing:
        warnings.filterwarnings("ignore", message=rf"Glyph {ord(letter)} \(")
    if text.figure not in _told:
        _told.add(text.figure)
        warnings.warn(
            f"No installed font can draw {text.get_text()!r}, so the figure shows boxes. Install "
            "the Noto font for that script and restart the kernel. For Chinese it is Noto Sans "
            "CJK (on Debian or Ubuntu: sudo apt install fonts-noto-cjk).",
            stacklevel=2,
        )

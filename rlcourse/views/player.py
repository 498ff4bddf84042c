"""A sequence of frames with back, forward, play and a slider, which needs no kernel."""

import base64
import html
import io
import json
from dataclasses import dataclass
from importlib import resources
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Player:
    """Shows itself as the last line of a cell. Where scripts may not run, `still` shows instead."""

    title: str
    data: dict[str, Any]  # what player.js draws
    still: bytes

    def __repr__(self) -> str:
        return f"Step-through view: {self.title}, {len(self.data['frames'])} frames"

    def _repr_html_(self) -> str:
        frames = json.dumps(self.data, ensure_ascii=False, separators=(",", ":"))
        frames = html.escape(frames, quote=False).replace("'", "&#39;")
        script = resources.files(__package__).joinpath("player.js").read_text(encoding="utf-8")
        return (
            f"<div class=\"rl-player\" data-frames='{frames}'>"
            f'<img alt="{html.escape(self.title)}" style="max-width: 100%" '
            f'src="data:image/png;base64,{encoded(self.still)}"></div><script>{script}</script>'
        )


def encoded(png: bytes) -> str:
    return base64.b64encode(png).decode()


def png_of(ax: Axes) -> bytes:
    """Return the picture of an Axes' whole figure, and close that figure."""
    figure, file = ax.get_figure(root=True), io.BytesIO()
    assert figure is not None
    try:
        figure.savefig(file, format="png")
    finally:
        plt.close(figure)
    return file.getvalue()

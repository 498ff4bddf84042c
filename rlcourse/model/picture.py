"""The frame that `MDPEnv.render` returns: [height, width, 3] bytes."""

import math

import numpy as np
from PIL import Image, ImageDraw

from rlcourse.model import colours
from rlcourse.model.dynamics import Dynamics
from rlcourse.model.layout import GridLayout, RoomsLayout

PIXELS = 400
CELL_COLOURS = {"#": colours.WALL, "G": colours.GOAL, "H": colours.DANGER, "C": colours.DANGER}


def picture(mdp: Dynamics, s: int) -> np.ndarray:
    """Show the agent in state s. A model with no grid or rooms gets one cell per state."""
    if isinstance(mdp.layout, RoomsLayout):
        return _ring_of_rooms(mdp.allowed, mdp.layout.goal, s)
    if isinstance(mdp.layout, GridLayout):
        return _grid(mdp.layout, s)
    side = math.isqrt(mdp.n_states - 1) + 1
    cells = np.full(side * side, "#")
    cells[: mdp.n_states] = np.where(mdp.terminal, "G", ".")
    return _grid(GridLayout(cells.reshape(side, side)), s)


def _grid(layout: GridLayout, s: int) -> np.ndarray:
    frame = np.full((*layout.shape, 3), colours.FLOOR, dtype=np.uint8)
    for kind, colour in CELL_COLOURS.items():
        frame[layout.cells == kind] = colour
    frame.reshape(-1, 3)[[end for end, pay in layout.payouts.items() if pay < 0]] = colours.DANGER
    frame.reshape(-1, 3)[s] = colours.AGENT
    size = max(PIXELS // max(layout.shape), 1)
    frame = frame.repeat(size, axis=0).repeat(size, axis=1)
    if size >= 8:
        frame[::size] = frame[:, ::size] = frame[-1] = frame[:, -1] = colours.WALL
    return frame


def _ring_of_rooms(doors: np.ndarray, goal: int, s: int) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, len(doors), endpoint=False)
    centres = (PIXELS * (0.5 + 0.38 * np.column_stack([np.sin(angles), -np.cos(angles)]))).tolist()
    radius = PIXELS * min(0.08, 1 / len(doors))
    image = Image.new("RGB", (PIXELS, PIXELS), "white")
    pen = ImageDraw.Draw(image)
    for room, other in np.argwhere(doors):
        pen.line(centres[room] + centres[other], fill=colours.WALL, width=2)
    for room, centre in enumerate(centres):
        fill = colours.AGENT if room == s else colours.GOAL if room == goal else colours.FLOOR
        pen.circle(centre, radius, fill=fill, outline=colours.WALL)
        ink = "white" if room in (s, goal) else "black"
        pen.text(centre, str(room), fill=ink, anchor="mm", font_size=max(radius, 1))
    return np.array(image)

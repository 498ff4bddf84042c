"""The course's colours, for figures, step-through views and rendered frames alike."""

from PIL.ImageColor import getrgb

# Okabe and Ito's colours, which colour-blind readers can tell apart, and two neutrals.
PALETTE = {
    "blue": "#0072B2",
    "orange": "#E69F00",
    "green": "#009E73",
    "red": "#D55E00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "yellow": "#F0E442",
    "grey": "#7F868C",
    "ink": "#22272B",
}
# Backgrounds, pale enough to write on wherever there is something to write.
FILLS = {
    "floor": "#FAF7F0",
    "wall": "#4A4F54",
    "blank": "#E4E4E4",
    "goal": "#BFE6D6",
    "danger": "#F6C9A8",
}
# Rendered frames are arrays of (red, green, blue).
FLOOR, WALL = (getrgb(FILLS[name]) for name in ("floor", "wall"))
GOAL, DANGER, AGENT = (getrgb(PALETTE[name]) for name in ("green", "red", "blue"))

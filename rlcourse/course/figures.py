"""The lectures' key figures as files. A cell tagged `figure:NAME` gives `NN_NAME.png`."""

import base64
import re
from pathlib import Path

from rlcourse._files import write_atomically
from rlcourse.course import lectures


def key_figures(notebook: Path) -> dict[str, bytes]:
    """Return the stored picture of each tagged cell, by file name."""
    figures = {}
    for cell in lectures.read(notebook).cells:
        for tag in cell.metadata.get("tags", []):
            if not tag.startswith("figure:"):
                continue
            name, outputs = tag.removeprefix("figure:"), cell.get("outputs", [])
            pictures = [o.data["image/png"] for o in outputs if "image/png" in o.get("data", {})]
            if not re.fullmatch(r"[\w-]+", name) or len(pictures) != 1:
                raise ValueError(
                    f"{notebook.name}: the tag {tag!r} needs a name of letters, digits and "
                    "underscores, and a cell with exactly one stored picture."
                )
            if (file := f"{lectures.number(notebook.name)}_{name}.png") in figures:
                raise ValueError(f"{notebook.name}: two cells have the tag {tag!r}. Rename one.")
            figures[file] = base64.b64decode(pictures[0])
    return figures


def write_figures(notebooks: list[Path], folder: Path) -> int:
    """Write the figures of these notebooks; return how many there are."""
    figures, owners = {}, dict[str, Path]()
    for path in notebooks:
        for name, png in key_figures(path).items():
            if name.lower() in owners:  # Windows and macOS ignore the case of a name
                raise ValueError(
                    f"{owners[name.lower()]} and {path} would both write {name}. "
                    "Rename one tag, or name only one of the notebooks."
                )
            figures[name], owners[name.lower()] = png, path
    folder.mkdir(parents=True, exist_ok=True)
    for name, png in figures.items():
        write_atomically(folder / name, png)
    return len(figures)

"""Which course a command means, going by the folder that the user is in."""

from pathlib import Path

from rlcourse.course import lectures
from rlcourse.course.record import RECORD

OWN_COPY = "my-course"


def clone() -> Path | None:
    """Return the clone that this package runs from, if the user is inside it."""
    root = lectures.folder().parent
    return root if root != lectures.PACKAGE and Path.cwd().is_relative_to(root) else None


def copy(home: Path | None = None) -> Path:
    """Return the user's copy, or where it is to be made: in `home`, in the clone, or here."""
    for folder in [Path.cwd(), *Path.cwd().parents, Path.cwd() / OWN_COPY]:
        if (folder / RECORD).exists():
            return folder
    return (home or clone() or Path.cwd()) / OWN_COPY


def course(home: Path | None = None) -> Path | None:
    """Return the nearest folder of lectures; failing that the user's copy, or the clone's own."""
    for folder in [Path.cwd(), *Path.cwd().parents]:
        if (folder / RECORD).exists():
            return folder
        if folder == clone() or (folder == Path.cwd() and (folder / OWN_COPY / RECORD).exists()):
            break
        # Further up, a stray notebook does not make a course.
        if any(folder.glob("*.ipynb" if folder == Path.cwd() else "[0-9][0-9]_*.ipynb")):
            return folder
    if (copy(home) / RECORD).exists():
        return copy(home)
    return lectures.folder() if home or clone() else None


def notebooks(given: list[Path], folder: Path) -> list[Path]:
    """List the notebooks given by path, or by their name or number in the folder; or all its."""
    paths = []
    for path in given:
        matches = [
            match
            for match in sorted(folder.glob("*.ipynb"))
            if str(path) in (match.name, match.stem) or str(path).zfill(2) == match.name[:2]
        ]
        if len(matches) > 1 and not path.exists():
            names = " or ".join(match.name for match in matches)
            raise ValueError(f"{path} could be {names}. Give the whole name.")
        paths += [path] if path.exists() or not matches else matches
    return list(dict.fromkeys(lectures.find(paths or [folder])))


def figures(notebook: Path, *, named: bool) -> Path:
    """Return the folder for a notebook's figures. The clone's is for the course's own alone."""
    if lectures.is_own(notebook):
        return (clone() or Path.cwd()) / "figures"
    return (Path.cwd() if named and not clone() else notebook.parent) / "figures"

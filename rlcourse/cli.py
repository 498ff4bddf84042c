"""The `rlcourse` command."""

import argparse
import sys
from pathlib import Path
from urllib.parse import quote

from rlcourse.course import copies, decks, execute, figures, lectures

OWN_COPY = Path("my-course")


def copy(folder: Path) -> None:
    """Make your own copy of the lectures, or update it. Edited files are never overwritten."""
    written, kept = copies.copy_course(lectures.folder(), folder)
    print(f"Wrote {len(written)} files to {folder}.")
    for name in kept:
        print(f"Kept your {name}. For the course's version, rename yours and copy again.")


def lab(folder: Path | None) -> None:
    """Open a folder of lectures in JupyterLab; by default your own copy, ./my-course."""
    from jupyterlab.labapp import LabApp  # slow to import, and only needed here

    if folder is None:
        folder = Path() if Path(copies.RECORD).exists() else OWN_COPY
        copy(folder)
    first = lectures.find([folder])[0].resolve()
    # Jupyter's own defaults keep its token and listen on loopback only.
    page = f"/lab/tree/{quote(first.name)}"
    LabApp.launch_instance([f"--ServerApp.root_dir={first.parent}", f"--LabApp.default_url={page}"])


def slides(folder: Path, notebooks: list[Path]) -> None:
    """Write one self-contained HTML deck per lecture into a folder."""
    for path in lectures.find(notebooks):
        print(decks.write_deck(path, folder))


def execute_in_place(notebooks: list[Path], refresh: str | None) -> None:
    """Run lectures in fresh kernels and store their outputs."""
    for path in lectures.find(notebooks):
        seconds = execute.execute(path, refresh=refresh)
        print(f"{path.name}: {sum(seconds):.0f} s, slowest cell {max(seconds, default=0):.0f} s")


def write_figures(notebooks: list[Path]) -> None:
    """Write the lectures' key figures into ./figures."""
    print(f"Wrote {figures.write_figures(lectures.find(notebooks), Path('figures'))} figures.")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="rlcourse")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: object) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        sub.set_defaults(run=run)
        return sub

    command("lab", lab).add_argument("folder", nargs="?", type=Path)
    command("copy", copy).add_argument("folder", type=Path)
    present = command("slides", slides)
    present.add_argument("folder", type=Path)
    run = command("execute", execute_in_place)
    studies = run.add_mutually_exclusive_group()
    for flag, value, text in [
        ("--update-studies", "stale", "remake the stored studies whose code has changed"),
        ("--refresh-studies", "1", "remake all the stored studies"),
    ]:
        studies.add_argument(flag, dest="refresh", action="store_const", const=value, help=text)
    for sub in (present, run, command("figures", write_figures)):
        sub.add_argument("notebooks", nargs="*", type=Path, help="by default, the course's own")
    return top


def main(argv: list[str] | None = None) -> None:
    arguments = vars(parser().parse_args(argv))
    try:
        arguments.pop("run")(**arguments)
    except (OSError, ValueError) as error:
        sys.exit(f"rlcourse: {error}")

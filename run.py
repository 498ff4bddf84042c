"""Set the course up in .venv, then run it. Needs only Python.

python run.py                     open your own copy of the lectures, my-course/, in JupyterLab
python run.py lab DIR             open another folder
python run.py copy [DIR]          only make or update your copy
python run.py diff LECTURE        show the course's newer version of a lecture that you edited
python run.py merge LECTURE       take that version, keeping your edits and a backup
python run.py progress [DIR]      show which exercises and labs you have done, and what is next
python run.py execute [LECTURE]   run lectures and store their outputs
python run.py check [LECTURE]     run lectures under nbval
python run.py slides DIR          write one HTML deck per lecture
python run.py site DIR            build the website
python run.py assignment DIR      write a worked assignment, to mark with nbgrader
python run.py figures             write the key figures as files
python run.py setup [EXTRA ...]   only install; the extras are test, lint, site and marking
python run.py test                run the tests and the lectures (further words go to pytest)
python run.py lint                run Ruff and mypy
python run.py benchmark           measure speed against other libraries
"""

from __future__ import annotations

import hashlib
import os
import platform
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "installed.txt"  # a fingerprint, then the extras that were installed under it
COURSE_COMMANDS = ["lab", "copy", "diff", "merge", "progress"]
COURSE_COMMANDS += ["execute", "check", "slides", "site", "assignment", "figures"]
TOOLS = ["setup", "test", "lint", "benchmark"]
EXTRAS = {
    "test": "test",
    "check": "test",
    "lint": "lint",
    "benchmark": "peers",
    "site": "site",
    "marking": "marking",
}
LONGEST_ROOT = 71  # TensorFlow's deepest file then has a path of 259 characters, Windows' limit
FIRST_PLAN = """from rlcourse import planning, worlds
planning.value_iteration(worlds.gridworld(60, 60, slip=0.2), gamma=0.99)
planning.value_iteration(worlds.gridworld(4, 4), gamma=1)"""


def check_machine() -> None:
    """Say at once what pip would find out only after a long download."""
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(
            f"The course needs Python 3.11, 3.12 or 3.13, and this is {platform.python_version()}."
            "\nInstall 3.13 from python.org, then run `python3.13 run.py` (on Windows, "
            "`py -3.13 run.py`).\nOr use conda: see docs/setup.md."
        )
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        sys.exit(
            "TensorFlow and Numba no longer support Intel Macs. On Apple Silicon, install an "
            "arm64 Python.\nOtherwise use a hosted notebook: see docs/setup.md."
        )
    if sysconfig.get_platform() in ("win-arm64", "win32"):
        sys.exit(
            "TensorFlow has no build for an ARM or 32-bit Python on Windows.\nInstall Python 3.13 "
            'with python.org\'s "Windows installer (64-bit)", and run this with that Python.\n'
            "Otherwise use WSL or a hosted notebook: see docs/setup.md."
        )
    if platform.system() == "Windows" and len(str(ROOT)) > LONGEST_ROOT and not long_paths():
        sys.exit(
            f"This folder's path has {len(str(ROOT))} characters, and TensorFlow's files fit under "
            f"at most {LONGEST_ROOT}.\nMove the folder to a shorter path, such as C:\\rlcourse, or "
            "turn on long paths: see docs/setup.md."
        )


def long_paths() -> bool:
    """Say whether Windows allows paths of over 259 characters."""
    key = r"HKLM\SYSTEM\CurrentControlSet\Control\FileSystem"
    asked = subprocess.run(["reg", "query", key, "/v", "LongPathsEnabled"], capture_output=True)
    return b"0x1" in asked.stdout


def fingerprint() -> str:
    """Change whenever the pins do, or the folder moves."""
    files = [(ROOT / name).read_bytes() for name in ("constraints.txt", "pyproject.toml")]
    return hashlib.sha256(b"".join(files) + os.fsencode(ROOT)).hexdigest()


def ask(*arguments: str) -> tuple[bool, bytes]:
    """Return whether .venv's Python exists and runs these arguments, and what it printed."""
    try:
        done = subprocess.run([str(PYTHON), "-I", *arguments], capture_output=True)
    except OSError:
        return False, b""
    return done.returncode == 0, done.stdout


def works(code: str) -> bool:
    return ask("-c", code)[0]


def link_package() -> None:
    """Point .venv at this folder by a relative path.

    pip writes the whole path in UTF-8, which Python 3.11 reads in the locale's encoding. So does
    the shell, in the first line of the `rlcourse` command.
    """
    packages = "Lib/site-packages" if os.name == "nt" else "lib/*/site-packages"
    for file in VENV.glob(f"{packages}/*rlcourse.pth"):
        way = os.path.relpath(ROOT, file.parent).encode()
        if file.read_bytes() != way:
            file.write_bytes(way)
    command = VENV / "bin" / "rlcourse"
    if command.exists() and os.fsencode(VENV) not in command.read_bytes():
        command.write_text('#!/bin/sh\nexec "$(dirname "$0")/python" -P -m rlcourse "$@"\n')


def installed_extras() -> set[str] | None:
    """Return the extras in .venv, or None unless it is whole and has today's pins."""
    if not STAMP.exists() or STAMP.read_text().split()[:1] != [fingerprint()]:
        return None
    # A clash with a package of the user's own is theirs to keep; a missing one is not.
    fine, complaints = ask("-m", "pip", "check")
    whole = fine or (complaints and b"not installed" not in complaints)
    return set(STAMP.read_text().split()[1:]) if whole else None


def make_venv() -> None:
    check_machine()
    if Path(sys.prefix).resolve() == VENV.resolve():
        sys.exit(".venv must be rebuilt, but it is in use. Run `deactivate` and try again.")
    if subprocess.call([sys.executable, "-m", "venv", "--clear", str(VENV)]):
        sys.exit("Could not make .venv. On Debian or Ubuntu: sudo apt install python3-venv")


def install(extras: set[str]) -> bool:
    """Bring .venv up to date, with these extras. Return whether that succeeded."""
    link_package()
    present = installed_extras()
    if present is not None and extras <= present:
        return True
    # An install that once finished is only ever updated. One that was cut off may hold half a
    # package, which pip would take for a whole one; pip installs the course itself last.
    once_finished = "import importlib.metadata as m; m.version('rlcourse')"
    if updating := works("pass" if STAMP.exists() else once_finished):
        print("Updating .venv.", flush=True)
        if not works("import pip"):
            ask("-m", "ensurepip")
    else:
        make_venv()
        print("Installing the course into .venv. This takes a few minutes, once.", flush=True)
    wanted = f".[{','.join(sorted(extras))}]" if extras else "."
    pip = [str(PYTHON), "-m", "pip", "install", "-c", "constraints.txt", "-e", wanted]
    patience = ["--retries", "1"] if updating else []  # offline, the old install is waiting
    failed = subprocess.call([*pip, *patience], cwd=ROOT)
    link_package()
    if not failed:
        STAMP.write_text(" ".join([fingerprint(), *sorted(extras | (present or set()))]))
        print("Compiling the planners.", flush=True)  # or the first lecture would wait for that
        works(FIRST_PLAN)
    return not failed


def hand_over(*arguments: str, cwd: Path = ROOT) -> int:
    """Run a module in .venv, and leave Ctrl-C to it."""
    env = {**os.environ, "PATH": f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"}
    if arguments[0] == "rlcourse":
        env["RLCOURSE_LAUNCHER"] = str(ROOT / "run.py")  # my-course/ belongs beside it
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call([str(PYTHON), "-m", *arguments], cwd=cwd, env=env)


def main(command: str = "lab", *rest: str) -> int:
    wants_help = bool({"-h", "--help"} & {command, *rest}) or command == "help"
    if wants_help and command in COURSE_COMMANDS and works("import rlcourse"):
        return hand_over("rlcourse", command, "--help")
    if wants_help:
        print(__doc__)
        return 0
    needs = rest if command == "setup" else [command] if command in EXTRAS else []
    if command not in [*TOOLS, *COURSE_COMMANDS] or not set(needs) <= set(EXTRAS):
        sys.exit(f"There is no command `{' '.join([command, *rest])}`. Try `python run.py --help`.")
    if not install({EXTRAS[need] for need in needs}):
        if command not in COURSE_COMMANDS or not works("import rlcourse.cli, jupyterlab"):
            sys.exit("The install failed; pip's message is above. Run this again to retry.")
        print("Could not update .venv, so the course runs as it was installed.", flush=True)
    if command == "setup":
        return 0
    if command == "test":
        return hand_over("pytest", "--nbval", "-n", "2", *rest)
    if command == "lint":
        return (
            hand_over("ruff", "check") | hand_over("ruff", "format", "--check") | hand_over("mypy")
        )
    if command == "benchmark":
        return hand_over("benchmarks", *rest)
    return hand_over("rlcourse", command, *rest, cwd=Path.cwd())


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Stopped. Run this again to carry on.")

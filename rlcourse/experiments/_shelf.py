"""A stored study on disk: its own file, and a journal for each variation of it."""

import json
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rlcourse._files import write_atomically
from rlcourse.experiments._attempt import Outcome

FORMAT = 2
VARIATIONS = ".variations"

Key = tuple[str, int]  # the digest of a point of the grid, and a seed


@dataclass
class Stored:
    """The runs that one version of the code and the fixed settings has made."""

    digest: str
    parts: dict[str, str]
    runs: dict[Key, Outcome] = field(default_factory=dict)


@dataclass
class Format1:
    """Runs in the order of a recipe that knew only the learner function and the settings."""

    recipe: dict[str, Any]
    runs: list[Outcome]


def read(path: Path) -> Stored | Format1 | None:
    """Return what the file holds, or None if there is no file."""
    try:
        file = json.loads(path.read_bytes())
        if (version := int(file["format"])) == 1:
            return Format1(dict(file["recipe"]), [*map(_outcome, file["runs"])])
        if version == FORMAT:
            runs = {_key(run): _outcome(run) for run in file["runs"]}
            return Stored(str(file["digest"]), dict(file["parts"]), runs)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ValueError(
            f"{path} is not a stored study, or it is cut off. Move it away, or give another name."
        ) from None
    raise ValueError(f"{path} has format {version}, from a newer rlcourse. Upgrade to read it.")


def write(path: Path, stored: Stored) -> None:
    head = _dumps({"format": FORMAT, "digest": stored.digest, "parts": stored.parts})
    runs = ",\n".join(_line(key, outcome) for key, outcome in stored.runs.items())
    write_atomically(path, f'{head[:-1]},"runs":[\n{runs}\n]}}\n'.encode())


def rounded(outcome: Outcome) -> Outcome:
    """Keep six significant digits, so that a fresh study shows what a stored one will."""
    short = np.vectorize(lambda value: float(f"{value:.6g}"), otypes=[float])
    with np.errstate(invalid="ignore"):
        results = {n: short(v) if v.dtype.kind == "f" else v for n, v in outcome.results.items()}
    return Outcome(results, outcome.error, outcome.files)


class Journal:
    """One line for each finished run, so that a crash loses none of them."""

    def __init__(self, path: Path, digest: str) -> None:
        if not digest.isalnum():
            raise ValueError(f"{path} is not a stored study: its digest is {digest!r}.")
        self.study = path
        self.path = path.parent / VARIATIONS / f"{path.stem}-{digest}.jsonl"

    def runs(self) -> list[tuple[Key, Outcome]]:
        runs = []
        for line in self.path.read_bytes().splitlines() if self.path.is_file() else []:
            with suppress(ValueError, KeyError, TypeError):  # a line that a crash cut off
                runs.append((_key(run := json.loads(line)), _outcome(run)))
        return runs

    def prepare(self) -> None:
        """Find out now, and not after the runs, whether they can be kept."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            (self.path.parent / ".gitignore").write_text("*\n")
            tempfile.TemporaryFile(dir=self.study.parent).close()
        except OSError as error:
            raise OSError(f"A study cannot be stored at {self.study}: {error}") from None

    def add(self, key: Key, outcome: Outcome) -> None:
        with self.path.open("ab") as file:
            file.write(f"\n{_line(key, outcome)}".encode())


def set_aside(path: Path) -> bool:
    """Before a study's file is replaced, keep its runs for the code that made them.

    Return False if there are none to keep in this way: no study, or one of format 1.
    """
    try:
        stored = read(path)
    except ValueError:
        return False
    if not isinstance(stored, Stored):
        return False
    (journal := Journal(path, stored.digest)).prepare()
    kept = {_line(*run) for run in journal.runs()}
    for key, outcome in stored.runs.items():
        if _line(key, outcome) not in kept:
            journal.add(key, outcome)
    return True


def _dumps(content: Any) -> str:
    return json.dumps(content, separators=(",", ":"))


def _line(key: Key, outcome: Outcome) -> str:
    results = {name: value.tolist() for name, value in outcome.results.items()}
    run = {"point": key[0], "seed": key[1], "results": results, "error": outcome.error}
    return _dumps(run | ({"files": outcome.files} if outcome.files else {}))


def _key(run: dict[str, Any]) -> Key:
    return str(run["point"]), int(run["seed"])


def _outcome(run: dict[str, Any]) -> Outcome:
    results = {name: np.array(value) for name, value in run["results"].items()}
    return Outcome(results, str(run["error"]), dict(run.get("files", {})))

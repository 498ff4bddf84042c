"""A file of this package that a student has edited is their own code, and counts in a study.

`shipped.json` holds a digest of each file that computes results. After changing the package for
everyone, write it anew: python -m rlcourse.experiments
"""

import ast
import json
import time
from functools import cache
from pathlib import Path

from rlcourse.experiments._own import PACKAGE
from rlcourse.experiments._reach import short_hash
from rlcourse.experiments._source import tree_text

SHIPPED = Path(__file__).with_name("shipped.json")
COMPUTING = ["car", "deep", "model", "planning", "tabular", "worlds", "probes.py", "schedules.py"]
COMPUTING += ["planning/fast", "_policies.py", "experiments/scoring.py"]
IMPORTED_AT = time.time()


def digests() -> dict[str, str]:
    paths = [p for name in COMPUTING for p in [PACKAGE / name, *(PACKAGE / name).glob("*.py")]]
    return {
        path.relative_to(PACKAGE.parent).as_posix(): _digest(path.read_bytes())
        for path in sorted(paths)
        if path.is_file()
    }


def edited(libraries: set[str]) -> dict[str, str]:
    """Return the digests of the edited files that a learner with these libraries could run."""
    ours = {name for name in libraries if name.startswith("rlcourse")}
    deep = any(name.startswith("rlcourse.deep") for name in ours)
    shipped = json.loads(SHIPPED.read_bytes())
    files = {
        name: digest
        for name, digest in (digests() if ours else {}).items()
        if shipped.get(name) != digest and (deep or not name.startswith("rlcourse/deep/"))
    }
    for name in files.keys() | _edited_before:
        if IMPORTED_AT < (PACKAGE.parent / name).stat().st_mtime <= time.time():
            raise RuntimeError(f"{name} has changed since it was imported. Restart the kernel.")
    _edited_before.update(files)
    return files


_edited_before: set[str] = set()  # undoing an edit needs a restart too


@cache
def _digest(source: bytes) -> str:
    return short_hash(tree_text(ast.parse(source)))


def ship() -> None:
    SHIPPED.write_text(json.dumps(digests(), indent=0) + "\n")

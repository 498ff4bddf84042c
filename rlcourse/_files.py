"""Writing files without ever leaving half of one."""

import os
import shutil
import stat
import uuid
from pathlib import Path

ANY_WRITE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def check_writable(path: Path) -> None:
    """Refuse a read-only file, which replacing it would get past."""
    if path.exists() and not (path.stat().st_mode & ANY_WRITE and os.access(path, os.W_OK)):
        raise PermissionError(f"{path} is read-only, so it was left as it was.")


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that a crash or a full disk leaves the old one whole.

    A link is written through, and the file keeps its mode.
    """
    check_writable(path)
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

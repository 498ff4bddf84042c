"""An agent's file: a title line, a line of JSON, float32 numbers and a checksum."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from rlcourse._files import write_atomically

FORMAT = 2
TITLE = re.compile(rb"rlcourse agent, format (\d{1,9})\n")
MAX_BYTES, MAX_HEADER_BYTES = 128 * 2**20, 2**20  # room for the largest network allowed
DIGEST_BYTES = hashlib.sha256().digest_size


def write(path: Path, header: dict[str, Any], numbers: np.ndarray) -> None:
    """Replace the file whole or not at all."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {path}: there is no folder {path.parent}.")
    text = f"rlcourse agent, format {FORMAT}\n{json.dumps(header)}\n"
    content = text.encode() + numbers.astype("<f4").tobytes()
    write_atomically(path, content + hashlib.sha256(content).digest())


def read(path: Path) -> tuple[dict[str, Any], np.ndarray]:
    """Return the header, with the format's number in it, and the numbers."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is too large to be a saved agent: the limit is 128 MiB.")
    with path.open("rb") as file:
        title = file.readline(64)
        if not (match := TITLE.fullmatch(title)):
            raise ValueError(f"{path} is not a saved rlcourse agent, or is cut off at its start.")
        if int(match[1]) > FORMAT:
            raise ValueError(
                f"{path} has format {int(match[1])}, from a newer rlcourse; this one reads "
                f"formats up to {FORMAT}. Update rlcourse to load it."
            )
        line, rest = file.readline(MAX_HEADER_BYTES), file.read(MAX_BYTES)
    numbers, digest = rest[:-DIGEST_BYTES], rest[-DIGEST_BYTES:]
    if hashlib.sha256(title + line + numbers).digest() != digest:
        raise ValueError(f"{path} is cut off or damaged: its checksum does not match.")
    try:
        header = dict(json.loads(line), format=int(match[1]))
        return header, np.frombuffer(numbers, "<f4").astype(np.float32)
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: its contents cannot be read.") from error

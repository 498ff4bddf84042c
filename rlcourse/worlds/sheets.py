"""Rows, cells and numbers in text as people and spreadsheets save it."""

import csv
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

MAX_CHARACTERS = 20_000_000
SEPARATORS = ("\t", ";", ",", " ")
NUMBER = re.compile(r"[-+]?(\d+([.,]\d+)?|\.\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class Row(NamedTuple):
    number: int  # as an editor or a spreadsheet counts it
    cells: list[str]


def read_text(path: str | Path) -> str:
    """Read a UTF-8 file."""
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            return file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise ValueError(
            f'{path} is not UTF-8 text. In Excel save it as "CSV UTF-8"; in Notepad choose the '
            "encoding UTF-8."
        ) from None


def lines_of(text: str) -> list[tuple[int, str]]:
    """Return the lines that are not blank, with their numbers."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"The text is too large: the limit is {MAX_CHARACTERS:,} characters.")
    if "\0" in text:
        raise ValueError("The text holds zero bytes, so it is not plain text. Save it as UTF-8.")
    numbered = enumerate(text.lstrip("\ufeff").splitlines(), start=1)
    lines = [(n, line) for n, line in numbered if line.strip() or "\t" in line]
    lines = [(n, line) for n, line in lines if not line.startswith("```")]  # pasted from Markdown
    if not any(line.strip(' \t;,"') for _, line in lines):
        raise ValueError("The text is empty: it has no rows.")
    return lines


def split(lines: list[tuple[int, str]], separator: str) -> list[Row]:
    """Cut lines into cells. The separator " " means any white space, and "" each character."""
    rows = []
    for n, line in lines:
        if separator in (" ", ""):
            cells = line.split() if separator else list(line.strip().strip('"'))
        else:
            try:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            except csv.Error:
                cells = [line]  # too long for one cell, so this is not its separator
        rows.append(Row(n, list(map(str.strip, cells))))
    return rows


def best_separator(
    lines: list[tuple[int, str]], choices: tuple[str, ...], fits: Callable[[str], bool]
) -> str:
    """Pick the separator under which the largest share of cells make sense."""
    filled = [(n, line[:10_000]) for n, line in lines if line.strip(' \t;,"')]
    body = filled[1:][-10:] or filled  # the first line may be a title, so it only breaks ties

    def share(sample: list[tuple[int, str]], separator: str) -> float:
        cells = [cell for row in split(sample, separator) for cell in row.cells if cell]
        return sum(map(fits, cells)) / max(len(cells), 1)

    def merit(separator: str) -> tuple[float, bool]:
        return share(body, separator), share(filled[:1], separator) == 1

    if all(";" in line for _, line in body):  # then a space is inside a cell, as in 1 000
        choices = tuple(choice for choice in choices if choice != " ")
    return max(choices, key=merit)


def plain(text: str) -> str:
    """Undo what word processors and Chinese keyboards do to dots, digits and minus signs."""
    if text.isascii():
        return text
    return re.sub("[\u2212\u2013\u2014]", "-", unicodedata.normalize("NFKC", text))


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(plain(cell)) is not None


def counts_up(cells: Sequence[str]) -> bool:
    """Say whether the cells read 0, 1, 2... or 1, 2, 3..., as when they number rows or columns."""
    return len(cells) > 1 and any(
        all(cell == str(i) for i, cell in enumerate(cells, start)) for start in (0, 1)
    )


def to_number(cell: str, separator: str) -> float:
    """Read a number that has a decimal point or a decimal comma."""
    cell = plain(cell)
    # Semicolons come from the countries that write a thousand as 1.000.
    if THOUSANDS.fullmatch(cell) and ("," in cell or separator == ";"):
        whole, decimal = re.sub("[.,]", "", cell), cell.replace(",", ".")
        raise ValueError(f"{cell!r} is ambiguous. Write either {whole} or {decimal}0.")
    value = float(cell.replace(",", "."))
    if not math.isfinite(value):
        raise ValueError(f"{cell!r:.40} is too large a number.")
    return value


def margins(rows: list[Row]) -> tuple[int, int]:
    """Return the first column that any row fills, and the one after the last."""
    filled = [list(map(bool, row.cells)) for row in rows if any(row.cells)]
    return min(f.index(True) for f in filled), max(len(f) - f[::-1].index(True) for f in filled)

"""Grid maps, as text or as a spreadsheet's CSV."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_dilation

from rlcourse.model import FiniteMDP, GridLayout
from rlcourse.model.limits import MAX_STATES
from rlcourse.worlds import sheets
from rlcourse.worlds.grids import grid_mdp
from rlcourse.worlds.sheets import Row

SYMBOLS = frozenset("S.#Gsg")
LEGEND = "S (start), . (floor), # (wall), G (exit) or a number (an exit that pays it)"
SPACES = "With a number longer than one character, put spaces between all the cells."
# What people write in a cell in place of its symbol.
CELL_WORDS = re.compile(
    "s|g|start|begin|agent|goal|exit|end|finish|floor|free|empty|open|path|wall|block|pit|hole|trap"
    "|起点|开始|终点|目标|出口|空地?|路|墙|陷阱",
    re.IGNORECASE,
)


def grid_from_text(text: str, *, step_reward: float = -1.0, slip: float = 0.0) -> FiniteMDP:
    """Build a gridworld from a map: S start, . floor, # wall, G exit, or a number.

    G pays the ordinary step reward, and a number is an exit that pays that number in its place.
    Cells are single characters (`S.#G`), or are separated by spaces, commas, semicolons or tabs.
    """
    if not isinstance(text, str):
        raise TypeError('The map must be one string, such as "S.#\\n..G". load_grid reads a file.')
    return grid_mdp(parse_map(text), step_reward=step_reward, slip=slip)


def load_grid(path: str | Path, *, step_reward: float = -1.0, slip: float = 0.0) -> FiniteMDP:
    """Build a gridworld from a UTF-8 text or CSV file that holds a map as in `grid_from_text`."""
    return grid_from_text(sheets.read_text(path), step_reward=step_reward, slip=slip)


def parse_map(text: str) -> GridLayout:
    """Read a map, or name the row that is wrong."""
    _refuse_too_many_cells(sum(map(text.count, ".#")) // 2)  # a decimal point is half a cell
    lines = [(n, sheets.plain(line)) for n, line in sheets.lines_of(text)]
    compact = any(re.fullmatch(r"[^\s,;]+", line.strip()) for _, line in lines)
    separator = sheets.best_separator(lines, sheets.SEPARATORS + ("",) * compact, _is_cell)
    rows = [row for row in sheets.split(lines, separator) if any(row.cells)]
    _refuse_too_many_cells(sum(len(row.cells) - row.cells.count("") for row in rows))
    if not rows:
        raise ValueError("The map is empty: it has no rows.")
    width = sum(map(bool, rows[-1].cells))
    texts = dict(lines)
    below_titles = (i for i, row in enumerate(rows) if not _is_title(row, texts[row.number], width))
    rows = _without_numbering(rows[next(below_titles, 0) :])
    left, right = sheets.margins(rows)
    rows = [Row(row.number, row.cells[left:right]) for row in rows]
    _check_rows(rows, left)
    _refuse_numbered_edges(rows)
    _refuse_number_codes(rows)
    if not separator:
        _refuse_long_numbers(rows)

    payouts: dict[int, float] = {}
    for i, row in enumerate(rows):
        for j, cell in enumerate(row.cells):
            if cell not in SYMBOLS:
                try:
                    payouts[i * len(row.cells) + j] = sheets.to_number(cell, separator)
                except ValueError as error:
                    raise ValueError(f"Row {row.number}, cell {left + j + 1}: {error}") from None
            row.cells[j] = cell.upper() if cell in SYMBOLS else "G"
    return GridLayout(np.array([row.cells for row in rows]), payouts)


def _is_cell(cell: str) -> bool:
    return cell in SYMBOLS or sheets.is_number(cell)


def _is_title(row: Row, line: str, width: int) -> bool:
    """Tell words from a row of the map with a slip in it, which must never be dropped."""
    if _names_cells(line, width):
        return False
    cells = [cell for cell in row.cells if cell]
    text = "".join(cells)
    letters = [c for c in text if c.isalpha() and c not in SYMBOLS]
    marks = text.count(".") + text.count("#")
    if len(set(letters)) < 2 or len(letters) <= 2 * marks or all(map(_is_cell, cells)):
        return False
    if len(cells) != width:
        return len(cells) == 1 or not SYMBOLS.intersection(cells) or len(set(letters)) >= 3
    if len(text) == len(cells):
        return marks == 0 and len(set(letters)) >= 3
    return len(set(cells)) == width and not any(map(_is_cell, cells))


def _names_cells(line: str, width: int) -> bool:
    """Say whether a line spells out cells, as "Start . . Goal" does."""
    if len(re.findall("[=:]", line)) > 1:  # a legend
        return False
    line = re.sub(r"^\W?#+ (?=[^.#]*$)", "", line.strip())  # a comment's mark is no wall
    floor_or_wall = re.search(r"(?<![\w.)])[.#](?!\w)|[.#]{2}\w", line)
    words = re.findall(r"\w+", line)
    known = sum(bool(CELL_WORDS.fullmatch(word)) for word in words)
    return bool(floor_or_wall) or 2 * known > len(words) or (known > 0 and len(words) == width)


def _without_numbering(rows: list[Row]) -> list[Row]:
    """Drop the numbers of the columns and the rows, if both are there, as pandas writes them."""
    left, _ = sheets.margins(rows)
    head, *body = rows
    across = [cell for cell in head.cells if cell]
    down = ["".join(row.cells[left : left + 1]) for row in body]
    numbered = sheets.counts_up(across) and (sheets.counts_up(down) or down == across[:1])
    if numbered and all(sum(map(bool, row.cells)) == len(across) + 1 for row in body):
        return [Row(row.number, [""] * (left + 1) + row.cells[left + 1 :]) for row in body]
    return rows


def _check_rows(rows: list[Row], left: int) -> None:
    [(width, _)] = Counter(len(row.cells) for row in rows).most_common(1)
    for row in rows:
        if unknown := {cell for cell in set(row.cells) if not _is_cell(cell)}:
            j = min(map(row.cells.index, unknown))
            found = f"is {row.cells[j]!r:.40}" if row.cells[j] else "is empty"
            title = " If this row is a title, delete it." if row is rows[0] else ""
            raise ValueError(
                f"Row {row.number}, cell {left + j + 1} {found}, but a cell must be {LEGEND}. "
                f"{SPACES}{title}"
            )
        if len(row.cells) != width:
            raise ValueError(
                f"Row {row.number} has {len(row.cells)} cells, but other rows have {width}. "
                f"The map is ragged: every row must have the same length. {SPACES}"
            )


def _refuse_numbered_edges(rows: list[Row]) -> None:
    edges = {
        f"Row {rows[0].number}": rows[0].cells,
        "The first column": [row.cells[0] for row in rows],
        f"Row {rows[-1].number}": rows[-1].cells,
        "The last column": [row.cells[-1] for row in rows],
    }
    for i, (edge, cells) in enumerate(edges.items()):
        long = len(cells) > 2 and (sheets.counts_up(cells) or sheets.counts_up(cells[::-1]))
        if long or (i < 2 and cells == ["0", "1"]):  # other pairs are likelier to be exits
            raise ValueError(
                f"{edge} reads {', '.join(cells[:3])}{', ...' * (len(cells) > 3)}, so it could "
                "be numbering or a line of exits. Delete it (in pandas, header=False and "
                "index=False), or write the exits as +1, +2, with spaces between all the cells."
            )


def _refuse_number_codes(rows: list[Row]) -> None:
    """With no floor, exits out of the start's reach give away numbers that are not rewards."""
    if any("." in row.cells for row in rows):
        return
    cells = np.array([[c.upper() if c in SYMBOLS else "0" for c in row.cells] for row in rows])
    starts, numbers = cells == "S", cells == "0"
    around, beside = binary_dilation(starts, np.ones((3, 3))), binary_dilation(starts)
    if numbers.any() and (numbers & ~around | (cells == "G") & ~beside).any():
        raise ValueError(
            "The map has numbers but no floor, and every number is an exit that pays it. If they "
            "are codes, such as 0 for floor and 1 for wall, write . for floor and # for wall."
        )


def _refuse_long_numbers(rows: list[Row]) -> None:
    """Where each character is a cell, 10 could be one exit or two."""
    # Among several rows, the widths show whether 0.5 is one cell or three.
    number = re.compile(r"[1-9]\d+" if len(rows) > 1 else r"[1-9]\d+|\d\.\d+")
    for row in rows:
        border = len(rows) > 1 and len(set(row.cells)) == 1
        if not border and (found := number.search("".join(row.cells))):
            raise ValueError(
                f"Row {row.number} holds {found[0]:.20}, which could be one exit or several "
                "cells. Put spaces between all the cells."
            )


def _refuse_too_many_cells(at_least: int) -> None:
    if at_least > MAX_STATES:
        raise ValueError(f"The map is too large: the limit is {MAX_STATES:,} cells.")

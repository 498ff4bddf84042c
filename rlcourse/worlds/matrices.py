"""A house's reward matrix, from a CSV file."""

import math
import re
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from rlcourse import _settings
from rlcourse.model import FiniteMDP
from rlcourse.model.limits import check_size
from rlcourse.worlds import sheets
from rlcourse.worlds.building import NEVER_A_REWARD, NO_DOOR, ZERO_IN_DOUBT, rooms
from rlcourse.worlds.sheets import Row, counts_up, is_number

# What people and programs write for no door, besides -1 and nothing.
MARK = re.compile(r"-inf(inity)?|-∞|--?|[x×]|nan|#?n/?a|none|null", re.IGNORECASE)
# The commonest kind of number, which needs no closer look.
SIMPLE = re.compile(r"-?\d{1,99}(\.\d+)?([eE][-+]\d\d)?", re.ASCII)


def load_rooms(
    path: str | Path,
    *,
    goal: int | str | None = None,
    terminal: bool = False,
    no_door: float | None = None,
) -> FiniteMDP:
    """Build a house from a UTF-8 CSV file of its reward matrix.

    No door is -1, nothing, or a mark such as x, -, -inf or NaN. The first row, the first column or
    both may name the rooms. The settings are as in `worlds.rooms`.
    """
    R, names = parse_matrix(sheets.read_text(path))
    if no_door is not None:
        no_door = _settings.number("no_door", no_door)
    R[np.isnan(R)] = NO_DOOR if no_door is None else no_door
    if no_door is None and len(R) > 2 and 0 in R and NO_DOOR not in R:
        raise ValueError(ZERO_IN_DOUBT)
    return rooms(R, goal=goal, terminal=terminal, names=names, no_door=no_door)


def parse_matrix(text: str) -> tuple[np.ndarray, list[str] | None]:
    """Return (R, the rooms' names if any), or name the wrong row. A blank or a mark is NaN."""
    lines = sheets.lines_of(text)
    separator = sheets.best_separator(lines, sheets.SEPARATORS, _is_entry)
    rows = _without_titles(sheets.split(lines, separator))
    names, rows, order = _take_names(rows)
    if names is None:
        rows = _square_part(rows)
    elif not rows:
        raise ValueError("The file has a row of names, but no rows of rewards below it.")
    n = len(names or rows)
    check_size(n, n)
    R = np.array([_rewards(row, n, separator) for row in rows])
    if len(rows) != n:
        raise ValueError(f"The first row names {n} rooms, but {len(rows)} rows follow it.")
    _refuse_mixed_marks(rows, R, order or range(n))
    return R[:, order or slice(None)], names


def _is_mark(cell: str) -> bool:
    return MARK.fullmatch(sheets.plain(cell)) is not None


def _is_entry(cell: str) -> bool:
    return is_number(cell) or _is_mark(cell)


def _without_titles(rows: list[Row]) -> list[Row]:
    last = next((row.cells for row in reversed(rows) if any(row.cells)), None)
    if last is None:
        raise ValueError("The file is empty: it has no rows.")
    start = 0
    for i, row in enumerate(rows):
        filled = [cell for cell in row.cells if cell]
        if not filled:
            continue
        heading = filled[-1] in last[:1] or len(row.cells) == len(last) and len(filled) > 1
        if heading and _only_names(row) and row.cells is not last and _only_names(rows[i + 1]):
            heading = False  # the upper of two header rows
        if row.cells is last or heading or _is_entry(filled[0]):
            break
        start = i + 1
    return rows[start:]


def _only_names(row: Row) -> bool:
    return sum(map(bool, row.cells)) > 1 and not any(map(_is_entry, row.cells))


def _take_names(rows: list[Row]) -> tuple[list[str] | None, list[Row], list[int] | None]:
    """Return (names, the rows without them, the column that belongs to each row's room)."""
    left, right = sheets.margins(rows)
    filled = [Row(row.number, row.cells[left:right]) for row in rows if any(row.cells)]
    filled = _without_words_last(filled)
    head, *body = filled
    corner, across = head.cells[0], head.cells[1:]
    if body and len(head.cells) == len(body) == len(body[0].cells) - 1:
        corner, across = "", head.cells  # between spaces an empty corner cannot be seen
    down = [row.cells[0] for row in body]
    tails = [Row(row.number, row.cells[1:]) for row in body]
    keys_across, keys_down = ([name.casefold() for name in side] for side in (across, down))
    distinct = bool(down) and all(down) and len(set(keys_down)) == len(down)
    if all(map(_is_entry, down)) and any(_is_mark(c) or c == str(NO_DOOR) for c in down):
        distinct = False  # these are doors and missing doors, not names

    if not is_number(corner) and (across == down or keys_across == keys_down) and distinct:
        if (not corner or _is_mark(corner)) and _could_be_rewards(down, tails):
            raise _names_or_rewards(head)
        return down, tails, None
    if corner == "0" and across == down and len(down) > 2 and counts_up(down):
        raise _names_or_rewards(head)
    if not is_number(corner) and sorted(keys_across) == sorted(keys_down) and distinct:
        if not _words(down):
            raise ValueError(
                f"Row {head.number} and the first column hold the same numbers in different "
                "orders. If they are names, put them in one order; if not, write -1 in the corner."
            )
        return down, tails, [keys_across.index(key) for key in keys_down]
    extra_rows = len(filled) - len(head.cells)
    numbered = [side for side in (across, down) if counts_up(side)]
    labelled = len(numbered) == 2 or (len(across) == len(down) > 2 and numbered)
    if (_words(across) and _words(down)) or (labelled and not is_number(corner) and all(down)):
        only = sorted(set(across) ^ set(down)) or [n for n in down if down.count(n) > 1] or down
        odd = f"{only[0]!r:.40}" if only[0] else "the row or column that has no name"
        raise ValueError(
            f"Row {head.number} and the first column must name the same rooms, once each. "
            f"Correct or delete {odd}."
        )
    if (_words(head.cells) and all(head.cells)) or (extra_rows == 1 and counts_up(head.cells)):
        return head.cells, body, None
    column = [corner, *down]
    if (_words(column) and all(column)) or (extra_rows == -1 and counts_up(column)):
        return column, [Row(head.number, head.cells[1:]), *tails], None
    return None, rows, None


def _without_words_last(rows: list[Row]) -> list[Row]:
    """Move a last column of names to the front, and drop one of remarks."""
    head, last = rows[0].cells, [row.cells[-1] for row in rows[1:]]
    if any(last) and not any(map(_is_entry, last)):
        if sorted(last) == sorted(head[:-1]):
            return [Row(row.number, row.cells[-1:] + row.cells[:-1]) for row in rows]
        if head[1:-1] == [row.cells[0] for row in rows[1:]]:
            return [Row(row.number, row.cells[: len(head) - 1]) for row in rows]
    return rows


def _words(cells: list[str]) -> bool:
    """Say whether these are mostly names, as opposed to rewards with a slip among them."""
    words = sum(bool(cell) and not _is_entry(cell) for cell in cells)
    lone_mark = sum(map(_is_mark, cells)) == 1  # a room may be called x
    return 2 * words > len(cells) - lone_mark


def _could_be_rewards(labels: list[str], rows: list[Row]) -> bool:
    """Where doors pay alike both ways, the first row of rewards equals the first column too."""
    if counts_up(labels) or not all(map(_is_entry, labels)):
        return False
    entries = {"0"}.union(*(row.cells for row in rows))
    return not entries.isdisjoint(labels)


def _names_or_rewards(head: Row) -> ValueError:
    return ValueError(
        f"Row {head.number} and the first column hold the same numbers, which could be names or "
        'rewards. In their corner write "room" if they are names, and otherwise -1.'
    )


def _square_part(rows: list[Row]) -> list[Row]:
    """Drop the empty rows and columns that are only margin, and not rooms without a door."""
    left, right = sheets.margins(rows)
    filled = [row for row in rows if any(row.cells)]
    tight = [Row(row.number, row.cells[left:right]) for row in filled]
    width = max(len(row.cells) for row in rows)
    if all(all(row.cells) for row in tight) and (len(tight) == right - left or _has_no_door(tight)):
        return tight
    inner = [row for row in rows if filled[0].number <= row.number <= filled[-1].number]
    squares = {
        (tuple(row.number for row in kept), i): [Row(row.number, row.cells[i:j]) for row in kept]
        for kept in (filled, inner, rows)
        for i, j in ((left, right), (0, right), (0, width))
        if len(kept) == j - i
    }
    if len(squares) > 1:
        empty = next(row.number for row in rows if not any(row.cells))
        raise ValueError(
            f"Row {empty} is empty, so it could be a margin or a room without doors. Delete it, "
            "or write -1 for every missing door."
        )
    return next(iter(squares.values()), tight)


def _has_no_door(rows: list[Row]) -> bool:
    return any(cell == str(NO_DOOR) or _is_mark(cell) for row in rows for cell in row.cells)


def _reward(cell: str, separator: str) -> float:
    if not cell or _is_mark(cell):
        return math.nan
    if not is_number(cell):
        raise ValueError(f"{cell!r:.40} is not a number; no door is -1 or nothing.")
    return sheets.to_number(cell, separator)


def _rewards(row: Row, n: int, separator: str) -> list[float]:
    values = dict.fromkeys(row.cells, math.nan)  # most cells repeat, and each is read once
    for cell in values:
        try:
            simple = SIMPLE.fullmatch(cell) and (separator != ";" or "." not in cell)
            values[cell] = float(cell) if simple else _reward(cell, separator)
        except ValueError as error:
            where = f"Row {row.number}, reward {row.cells.index(cell) + 1}"
            raise ValueError(f"{where}: {error}") from None
    rewards = [values[cell] for cell in row.cells]
    if len(rewards) != n:
        raise ValueError(
            f"Row {row.number} has {len(rewards)} rewards, but there are {n} rooms. "
            "The matrix must be square: one row and one column for each room."
        )
    return rewards


def _refuse_mixed_marks(rows: list[Row], R: np.ndarray, own_column: Sequence[int]) -> None:
    """Beside another sign for no door, x could mean a door, NaN a lost reward, and -1 a cost."""
    signs: dict[str, int] = {}  # each with the first row that has it
    for row, rewards, own in zip(rows, R, own_column, strict=True):
        missing = np.isnan(rewards) | (rewards == NO_DOOR)
        missing[own] = False  # the diagonal is often struck out in a way of its own
        for cell in dict.fromkeys(compress(row.cells, missing.tolist())):
            signs.setdefault("-1" if is_number(cell) else sheets.plain(cell).lower(), row.number)
    if len(signs) > 1 and signs.keys() != {"", "-1"}:
        one, other = sorted(signs, key=_is_mark, reverse=True)[:2]
        fix = NEVER_A_REWARD if other == "-1" else "Use one mark, and give each door a number."
        raise ValueError(
            f"Row {signs[one]} has {one!r} and row {signs[other]} has {other or 'an empty cell'}, "
            f"so it is unclear which means no door. {fix}"
        )

"""Orders of the states that make sweeping and elimination quick."""

from typing import Any

import numpy as np

from rlcourse._compiled import jit
from rlcourse.planning.rows import Index, Rows, advantages, best_rows, rows_of

HUB = 10  # times the usual number of neighbours


def outward(rows: Rows, sources: np.ndarray) -> np.ndarray:
    """List the marked states, then those one step before them, and so on; then the rest alike."""
    return _breadth_first(*_predecessors(rows), sources)


def heading(rows: Rows) -> np.ndarray:
    """Return the policy that makes for the lowest state numbers."""
    nearness, unpaid = np.arange(len(rows.first) - 1, 0, -1.0), np.zeros(len(rows.r))
    return best_rows(rows, advantages(rows.paying(unpaid), 1.0, nearness, 0.0))


def inward(chain: Rows) -> np.ndarray:
    """List the states far from an end first, and hubs last: that makes the fewest new paths."""
    offsets, states = _predecessors(chain)
    order = _breadth_first(offsets, states, chain.end > 0)[::-1]
    neighbours = np.diff(offsets[:-1]) + (chain.stop - chain.start)
    is_hub = neighbours[order] > HUB * neighbours.sum() / max(len(order), 1)
    return order[np.argsort(is_hub, kind="stable")]


@jit
def _predecessors(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Return (offsets, states): from offsets[s] on stand the states that can lead to s."""
    n_states = len(rows.first) - 1
    offsets = np.zeros(n_states + 2, np.uint32)
    for i in range(len(rows.r)):
        for k in range(rows.start[i], rows.stop[i]):
            offsets[rows.s_next[k] + Index(2)] += 1
    for s in range(n_states + 1):
        offsets[s + 1] += offsets[s]
    states = np.empty(offsets[-1], np.uint32)
    for s in range(n_states):
        for i in rows_of(rows, s):
            for k in range(rows.start[i], rows.stop[i]):
                states[offsets[rows.s_next[k] + Index(1)]] = s
                offsets[rows.s_next[k] + Index(1)] += 1
    return offsets, states


@jit
def _breadth_first(offsets: Any, states: Any, sources: np.ndarray) -> np.ndarray:
    order, listed, n, spare = np.empty(len(sources), np.uint32), sources.copy(), 0, 0
    for s in range(len(order)):
        order[n], n = s, n + sources[s]
    for i in range(len(order)):
        while i == n:  # nothing else leads to those listed so far, so start again elsewhere
            if not listed[spare]:
                order[n], listed[spare], n = spare, True, n + 1
            spare += 1
        for k in range(offsets[order[i]], offsets[order[i] + 1]):
            if not listed[states[k]]:
                order[n], listed[states[k]], n = states[k], True, n + 1
    return order

"""The replay buffer: the most recent transitions, one to a row."""

import numpy as np

from rlcourse.deep._backend import tf
from rlcourse.model.copies import Moves

MAX_NUMBERS = 250_000_000  # a gigabyte


def as_rows(moves: Moves) -> np.ndarray:
    """Return a row (s, a, r, s_next, terminated, allowed_next) for each move."""
    parts = moves.s, moves.a, moves.r, moves.s_next, moves.terminated, moves.allowed_next
    return np.column_stack(parts)


def as_columns(rows: tf.Tensor, n_inputs: int) -> tuple[tf.Tensor, ...]:
    """Take a batch of such rows apart again."""
    s, a, r, s_next, terminated, allowed = tf.split(rows, [n_inputs, 1, 1, n_inputs, 1, -1], axis=1)
    return s, tf.cast(a[:, 0], tf.int32), r[:, 0], s_next, terminated[:, 0], allowed > 0


class ReplayBuffer:
    """A ring of rows. When it is full, the oldest are overwritten."""

    def __init__(self, capacity: int, n_inputs: int, n_actions: int) -> None:
        width = 2 * n_inputs + 3 + n_actions
        if capacity * width > MAX_NUMBERS:
            raise ValueError(
                f"buffer_size is {capacity:,}, but for observations of this length the limit is "
                f"{MAX_NUMBERS // width:,}."
            )
        self.rows = np.zeros((capacity, width), np.float32)
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, len(self.rows))

    def add(self, moves: Moves) -> None:
        new = as_rows(moves)
        self.rows[(self.added + np.arange(len(new))) % len(self.rows)] = new
        self.added += len(new)

    def sample(self, n: int, batch_size: int, rng: np.random.Generator) -> np.ndarray:
        """Draw n batches of rows evenly, with replacement."""
        return self.rows.take(rng.integers(len(self), size=(n, batch_size)), axis=0)

    def in_order(self, n: int, batch_size: int, *, ago: int) -> np.ndarray:
        """Return n batches of rows as they happened, beginning `ago` transitions before now."""
        places = self.added - ago + np.arange(n * batch_size).reshape(n, batch_size)
        return self.rows[places % len(self.rows)]

"""Exercises of lecture 05: fitting values."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rlcourse.exercises.kinds import Exercise, Question

Layers = list[tuple[np.ndarray, np.ndarray]]  # W and b of each layer


def _floats(*rows: object) -> np.ndarray:
    return np.array(rows, dtype=float)


edge_of_bowl = Question(
    "The edge of the bowl",
    answer=[0.2, 0.4, 0.002, 0.004],
    mistakes={
        "a bowl only ten times as steep. The input is in the error and in its slope too.": (
            [0.2, 0.4, 0.02, 0.04]
        ),
        "a bowl that ignores the inputs. Work out L(w) again.": [0.2, 0.4, 0.2, 0.4],
        "a slope without its 2. The derivative of z² is 2z.": ([0.4, 0.8, 0.004, 0.008]),
        "taking every overshoot for a runaway. A jump across the bowl may still land lower.": (
            [0.2, 0.2, 0.002, 0.002]
        ),
    },
    hints=[
        "Write down one step, with the slope 5 (1 + w), and add 1 to both sides.",
        "Each step multiplies 1 + w by the same number. When is it 0, and when is it below -1?",
        "With m = 10 and 20 the errors are -(1 + 10 w) and -2 (1 + 10 w).",
    ],
    explanation="""
        A step multiplies 1 + w, the signed distance from the bottom, by 1 - 5α. That is 0 at
        α = 0.2, and below -1 beyond α = 0.4. In between, descent zigzags but still closes in.

        With the larger inputs the loss is 2.5 (1 + 10 w)², or 250 (0.1 + w)², and the factor is
        1 - 500α. Inputs ten times as large need a learning rate a hundred times as small.
        """,
)


def forward(points: np.ndarray, layers: list) -> np.ndarray:
    h = points
    for W, b in layers[:-1]:
        h = np.maximum(h @ W + b, 0)
    W, b = layers[-1]
    return h @ W + b


def _faulty_forward(
    points: np.ndarray,
    layers: Layers,
    *,
    hidden: Callable[..., np.ndarray] = lambda z, b: np.maximum(z + b, 0),
    last: Callable[..., np.ndarray] = np.add,
) -> np.ndarray:
    for W, b in layers[:-1]:
        points = hidden(points @ W, b)
    W, b = layers[-1]
    return last(points @ W, b)


_SUM = (_floats([1], [1]), _floats(1))
_DOUBLE = (_floats([2]), _floats(-3))
_MIX = (_floats([1, -1], [2, 0]), _floats(0, 1))

any_depth = Exercise(
    "A network in NumPy",
    solution=forward,
    cases=[
        {"points": _floats([1, 2]), "layers": [_SUM]},
        {"points": _floats([-1, -2]), "layers": [_SUM]},
        {"points": _floats([1, 2]), "layers": [_SUM, _DOUBLE]},
        {"points": _floats([-1, -2]), "layers": [_SUM, _DOUBLE]},
        {"points": _floats([0, 0], [1, 2]), "layers": [_SUM, _DOUBLE, _DOUBLE]},
        {"points": _floats([3, -2], [0, 1], [-1, -1]), "layers": [_MIX, _MIX]},
    ],
    mistakes={
        "a ReLU on the output. A Q-value may be negative, so the last layer has none.": (
            partial(_faulty_forward, last=lambda z, b: np.maximum(z + b, 0))
        ),
        "a network with no bends. Without ReLUs, any number of layers draws a plane.": (
            partial(_faulty_forward, hidden=np.add)
        ),
        "a bias added after the ReLU. It comes first, so that it can move the kink.": (
            partial(_faulty_forward, hidden=lambda z, b: np.maximum(z, 0) + b)
        ),
        "layers with no biases. Every unit adds its own constant.": (
            lambda points, layers: forward(points, [(W, 0) for W, _ in layers])
        ),
    },
    hints=[
        "Each layer reads what the one before it gave. `pyramid` does this for two layers.",
        "Loop over `layers[:-1]`, and treat the last layer separately. How does it differ?",
    ],
    explanation="This is all that `predict` does, once the inputs have been rescaled.",
)


def repaired_loss(Q: np.ndarray, actions: np.ndarray, targets: np.ndarray) -> float:
    predictions = Q[np.arange(len(Q)), actions]  # shape (n,), like the targets
    return float(np.mean((targets - predictions) ** 2))


stuck_loss = Exercise(
    "A loss that will not reach zero",
    solution=repaired_loss,
    cases=[
        {"Q": _floats(*Q), "actions": np.array(actions), "targets": _floats(*targets)}
        for Q, actions, targets in [
            ([[1, 5]], [0], [3]),
            ([[0, 7], [4, 1]], [0, 1], [0, 1]),
            ([[1, 2], [3, 4]], [1, 0], [4, 3]),
            ([[-1, -2], [0, 0], [3, -4]], [1, 1, 0], [-1, -3, 5]),
        ]
    ],
    mistakes={
        "a broadcast loss. A column minus a vector compares every prediction with every target.": (
            lambda Q, actions, targets: np.mean(
                (targets - Q[np.arange(len(Q)), actions][:, None]) ** 2
            )
        ),
        "a broadcast loss over whole columns of Q. Each row must give just its own action.": (
            lambda Q, actions, targets: np.mean((targets - Q[:, actions]) ** 2)
        ),
        "fitting the best action. The target is for the action that was taken.": (
            lambda Q, actions, targets: np.mean((targets - Q.max(axis=1)) ** 2)
        ),
        "a sum of squares. Take their mean, so that the loss does not grow with the batch.": (
            lambda Q, actions, targets: len(Q) * repaired_loss(Q, actions, targets)
        ),
    },
    hints=[
        "Try the buggy loss on two perfect predictions, and print the shape of every array.",
        "What shape has `targets - predictions`? It should hold one error for each example.",
    ],
    explanation="""
        In the buggy loss `predictions` is a column, of shape (n, 1), and `targets` is a vector,
        of shape (n,). Their difference is an n × n square. That loss is smallest when every
        prediction is the mean target, and it then equals the variance of the targets. A batch
        of one example hides the bug.
        """,
)


def descent_step(w: np.ndarray, points: np.ndarray, targets: np.ndarray, alpha: float) -> list:
    inputs = np.column_stack([points, np.ones(len(points))])  # the bias multiplies a constant 1
    errors = targets - inputs @ w
    gradient = -2 * errors @ inputs / len(points)
    return list(w - alpha * gradient)


def _step_times(factor: Callable[[int], float]) -> Callable[..., list]:
    """Build a step that is off by a factor, which may depend on the number of examples."""
    return lambda w, points, targets, alpha: descent_step(
        w, points, targets, alpha * factor(len(points))
    )


be_the_tape = Exercise(
    "Be the tape",
    solution=descent_step,
    cases=[
        {"w": _floats(*w), "points": _floats(*p), "targets": _floats(*targets), "alpha": alpha}
        for w, p, targets, alpha in [
            ([0, 0, 0], [[1, 2]], [1], 0.1),
            ([1, -1, 2], [[2, 3]], [-1], 0.25),
            ([1, 1, 0], [[1, 0], [0, 2]], [1, 2], 0.1),
            ([0, 1, 1], [[1, 0], [-1, 2]], [3, 0], 0.1),
            ([1, 0, -1], [[1, 1], [0, -2], [3, 0]], [2, -4, 5], 0.5),
        ]
    ],
    mistakes={
        "a step uphill. Descent goes against the gradient.": _step_times(lambda n: -1),
        "a slope without the 2 that comes from the square.": _step_times(lambda n: 0.5),
        "a sum over the examples. The loss is a mean, and so is its gradient.": _step_times(float),
        "a bias that never moves. It has a slope like any other weight.": (
            lambda w, points, targets, alpha: [*descent_step(w, points, targets, alpha)[:2], w[2]]
        ),
        "a broadcast loss. Every prediction is being pulled towards the mean of all the targets.": (
            lambda w, points, targets, alpha: descent_step(w, points, targets.mean(), alpha)
        ),
    },
    hints=[
        "In section 1 the slope was the mean of -2 × error × m. What plays the part of m here?",
        "It is x for the first weight, y for the second, and 1 for the bias.",
        "Work out all three slopes before you change any weight.",
    ],
    explanation="""
        Each weight's slope is the mean of -2 × error × that weight's input. The model with no
        hidden layer is five such units side by side.
        """,
)


def centred(Q: np.ndarray) -> np.ndarray:
    return Q - Q.mean(axis=1, keepdims=True)


fit_the_gaps = Exercise(
    "Fit the gaps",
    solution=centred,
    cases=[
        {"Q": _floats([1, 3])},
        {"Q": _floats([1, 3], [10, 10])},
        {"Q": _floats([-1, -2, -6], [4, 4, 1])},
    ],
    mistakes={
        "each action's mean taken away. That can change which action is best in a state.": (
            lambda Q: Q - Q.mean(axis=0)
        ),
        "one mean for the whole array. That lowers the hill, but leaves its shape.": (
            lambda Q: Q - Q.mean()
        ),
        "broadcasting the wrong way. A vector of means is laid along each row; use a column.": (
            lambda Q: Q - Q.mean(axis=1)
        ),
        "each row's best value taken away. That keeps the order too, but we want the mean.": (
            lambda Q: Q - Q.max(axis=1, keepdims=True)
        ),
    },
    hints=[
        "There is one mean for each row. Which axis do you average over?",
        "Here broadcasting is what we want: an array (n, 5) minus a column (n, 1).",
    ],
    explanation="""
        Taking the same number from all of a state's values keeps their order and their gaps, so
        the greedy policy is still optimal. The hill is gone, and the network can spend its
        kinks on the gaps: ten units now usually reach the goal from nearly every start. The
        price is that the outputs no longer say what return to expect.
        """,
)

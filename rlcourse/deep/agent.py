"""An agent: a Q-network, and two ways to act on it."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from rlcourse import _settings
from rlcourse.deep import scaling
from rlcourse.deep.network import QNetwork
from rlcourse.model.adapter import Adapter


def epsilon_greedy(
    Q: np.ndarray,
    epsilon: float,
    rng: np.random.Generator,
    allowed: np.ndarray | bool = True,
    *,
    ties: str = "random",
) -> np.ndarray:
    """Choose an allowed column in each row: any with probability epsilon, otherwise a best one."""
    Q = np.where(allowed, Q, -np.inf)
    exploring = rng.random((len(Q), 1)) < epsilon
    best = Q.max(axis=1, keepdims=True) == Q
    lots = (1 + rng.random(Q.shape)) * allowed  # the candidate with the highest lot wins
    return np.where(exploring, lots, best * lots if ties == "random" else best).argmax(axis=1)


def _scale_inputs(name: str, value: Any) -> bool | str:
    if isinstance(value, str):
        return _settings.choice(f"{name}, if not True or False,", value, "seen")
    return _settings.switch(name, value)


class Agent:
    """Acts in an environment with Discrete actions. It does not learn.

    `env` is a model, an id, a function that makes an environment, or an environment. Discrete
    observations are read one-hot. With `scale_inputs=True`, a Box's finite bounds are mapped to
    [-2, 2]; with "seen", learning scales what it sees. `hidden` and `init` are QNetwork's.
    """

    # Each setting, with the check of any value that is assigned to it.
    SETTINGS: ClassVar[dict[str, Any]] = {
        "seed": lambda _, value: _settings.seed(value),
        "hidden": lambda _, value: value,
        "init": lambda name, value: _settings.choice(name, value, "glorot", "normal"),
        "scale_inputs": _scale_inputs,
    }
    FIXED: ClassVar[set[str]] = {*SETTINGS, "env", "first_action"}

    def __init__(
        self,
        env: Any,
        *,
        seed: int | None = 0,
        hidden: int | Sequence[int] = (64, 64),
        init: str = "glorot",
        scale_inputs: bool | str = True,
    ) -> None:
        self.seed, self.init, self.scale_inputs = seed, init, scale_inputs
        self._world = world = Adapter(env)
        self.env, self.first_action = world.env, world.first_action
        space = self.env.observation_space
        scale, offset = scaling.from_bounds(space) if self.scale_inputs is True else (1.0, 0.0)
        self.network = QNetwork(
            world.states.n_inputs,
            world.n_actions,
            hidden=hidden,
            scale=scale,
            offset=offset,
            init=init,
            seed=self.seed,
        )
        self.hidden = self.network.sizes[1:-1]
        # Separate streams, so that trying the agent out never changes what it goes on to learn.
        self._acting_rng, self._rng = np.random.default_rng(self.seed).spawn(2)

    def __setattr__(self, name: str, value: Any) -> None:
        """A setting that is assigned takes effect, or is refused."""
        if name in self.FIXED and name in vars(self):
            raise AttributeError(f"{name} is fixed when an agent is made. Make a new agent.")
        check = self.SETTINGS.get(name)
        super().__setattr__(name, check(name, value) if check else value)

    def q_values(self, observations: Any) -> np.ndarray:
        """Return Q [n, actions]. Column 0 is the environment's first action.

        In a model, an action that is not allowed is worth -inf, and a terminal state 0.
        """
        states, mdp = self._world.states, self._world.mdp
        if isinstance(states.space, gymnasium.spaces.Discrete):
            observations = np.atleast_1d(observations)
        elif isinstance(states.space, gymnasium.spaces.Box) and len(states.space.shape) < 2:
            scalars = states.n_inputs == 1 and np.ndim(observations) == 1
            return self.network.predict(np.vstack(observations) if scalars else observations)
        Q = self.network.predict(states.vectors(observations))
        if mdp is None:
            return Q
        Q = np.where(mdp.allowed[observations], Q, -np.inf)
        return np.where(mdp.terminal[observations, None], 0, Q)

    def act(self, observation: Any, action_mask: ArrayLike | None = None) -> int:
        """Return the greedy action among those allowed; of tied ones, the lowest-numbered."""
        return self.first_action + int(self._q_of_one(observation, action_mask).argmax())

    def explore(
        self, observation: Any, action_mask: ArrayLike | None = None, *, epsilon: float
    ) -> int:
        """Return an epsilon-greedy action among those allowed, with ties broken at random."""
        epsilon, Q = (
            _settings.fraction("epsilon", epsilon),
            self._q_of_one(observation, action_mask),
        )
        (column,) = epsilon_greedy(Q, epsilon, self._acting_rng, np.isfinite(Q))
        return self.first_action + int(column)

    def _q_of_one(self, observation: Any, action_mask: ArrayLike | None) -> np.ndarray:
        if np.ndim(observation if self.env.observation_space.shape else 0) > 1:
            observation = np.ravel(observation)
        Q = self.q_values([observation])
        if action_mask is None:
            return Q
        if np.shape(action_mask) != Q.shape[1:]:
            raise ValueError(
                f"action_mask must hold {Q.shape[1]} 0s and 1s, not {action_mask!r:.80}."
            )
        Q = np.where(action_mask, Q, -np.inf)
        if not np.isfinite(Q).any():
            raise ValueError("action_mask allows no action.")
        return Q

"""Any FiniteMDP, stepped as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from rlcourse.model.picture import picture
from rlcourse.model.stepping import draw_start, draw_step, steps_of


class MDPEnv(gymnasium.Env):
    """An environment that draws its steps from a model, `self.mdp`.

    Observation: the state's number. `info["action_mask"]` marks the allowed actions.
    Actions: the model's. One that is not allowed stays put and pays 0.
    Rewards: those of the outcome that was drawn.
    Start: drawn from `mdp.start`, or `options={"start": s}`.
    End: terminated as the outcome says; truncated at `mdp.cut_off` or `mdp.time_limit`.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}

    def __init__(self, mdp: Any, *, render_mode: str | None = None) -> None:
        self.mdp = mdp
        self.render_mode = check_render_mode(render_mode)
        self.observation_space = gymnasium.spaces.Discrete(mdp.n_states)
        self.action_space = gymnasium.spaces.Discrete(mdp.n_actions)
        self.s, self._steps, self._under_way = 0, 0, False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        if options and "start" in options:
            if options["start"] not in range(self.mdp.n_states):
                raise ValueError(f"The start must be a state from 0 to {self.mdp.n_states - 1}.")
            self.s = int(options["start"])
        else:
            self.s = int(draw_start(steps_of(self.mdp), self.np_random.random()))
        self._steps, self._under_way = 0, True
        return self.s, self._info()

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        check_step(action, self.mdp.n_actions, self._under_way)
        u = self.np_random.random() if self.mdp.allowed[self.s, action] else 0.0
        self._steps += 1
        drawn = draw_step(steps_of(self.mdp), self.s, int(action), self._steps, u)
        self.s, r, terminated, truncated = drawn
        self.s, self._under_way = int(self.s), not terminated
        return self.s, float(r), bool(terminated), bool(truncated), self._info()

    def render(self) -> Any:
        return picture(self.mdp, self.s) if self.render_mode else None

    def _info(self) -> dict[str, Any]:
        # int8 is what `action_space.sample(mask=...)` takes.
        return {"action_mask": self.mdp.allowed[self.s].astype(np.int8)}


def check_render_mode(render_mode: str | None) -> str | None:
    """Return a render mode that the course's environments support."""
    if render_mode not in (None, "rgb_array"):
        raise ValueError(f'render_mode must be "rgb_array" or None, but it is {render_mode!r}.')
    return render_mode


def check_step(action: Any, n_actions: int, under_way: bool) -> None:
    """Refuse an unknown action, or a step outside an episode."""
    if not under_way:
        raise gymnasium.error.ResetNeeded("No episode is under way. Call env.reset() first.")
    if np.ndim(action) or np.asarray(action).dtype.kind not in "iu" or not 0 <= action < n_actions:
        raise ValueError(f"An action is a whole number from 0 to {n_actions - 1}, not {action!r}.")

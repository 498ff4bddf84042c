"""The mean return of any policy in any environment."""

import copy
import inspect
import random
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rlcourse import _policies, _settings
from rlcourse.model import FiniteMDP
from rlcourse.model.adapter import Adapter

SIDE_BY_SIDE = 50  # episodes that share one call of a network
MAX_STEPS = 1000  # of an episode, where the environment has no time limit
MAX_EPISODES = 1_000_000

# From observations, and the actions allowed [n, actions], to the environment's own actions.
Chooser = Callable[[list[Any], np.ndarray], Any]


class Score(float):
    """A mean return, which is a plain number to everything else, with the episodes behind it."""

    returns: np.ndarray  # undiscounted, one per episode
    lengths: np.ndarray
    cut_short: int  # episodes that `max_steps` stopped; each counts what it had earned by then


def score(
    policy: Any,
    env: Any,
    *,
    episodes: int = 100,
    seed: int = 0,
    max_steps: int | None = None,
    batched: bool = False,
) -> Score:
    """Return a policy's mean undiscounted return, playing in copies of `env`.

    policy: an agent or a tabular result, which acts greedily among the allowed actions; a
        Stable-Baselines3 model; a planner's solution, or an action per state; or a function from
        an observation to an action, which also gets `action_mask` if it has that argument. With
        `batched=True` the function takes many observations at once.
    env: an environment with Discrete actions, an id, a function that makes one, or a FiniteMDP.
    seed: fixes each episode by itself, so that all policies meet the same starts.
    max_steps: stops an episode; by default at the environment's time limit, or else at 1,000.
    """
    if (episodes := _settings.count("episodes", episodes)) > MAX_EPISODES:
        raise ValueError(f"episodes is {episodes:,}, but the limit is {MAX_EPISODES:,}.")
    # A stream of its own, so that a learner with the same seed has not trained on these episodes.
    rng = np.random.default_rng([_settings.count("seed", seed, least=0), *b"score"])
    seeds = rng.integers(2**31, size=episodes).tolist()
    network = hasattr(policy, "q_values") and not hasattr(policy, "Q")
    together = batched or network or _policies.is_baselines_model(policy)
    with _global_streams_kept():
        worlds = _copies(env, min(episodes, SIDE_BY_SIDE if together else 1), seeds[0])
        limit = worlds[0].time_limit or MAX_STEPS
        limit = limit if max_steps is None else _settings.count("max_steps", max_steps)
        choose = _chooser(policy, worlds[0], batched)
        worlds[0].reset()  # only this one is seeded, and checks that the seed is obeyed
        rounds = [
            _play(choose, worlds, seeds[i : i + len(worlds)], limit)
            for i in range(0, episodes, len(worlds))
        ]
    returns, lengths, ended = map(np.concatenate, zip(*rounds, strict=True))
    result = Score(returns.mean())
    result.returns, result.lengths, result.cut_short = returns, lengths, int(np.sum(~ended))
    if result.cut_short and max_steps is None:
        warnings.warn(
            f"Some episodes had not ended after {limit:,} steps, and count what they had earned "
            "by then. Choose the limit with max_steps=.",
            stacklevel=2,
        )
    return result


def _play(
    choose: Chooser, worlds: list[Adapter], seeds: list[int], limit: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Play one episode per seed, side by side; return (returns, lengths, which ones ended)."""
    n, anything = len(seeds), np.ones(worlds[0].n_actions, dtype=bool)
    returns, lengths, ended = np.zeros(n), np.zeros(n, dtype=int), np.zeros(n, dtype=bool)
    going = {i: _begin(worlds[i], seed) for i, seed in enumerate(seeds)}  # the latest observations
    for _ in range(limit):
        masks = [worlds[i].allowed for i in going]
        allowed = np.array([anything if mask is None else mask for mask in masks])
        actions = choose(list(going.values()), allowed)
        for i, action, mask in zip(list(going), actions, allowed, strict=True):
            a = _column(action, worlds[i].first_action, mask, going[i])
            going[i], r, terminated, truncated = worlds[i].step(a)
            returns[i] += r
            lengths[i] += 1
            if terminated or truncated:
                ended[i] = True
                del going[i]
        if not going:
            break
    return returns, lengths, ended


def _begin(world: Adapter, seed: int) -> Any:
    world.env.observation_space.seed(seed + 2)  # some environments draw from their spaces
    world.env.action_space.seed(seed + 1)
    world.env.reset(seed=seed)
    return world.reset()


def _column(action: Any, first_action: int, allowed: np.ndarray, observation: Any) -> int:
    actions = range(first_action, first_action + len(allowed))
    chosen = np.asarray(action)
    if chosen.size != 1 or chosen.item() not in actions:
        raise ValueError(
            f"The actions are {actions[0]} to {actions[-1]}, but the policy chose {action!r:.80}."
        )
    if not allowed[a := int(chosen.item()) - first_action]:
        raise ValueError(
            f"At {observation!r:.80} the policy chose action {actions[a]}, which is not allowed "
            "there. A function that has the argument `action_mask` is told which are."
        )
    return a


def _chooser(policy: Any, world: Adapter, batched: bool) -> Chooser:
    if not (hasattr(policy, "q_values") or _policies.is_baselines_model(policy)):
        return _ask_function(policy, batched) if callable(policy) else _look_up(policy, world)
    flatten = _policies.needs_flattening(policy, world.states.space, world.env.action_space)

    def choose(observations: list[Any], allowed: np.ndarray) -> np.ndarray:
        batch = world.states.vectors(observations) if flatten else _batch(observations)
        if hasattr(policy, "q_values"):
            return world.first_action + _policies.greedy(policy.q_values(batch), allowed)
        return _ask_baselines(policy, batch, allowed)

    return choose


def _batch(observations: list[Any]) -> Any:
    return observations if isinstance(observations[0], tuple | dict) else np.array(observations)


def _ask_baselines(model: Any, batch: Any, allowed: np.ndarray) -> np.ndarray:
    if isinstance(batch[0], dict):
        batch = {key: np.array([observation[key] for observation in batch]) for key in batch[0]}
    if allowed.all():
        return model.predict(batch, deterministic=True)[0]
    inputs, _ = model.policy.obs_to_tensor(batch)  # `predict` knows nothing of masks
    if hasattr(model, "q_net"):
        preferences = model.q_net(inputs)
    else:
        preferences = model.policy.get_distribution(inputs).distribution.logits
    return _policies.greedy(preferences.detach().cpu().numpy(), allowed)


def _ask_function(policy: Callable[..., Any], batched: bool) -> Chooser:
    try:
        masked = "action_mask" in inspect.signature(policy).parameters
    except ValueError:  # a built-in, such as a dict's __getitem__
        masked = False

    def choose(observations: list[Any], allowed: np.ndarray) -> Any:
        given = (_batch(observations), allowed) if batched else (observations[0], allowed[0])
        # int8 is what `action_space.sample(mask=...)` takes.
        answer = policy(given[0], **({"action_mask": given[1].astype(np.int8)} if masked else {}))
        if batched and np.shape(answer)[:1] != (len(observations),):
            raise ValueError("With batched=True the policy must give one action per observation.")
        return answer if batched else [answer]

    return choose


def _look_up(policy: Any, world: Adapter) -> Chooser:
    actions = np.asarray(getattr(policy, "policy", policy))
    if actions.ndim != 1 or len(actions) != world.states.n_states:
        raise TypeError(
            "A policy is an agent, a tabular result, a solution, one action for each state, or a "
            f"function from an observation to an action; this is {policy!r:.80}."
        )
    return lambda observations, _: [actions[world.states.row(s)] for s in observations]


def _copies(source: Any, n: int, seed: int) -> list[Adapter]:
    """Make environments of our own, since a learner may be midway through an episode of its own."""
    first = Adapter(source)
    if isinstance(source, str | FiniteMDP) or callable(source):
        envs = [first.env, *(Adapter(source).env for _ in range(max(n - 1, callable(source))))]
        shared = len(envs) > 1 and envs[0].unwrapped is envs[1].unwrapped  # as by `lambda: env`
    else:
        shared = True
    if shared:
        envs = [_copy(first.env) for _ in range(n)]
    return [Adapter(env, seed=None if i else seed) for i, env in enumerate(envs[:n])]


def _copy(env: Any) -> Any:
    model = getattr(env.unwrapped, "mdp", None)  # never changes, so the copies can share it
    try:
        return copy.deepcopy(env, {id(model): model} if isinstance(model, FiniteMDP) else {})
    except Exception as error:
        raise TypeError(
            f"Scoring plays in copies, but this environment cannot be copied ({error}). "
            "Pass its id, or a function that makes a new one."
        ) from error


@contextmanager
def _global_streams_kept() -> Iterator[None]:
    """An environment may seed or draw from the global generators, which a learner may use too."""
    of_python, of_numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(of_python)
        np.random.set_state(of_numpy)  # noqa: NPY002

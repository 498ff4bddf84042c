"""Stored studies must match on every machine, so these digests may never change."""

import dataclasses
import enum
import functools
import json
from typing import NamedTuple

import numpy as np

from rlcourse import car, tabular, worlds
from rlcourse.experiments import _package
from rlcourse.experiments._reach import Reach
from rlcourse.schedules import Linear

MAZE = worlds.grid_from_text("S.#\n..G", slip=0.2)
WORDS = {"left", "right", 3}


class Kind(enum.Enum):
    PLAIN = 1


class Step(NamedTuple):
    s: int
    r: float = 0.0


@dataclasses.dataclass(frozen=True)
class Recipe:
    epsilon: object = Linear(1, 0.1)
    log: list = dataclasses.field(default_factory=list)

    @functools.cached_property
    def twice(self):
        return [self.epsilon(t) for t in (0, 1)]


class Longer(Recipe):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.log.append(Step(1))


def learner(seed, cfg, kind=Kind.PLAIN, start=Step(0)):  # noqa: B008
    name = f"r_{cfg['a']}" + f"{seed:>{cfg['b']}.2f}|{seed!r:5}" f" and {{{seed=}}}"  # fmt: skip
    table = {word: np.maximum(car.MOVES, 0) for word in WORDS if word in {"left", "up"}}
    return name, table, Longer().twice, (lambda: tabular.sarsa(MAZE, gamma=1)), "FrozenLake-v1"


def test_the_digest_is_the_same_on_every_python():
    assert Reach().digest(learner) == "e0e0620b50639580"


def test_rounding_errors_do_not_count_but_small_edits_do():
    def digest(x):
        return Reach().digest([x, np.array([x])])

    assert digest(0.1 + 0.2) == digest(0.3) != digest(0.3 + 1e-10)


def test_a_model_of_the_package_counts_by_its_problem_alone():
    game = worlds.blackjack()
    before = Reach().digest(game)
    game.kept_by_a_later_version = 1
    assert Reach().digest(game) == before


def test_the_record_of_the_package_is_up_to_date():
    shipped = json.loads(_package.SHIPPED.read_bytes())
    assert shipped == _package.digests(), "run `python -m rlcourse.experiments`"

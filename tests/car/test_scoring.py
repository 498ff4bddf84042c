from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

from rlcourse import car, plots
from rlcourse.car import steering


class Agent:
    def __init__(self, observations, actions):
        self.env = SimpleNamespace(observation_space=observations, action_space=actions)

    def q_values(self, points):
        return car.exact_q(points, gamma=0.9)[:, : self.env.action_space.n]

    def act(self, point):
        return self.q_values([point]).argmax()


@pytest.mark.parametrize(
    "spaces",
    [
        (Box(0, 10, (2,)), Discrete(3)),  # a water tank: its level and its target
        (Box(0, 10, (2,)), Discrete(5)),
        (Box(-22, 22, (2,)), Discrete(5, start=-2)),
        (Box(-22, 22, (4,)), Discrete(5)),
        (Discrete(9), Discrete(5)),
    ],
)
@pytest.mark.parametrize(
    "use",
    [
        car.scorecard,
        lambda agent: car.scorecard(agent.act),
        lambda agent: car.drives(agent, [(3, 3)]),
        plots.car_policy,
        plots.car_values,
    ],
)
def test_an_agent_from_another_world_is_refused(spaces, use):
    with pytest.raises(ValueError, match="made for another world, with observations"):
        use(Agent(*spaces))


def test_an_agent_from_ones_own_car_is_graded():
    assert car.scorecard(Agent(Box(-10, 10, (2,)), Discrete(5)), starts=20).success == 1


def test_an_agent_that_hides_its_world_must_have_five_actions():
    with pytest.raises(ValueError, match="another world"):
        car.scorecard(SimpleNamespace(q_values=lambda points: np.zeros((len(points), 3))))


def test_steering_refuses_a_model_of_the_five_action_car():
    model = SimpleNamespace(predict=None, **vars(Agent(Box(-22, 22, (2,)), Discrete(5)).env))
    with pytest.raises(ValueError, match="another world"):
        steering.scorecard(model)


@pytest.mark.parametrize(
    ("share", "shown"), [(1, "100.0%"), (0.9995, "99.95%"), (0.99999, "99.999%"), (0.5, "50.0%")]
)
def test_a_failure_is_never_rounded_away(share, shown):
    assert str(car.Scorecard(share, 9, 0, share)).count(f" {shown}") == 2

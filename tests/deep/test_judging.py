import gymnasium
import pytest
from gymnasium.wrappers import FlattenObservation

from rlcourse import FiniteMDP, car, experiments, planning, plots
from rlcourse.deep import Agent, DQNAgent

# Every move costs, and each state has one action that is not allowed.
TOLLS = FiniteMDP.from_transitions(
    [
        [[], [(1, 1, -2, False)], [(1, 1, -3, False)]],
        [[(1, 1, -1, True)], [(1, 1, -5, True)], []],
    ],
    start=0,
)


@pytest.mark.parametrize("env", [TOLLS, FlattenObservation(TOLLS.to_env())])
def test_an_agents_score_is_its_exact_value(env):
    for seed in range(3):
        agent = Agent(env, seed=seed, hidden=4)
        exact = planning.evaluate_policy(TOLLS, agent, gamma=1)[0]
        assert experiments.score(agent, env, episodes=2) == exact <= -3
        assert experiments.score(agent, TOLLS, episodes=2) == exact


def test_scoring_in_a_callback_does_not_change_what_is_learned():
    def learn(**watching):
        return DQNAgent(gymnasium.make("CartPole-v1"), hidden=4).learn(
            400, progress=False, **watching
        )

    watched = learn(
        callback=lambda agent, _: experiments.score(agent, agent.env, episodes=3),
        callback_every=100,
    )
    assert list(watched.snapshots) == [0, 100, 200, 300, 400]
    assert watched.losses.tolist() == learn().losses.tolist()


@pytest.mark.parametrize("use", [car.scorecard, plots.car_values, plots.car_policy])
def test_the_car_refuses_an_agent_of_another_world_with_two_inputs(use):
    with pytest.raises(ValueError, match="another world"):
        use(Agent("MountainCar-v0", hidden=4))

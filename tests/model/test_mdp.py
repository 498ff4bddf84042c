import numpy as np
import pytest

from rlcourse import FiniteMDP, worlds

STAY = [(1, 0, 0, False)]


def test_lists_dicts_and_arrays_give_one_model():
    bet = [(0.25, 0, 1.0, False), (0.75, 1, 2.0, True)]
    P = np.zeros((2, 2, 2))
    P[0, 1], P[1, :, 1] = [0.25, 0.75], 1
    for mdp in (
        FiniteMDP.from_transitions([[[], bet], [[], []]]),
        FiniteMDP.from_transitions({1: {}, 0: {1: bet}}),
        FiniteMDP.from_arrays(P, np.broadcast_to([1, 2], P.shape), terminal=[1]),
        FiniteMDP.from_arrays(P, np.broadcast_to([1, 2], P.shape), terminal=[False, True]),
    ):
        assert mdp.outcomes(0, 1) == bet
        assert mdp.allowed.tolist() == [[False, True], [False, False]]
        assert mdp.start.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("outcomes", "problem"),
    [
        ([(1.5, 0, 0, False), (-0.5, 1, 0, False)], "probability is -0.5"),
        ([(0.5, 0, 0, False)], "sum to 0.5"),
        ([(np.nan, 0, 0, False)], "probability is nan"),
        ([(1, 0, np.nan, False)], "reward is nan"),
        ([(1, 2, 0, False)], "next state is 2"),
        ([(1, -1, 0, False)], "next state is -1"),
        ([(1, 0.5, 0, False)], "next state is 0.5"),
        ([(1, 0, 0)], "must be a list of"),
        ([(1, 0, False, -5)], "must be a list of"),
        ((1, 0, 0, False), "must be a list of"),
    ],
)
def test_a_bad_outcome_is_named(outcomes, problem):
    with pytest.raises(ValueError, match=f"State 1, action 1: .*{problem}"):
        FiniteMDP.from_transitions([[STAY, []], [[], outcomes]])


@pytest.mark.parametrize(
    ("P", "R"), [((2, 3, 3), (3, 2)), ((3, 3, 2), (3, 2)), ((3, 2, 3), (2, 3))]
)
def test_transposed_arrays(P, R):
    with pytest.raises(ValueError, match="transposed"):
        FiniteMDP.from_arrays(np.full(P, 1 / 3), np.zeros(R))


@pytest.mark.parametrize("start", [2, -1, [0.5, 0.4], [2, -1], [1]])
def test_bad_starts(start):
    with pytest.raises(ValueError, match="start"):
        FiniteMDP.from_transitions([[STAY], [STAY]], start=start)


def test_large_problems_are_refused_before_they_are_built():
    with pytest.raises(ValueError, match="too large"):
        worlds.gridworld(10**6, 10**6)
    with pytest.raises(ValueError, match="too large"):
        FiniteMDP.from_transitions({0: {10**12: STAY}})
    with pytest.raises(ValueError, match="too large"):
        worlds.rooms(np.broadcast_to(0, (10**5, 10**5)))


def test_a_model_cannot_be_changed_after_its_checks():
    with pytest.raises(ValueError, match="read-only"):
        worlds.gridworld().table.next_state[0] = 99


@pytest.mark.parametrize(("name", "count"), [("CliffWalking-v1", 37), ("Taxi-v4", 400)])
def test_states_that_an_episode_can_act_in(name, count):
    assert FiniteMDP.from_gymnasium(name).reachable.sum() == count


def test_the_transition_matrix_merges_outcomes_and_leaves_the_table_alone():
    row = [
        (0.25, 1, 1.0, False),
        (0.125, 0, 0.0, False),
        (0.5, 1, 2.0, False),
        (0.125, 0, 3.0, True),
    ]
    mdp = FiniteMDP.from_transitions([[row], [STAY]])
    P = mdp.transition_matrix
    assert (P.indices.tolist(), P.data.tolist()) == ([0, 1, 0], [0.125, 0.75, 1])
    assert mdp.outcomes(0, 0) == row
    with pytest.raises(ValueError, match="read-only"):  # compiled loops trust these numbers
        P.indices[0] = 7


def test_a_fair_bet_is_worth_nothing_beside_a_large_reward():
    bet = [(0.1, 0, 3.0, False), (0.3, 0, -1.0, False), (0.6, 0, 0.0, False)]
    mdp = FiniteMDP.from_transitions([[bet, [(1, 0, 1e-20, False)], [(1, 0, -1e9, False)]]])
    assert mdp.expected_reward.tolist() == [[0, 1e-20, -1e9]]

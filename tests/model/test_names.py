import pytest

from rlcourse import FiniteMDP, planning

P = {
    (1, "am"): {"wait": [(1, (1, "pm"), 0, False)], ("sell", 1): [(1, "shut", 2, False)]},
    (1, "pm"): {("sell", 1): [(0.5, "shut", 6, False), (0.5, "shut", 0, False)]},
    "shut": {},
}


def test_names_lead_to_numbers_and_back():
    mdp = FiniteMDP.from_transitions(P)
    best, s = planning.value_iteration(mdp, gamma=1), mdp.state_of((1, "am"))
    assert best.V[s] == 3 and mdp.actions[best.policy[s]] == "wait"
    assert mdp.states == tuple(P) and mdp.state_names[1] == "(1, 'pm')"
    assert mdp.allowed[1].tolist() == [False, True] and mdp.action_of(("sell", 1)) == 1


@pytest.mark.parametrize("start", [(1, "pm"), {(1, "pm"): 1}, [0, 1, 0]])
@pytest.mark.parametrize("cut_off", [(1, "pm"), [(1, "pm")], {(1, "pm")}])
def test_start_and_cut_off_by_name(start, cut_off):
    mdp = FiniteMDP.from_transitions(P, start=start, cut_off=cut_off)
    assert mdp.start.tolist() == mdp.cut_off.tolist() == [0, 1, 0]


def test_whole_numbers_are_names_once_one_is_negative():
    stock = {s: {-1: [(1, max(s - 1, -1), s, False)]} for s in (-1, 0, 1)}
    mdp = FiniteMDP.from_transitions(stock, start=0, cut_off=[1])
    assert mdp.start.tolist() == [0, 1, 0] and mdp.cut_off.tolist() == [0, 0, 1]
    assert mdp.outcomes(mdp.state_of(1), 0) == [(1, mdp.state_of(0), 1, False)]


@pytest.mark.parametrize(
    ("change", "details", "problem"),
    [
        ({}, {"start": (2, "am")}, r"No state is named \(2, 'am'\)"),
        ({}, {"cut_off": [0]}, "No state is named 0"),
        ({"x": {"go": [(1, "y", 0, False)]}}, {}, "State x, action go: the next state 'y' is not"),
        ({"x": {"go": [(0.5, "x", 0, False)]}}, {}, "State x, action go: .* sum to 0.5"),
    ],
)
def test_mistakes_are_told_by_name(change, details, problem):
    with pytest.raises(ValueError, match=problem):
        FiniteMDP.from_transitions(P | change, **details)

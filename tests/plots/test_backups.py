from collections import Counter

import pytest

from rlcourse import plots


@pytest.mark.parametrize(
    ("kind", "top", "states", "actions", "arcs", "labels"),
    [
        ("policy evaluation", "state", 7, 3, 0, "s|π|a|p, r|s′"),
        ("value iteration", "state", 7, 3, 1, "s|max|a|p, r|s′"),
        ("Q-value iteration", "action", 2, 5, 2, "s, a|p, r|s′|max|a′"),
        ("Monte Carlo", "state", 2, 2, 0, "s|a|r|s′|r|end"),
        ("TD(0)", "state", 2, 1, 0, "s|a|r|s′"),
        ("n-step TD", "state", 3, 2, 0, "s|a|r|s′|r|n steps on"),
        ("sarsa", "action", 1, 2, 0, "s, a|r|s′|a′"),
        ("expected SARSA", "action", 1, 4, 0, "s, a|r|s′|π|a′"),
        ("Q-learning", "action", 1, 4, 1, "s, a|r|s′|max|a′"),
    ],
)
def test_each_diagram_has_the_textbooks_shape(kind, top, states, actions, arcs, labels):
    ax = plots.backup_diagram(kind)
    parts = Counter(child.get_gid() for child in ax.get_children())
    assert (parts["state"], parts["action"], parts["max"]) == (states, actions, arcs)
    assert parts["terminal"] == (kind == "Monte Carlo")
    assert max(ax.patches, key=lambda node: node.get_center()[1]).get_gid() == top
    assert "|".join(text.get_text() for text in ax.texts) == labels


def test_several_stand_side_by_side_and_one_fills_a_panel():
    figure = plots.backup_diagram("TD(0)", "n-step TD", title="How far?").figure
    assert [ax.get_title() for ax in figure.axes] == ["TD(0)", "n-step TD"]
    assert figure.get_suptitle() == "How far?"
    _, right = plots.panels(2)
    assert plots.backup_diagram("SARSA", ax=right, title="Mine") is right
    assert right.get_title() == "Mine"
    with pytest.raises(ValueError, match="One Axes holds one diagram"):
        plots.backup_diagram("SARSA", "Q-learning", ax=right)


@pytest.mark.parametrize("kinds", [(), ("PPO",), (["SARSA"],)])
def test_an_unknown_kind_lists_the_choices(kinds):
    with pytest.raises(ValueError, match="Choose from: policy evaluation"):
        plots.backup_diagram(*kinds)

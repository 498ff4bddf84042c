import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from rlcourse.plots import _network


def arranged(graph):
    graph = nx.convert_node_labels_to_integers(graph)
    return _network.arrange(len(graph), list(graph.edges))


def test_a_long_chain_is_straight_and_in_order():
    x, y = arranged(nx.path_graph(298)).T
    np.testing.assert_allclose(np.diff(x), 2.4, atol=0.05)
    assert np.ptp(y) < 0.01 * np.ptp(x)


def test_a_large_ring_is_round():
    radii = np.linalg.norm(arranged(nx.cycle_graph(200)), axis=1)
    assert np.ptp(radii) < 0.01 * radii.mean()


@pytest.mark.parametrize(
    "graph",
    [
        nx.star_graph(60),
        nx.complete_graph(40),
        nx.balanced_tree(3, 4),
        nx.grid_2d_graph(12, 20),
        nx.disjoint_union(nx.path_graph(30), nx.empty_graph(30)),
    ],
)
def test_many_states_never_overlap(graph):
    assert pdist(arranged(graph)).min() > 2 * _network.RADIUS

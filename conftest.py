"""What the tests and the lectures under nbval have in common."""

import os

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--every-change", action="store_true", help="run each invited change by itself (slow)"
    )


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--every-change"):
        slow = [item for item in items if item.get_closest_marker("every_change")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if not item.get_closest_marker("every_change")]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Have each lecture's kernel make one run of every stored study again, and compare."""
    os.environ["RLCOURSE_REPLAY_STUDIES"] = "1" if item.path.suffix == ".ipynb" else "0"

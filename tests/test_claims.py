import os
import subprocess
import sys

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from rlcourse import claim

FALSE = [False, np.False_, np.array([True, False]), [], lambda: False, lambda: [][0]]


@pytest.mark.parametrize("holds", [True, np.True_, np.ones((2, 2)) > 0, lambda: True])
def test_a_true_claim_shows_nothing(holds, capsys):
    assert claim(holds, "It holds.") is None
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("holds", FALSE)
def test_a_false_claim_fails_a_test(holds):
    with pytest.raises((AssertionError, IndexError)):
        claim(holds, "It holds.")


@pytest.mark.parametrize("holds", FALSE)
def test_a_false_claim_is_one_line_for_a_student(holds, capsys, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    claim(holds, "The error\n    is small.")
    out, err = capsys.readouterr()
    assert out.count("\n") == 1 and err == ""
    assert "original settings" in out and "The error is small." in out


@pytest.mark.parametrize("holds", [0.3, "yes", (False for _ in "ab"), None])
def test_what_is_no_truth_value_is_refused(holds):
    with pytest.raises(TypeError, match="True or False"):
        claim(holds, "It holds.")


def test_a_false_claim_fails_under_plain_nbval_in_any_folder(tmp_path):
    cell = new_code_cell("from rlcourse import claim\nclaim(1 > 2, 'One is more than two.')")
    cell.metadata.tags = ["nbval-ignore-output"]
    nbformat.write(new_notebook(cells=[cell]), tmp_path / "lecture.ipynb")
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env"]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 1 and "This claim is false: One is more" in done.stdout

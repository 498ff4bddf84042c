"""A stored study gives the results of today's code, and loses none that it has made."""

import hashlib
import importlib
import inspect
import json
import shutil
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from numpy.testing import assert_array_equal

from rlcourse import experiments, planning, tabular, worlds
from rlcourse.experiments import _package, storage


@pytest.fixture(autouse=True)
def student(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("RLCOURSE_STRICT", "0")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(_package, "SHIPPED", tmp_path / ".shipped.json")
    _package.ship()
    yield
    sys.modules.pop("my_agent", None)


@pytest.fixture
def cell(monkeypatch):
    """Run code as a notebook's cell, and return the notebook's variables."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    monkeypatch.setenv("IPYTHONDIR", str(Path(".ipython").resolve()))
    shell = InteractiveShell()

    def run(code):
        shell.run_cell(code).raise_error()
        return shell.user_ns

    run("import dataclasses, enum, functools, gymnasium, numba, numpy as np")
    run("from rlcourse import tabular, worlds")
    return run


def stored(learner, **settings):
    call = dict(seeds=2, workers=1, progress=False) | settings
    return experiments.stored_study("data/study.json", learner, **call)


def first(learner, **settings):
    return stored(learner, **settings).values("result")[0]


def logged(seed, scale=1):
    with open("calls.log", "a") as log:
        log.write(f"{seed} ")
    if seed == 2 and Path("stop").exists():
        raise KeyboardInterrupt
    if seed == 1 and Path("full").exists():
        raise MemoryError
    return scale * seed


def calls():
    log = Path("calls.log")
    seeds = [int(seed) for seed in log.read_text().split()] if log.exists() else []
    log.unlink(missing_ok=True)
    return seeds


# Code with a 2 in it, what a learner returns, and the name to report when the 2 becomes a 3.
EDITS = [
    ("", "2", "learner"),
    ("def helper(): return 2", "helper()", "helper"),
    ("def inner(): return 2\ndef outer(): return [inner() for _ in 'a'][0]", "outer()", "inner"),
    ("GAMMA = 2", "GAMMA", "GAMMA"),
    ("cfg = {'a': [np.array([2.0])]}", "cfg['a'][0][0]", "cfg"),
    ("def helper(x=2): return x", "helper()", "helper"),
    ("def helper(*, x=2): return x", "helper()", "helper"),
    ("def make(k): return lambda: k\nhelper = make(2)", "helper()", "k"),
    ("one, other = (lambda: 1), (lambda: 2)", "other()", "<lambda>"),
    ("helper = functools.partial(max, 2)", "helper(0)", "helper"),
    ("class A:\n def f(self): return 2\nclass B(A): pass", "B().f()", "A.f"),
    ("class A:\n def __init__(self): self.x = 2", "A().x", "A.__init__"),
    ("class A:\n @property\n def x(self): return 2", "A().x", "A.x"),
    ("class A:\n _x = 2", "A._x", "A._x"),
    ("class A:\n __slots__ = 'x',\na = A()\na.x = 2", "a.x", "a"),
    ("@dataclasses.dataclass\nclass A:\n x: int = 2", "A().x", "A.x"),
    ("import typing\nclass A(typing.NamedTuple):\n x: int = 2", "A().x", "A._field_defaults"),
    ("class A(enum.Enum):\n X = 2", "A.X.value", "A"),
    ("K = 2\n@functools.cache\ndef helper(): return K", "helper()", "K"),
    ("K = 2\n@tabular.compiled\ndef helper(): return K", "helper()", "K"),
    ("K = 2\n@numba.njit\ndef helper(): return K", "helper()", "K"),
    ("def fall(n): return fall(n - 1) if n else 2", "fall(1)", "fall"),
    ("exec('def helper(): return 2', globals())", "helper()", "helper"),
    ("world = worlds.gridworld(2, 4)", "world.n_states // 4", "world"),
    ("env = gymnasium.make('CartPole-v1').unwrapped\nenv.gravity = 2", "env.gravity", "env"),
    ("import pandas\nframe = pandas.DataFrame({'x': [2]})", "frame.x[0]", "frame"),
    ("open('k.txt', 'w').write('2')", "np.loadtxt('k.txt')", "k.txt"),
]


@pytest.mark.parametrize(("code", "returned", "name"), EDITS, ids=[e[0][:40] for e in EDITS])
def test_an_edit_gives_new_results_until_it_is_undone(code, returned, name, cell, capsys):
    source = f"{code}\ndef learner(seed): return {returned}"
    assert first(cell(source)["learner"]) == 2
    original = Path("data/study.json").read_bytes()
    capsys.readouterr()
    assert first(cell(source.replace("2", "3"))["learner"]) == 3
    (line,) = capsys.readouterr().out.splitlines()
    assert name in line and "changed, so computing 2 runs" in line
    assert first(cell(source)["learner"]) == 2
    assert capsys.readouterr().out == ""
    assert Path("data/study.json").read_bytes() == original


def test_comments_layout_and_other_code_do_not_count(cell, capsys):
    code = "def helper(x): return np.sqrt(x)\ndef learner(seed): return helper(world.n_states)"
    first(cell(f"world = worlds.gridworld()\n{code}")["learner"])
    notebook = cell('''
import numpy as np
unrelated = 5

def helper(x: float) -> float:
    """The root."""
    return np.sqrt(
        x,  # a comment
    )
''')
    planning.value_iteration(notebook["world"], gamma=0.9)  # fills the model's caches
    assert first(notebook["learner"]) == 3 and capsys.readouterr().out == ""


def test_a_study_leaves_the_notebooks_classes_alone(cell):
    notebook = cell("K = 1\nclass A:\n def f(self): return K\ndef learner(seed): return A().f()")
    first(notebook["learner"])
    assert cell("K = 2\nresult = A().f()")["result"] == 2


@pytest.mark.parametrize("workers", [1, 2])
def test_own_modules_run_as_they_are_in_this_process(workers):
    def write(n):
        Path("my_agent.py").write_text(
            "import dataclasses\nGAMMA = 1\n"
            f"@dataclasses.dataclass\nclass Recipe:\n    n: int = {n}\n"
            f"def learn(seed): return GAMMA * Recipe().n + {n}\n"
        )
        importlib.invalidate_caches()

    def imports(seed):
        from my_agent import learn

        return learn(seed)

    def sets(seed):
        module.GAMMA += 1
        return module.learn(seed)

    write(1)
    module = importlib.import_module("my_agent")
    assert first(module.learn, workers=workers) == 2
    write(10)  # not reloaded, so a plain call still gives 2
    assert first(module.learn, workers=workers) == 2
    importlib.reload(module)
    assert first(module.learn, workers=workers) == first(imports, workers=workers) == 20
    module.GAMMA = 3
    assert first(module.learn, workers=workers) == first(imports, workers=workers) == 40
    assert stored(sets, workers=workers).values("result").tolist() == [50, 50]


def test_an_edited_file_of_the_package_counts(monkeypatch, capsys):
    def learner(seed):
        return tabular.q_learning(worlds.rooms(), gamma=0.8, seed=seed).Q.max()

    first(learner)
    edited = _package.digests() | {"rlcourse/tabular/rules.py": "edited"}
    monkeypatch.setattr(_package, "digests", lambda: edited)
    monkeypatch.setattr(_package, "_edited_before", set())
    monkeypatch.setattr(_package, "IMPORTED_AT", time.time())
    first(learner)
    assert "rlcourse/tabular/rules.py changed" in capsys.readouterr().out
    monkeypatch.setattr(_package, "IMPORTED_AT", 0)
    with pytest.raises(RuntimeError, match="Restart the kernel"):
        first(learner)


def test_models_functions_and_partials_are_settings(capsys):
    def learner(seed, world, method):
        return method(world, seed=seed).Q.max()

    for _ in range(2):
        methods = [partial(tabular.q_learning, gamma=gamma, alpha=1) for gamma in (0.5, 0.8)]
        result = stored(partial(learner), world=worlds.rooms(), grid={"method": methods})
        assert result.table.result.round().tolist() == [200, 200, 500, 500]
    assert capsys.readouterr().out == ""


def test_only_what_is_missing_is_computed(capsys):
    stored(logged, grid={"scale": [1]})
    assert calls() == [0, 1]
    for missing in ([2, 0, 1, 2], []):
        result = stored(logged, seeds=3, grid={"scale": [1, 5]})
        assert calls() == missing and result.values("result", scale=5).tolist() == [0, 5, 10]
        assert "the grid, the seeds changed" in capsys.readouterr().out
    assert stored(logged, seeds=[1], grid={"scale": [1]}).table.result.tolist() == [1]
    assert calls() == []


def test_an_interrupt_keeps_the_finished_runs():
    Path("stop").touch()
    with pytest.warns(UserWarning, match="2 of its 4"):
        stored(logged, seeds=4)
    (journal,) = Path("data/.variations").glob("*.jsonl")
    journal.write_text(journal.read_text() + '\n{"point":"cut off')
    Path("stop").unlink()
    assert stored(logged, seeds=4).values("result").tolist() == [0, 1, 2, 3]
    assert calls() == [0, 1, 2, 2, 3]


def test_a_memory_error_is_tried_again():
    Path("full").touch()
    assert stored(logged).table.failed.tolist() == [False, True]
    Path("full").unlink()
    assert not stored(logged).table.failed.any() and calls() == [0, 1, 1]


def test_an_unusable_path_is_refused_before_any_run():
    Path("data").touch()
    with pytest.raises(OSError, match="data"):
        stored(logged)
    assert calls() == []


@pytest.mark.parametrize("text", ['{"format":1,"rec', "[]", "my notes", '{"format":3}'])
@pytest.mark.parametrize("refresh", ["0", "1"])
def test_a_foreign_file_is_refused_and_left_alone(text, refresh, monkeypatch):
    monkeypatch.setenv(storage.REFRESH_VARIABLE, refresh)
    Path("study.json").write_text(text)
    with pytest.raises(ValueError, match="not a stored study|newer"):
        experiments.stored_study("study.json", logged)
    assert Path("study.json").read_text() == text


@pytest.mark.parametrize(("value", "runs"), [("0", []), ("", []), ("stale", []), ("1", [0, 1])])
def test_the_refresh_variable(value, runs, monkeypatch):
    stored(logged), calls()
    monkeypatch.setenv(storage.REFRESH_VARIABLE, value)
    stored(logged)
    assert calls() == runs


def test_results_that_a_refresh_replaced_are_still_kept():
    stored(logged, scale=1), stored(logged, scale=2, refresh=True), calls()
    assert [stored(logged, scale=k).values("result")[1] for k in (1, 2)] == [1, 2]
    assert calls() == []


def test_in_the_tests_a_stale_study_fails(monkeypatch):
    monkeypatch.delenv("RLCOURSE_STRICT")
    stored(logged, scale=1)
    with pytest.raises(experiments.StaleStudyError, match="scale changed"):
        stored(logged, scale=2)


def test_a_replay_catches_other_numbers(monkeypatch):
    monkeypatch.setenv(storage.REPLAY_VARIABLE, "1")
    stored(logged, seeds=[7, 8]), stored(logged, seeds=[7, 8])
    assert calls() == [7, 8, 7]
    path = Path("data/study.json")
    path.write_text(path.read_text().replace('"result":7', '"result":7.01'))
    with pytest.raises(experiments.StaleStudyError, match="today's package gives another result"):
        stored(logged, seeds=[7, 8])


@pytest.mark.parametrize(("shift", "passes"), [(1, True), (5, False)])
def test_a_network_is_replayed_within_a_margin(shift, passes, monkeypatch):
    def learner(seed):
        if seed < 0:
            import keras  # noqa: F401
        return 10 + seed + Path("shifted").exists() * shift

    stored(learner)
    Path("shifted").touch()
    monkeypatch.setenv(storage.REPLAY_VARIABLE, "1")
    if passes:
        assert first(learner) == 10
    else:
        pytest.raises(experiments.StaleStudyError, stored, learner)


def third(seed, scale):
    return {"value": scale / 3 / seed}


@pytest.mark.parametrize("version", [1, 2])
def test_every_format_opens(version, capsys):
    path = shutil.copy(Path(__file__).with_name(f"study_format_{version}.json"), "study.json")
    for _ in range(2):
        result = experiments.stored_study(path, third, seeds=3, grid={"scale": [3]})
        assert_array_equal(result.values("value", scale=3), [np.nan, 1, 0.5])
        assert result.table.error[0].startswith("ZeroDivisionError")
    assert capsys.readouterr().out == ""


def test_a_study_of_format_1_is_protected_once_opened(cell):
    old = json.loads(Path(__file__).with_name("study_format_1.json").read_text())
    code = "def learner(seed, scale):\n    return {'value': K}"
    old["recipe"]["code"] = hashlib.sha256(code.encode()).hexdigest()[:16]
    Path("data").mkdir()
    Path("data/study.json").write_text(json.dumps(old))
    call = dict(seeds=3, grid={"scale": [3]})
    assert stored(third, **call).values("value")[2] == 0.5  # other code: computed, and kept apart
    assert json.loads(Path("data/study.json").read_text()) == old
    for k, value in [(1, 0.5), (2, 2), (1, 0.5)]:
        assert stored(cell(f"K = {k}\n{code}")["learner"], **call).values("value")[2] == value


def test_a_worker_can_read_a_cells_source(cell):
    code = "import inspect\ndef learner(seed):\n    return len(inspect.getsource(learner))"
    learner = cell(code)["learner"]
    assert first(learner, workers=2) == len(inspect.getsource(learner))


def test_no_folder_within_the_computing_ones_is_overlooked():
    folders = [_package.PACKAGE / name for name in _package.COMPUTING]
    assert {path.parent for folder in folders for path in folder.rglob("__init__.py")} <= {*folders}
    assert "rlcourse/planning/fast/route.py" in _package.digests()

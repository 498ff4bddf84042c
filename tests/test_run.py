"""When run.py installs, what it installs, and what it says on a machine that cannot."""

import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest

from rlcourse import cli

ROOT = Path(__file__).parents[1]


def load(folder):
    for name in ("run.py", "constraints.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    spec = importlib.util.spec_from_file_location("run", folder / "run.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def run(tmp_path, monkeypatch):
    """run.py with a pretended .venv, which notes the steps that are taken."""
    module = load(tmp_path)
    module.steps, module.state, module.online, module.complaints = [], "missing", True, b""

    def ask(*arguments):
        if arguments[-1] == "check":
            return module.state == "whole" and not module.complaints, module.complaints
        return module.state == "whole" or (module.state, arguments[-1]) == ("bare", "pass"), b""

    def call(command, **_):
        if command[2] == "venv":
            module.steps.append("clear")
            module.VENV.mkdir(exist_ok=True)
            module.STAMP.unlink(missing_ok=True)
            module.state = "bare"
            return 0
        module.steps.append(command[command.index("-e") + 1])
        module.state = "whole" if module.online else module.state
        return int(not module.online)

    def steps_of(*words):
        module.steps.clear()
        assert module.main(*words) == 0
        return module.steps

    module.ask, module.steps_of = ask, steps_of
    module.hand_over = lambda name, *_, **__: module.steps.append(name) or 0
    monkeypatch.setattr(module.subprocess, "call", call)
    return module


def test_each_command_installs_only_what_it_needs(run):
    assert run.steps_of() == ["clear", ".", "rlcourse"]
    assert run.steps_of("setup") == []
    assert run.steps_of("test") == [".[test]", "pytest"]
    assert run.steps_of("lint") == [".[lint]", "ruff", "ruff", "mypy"]
    assert run.steps_of("benchmark") == [".[peers]", "benchmarks"]
    assert run.steps_of("setup", "test", "lint") == []


def test_a_student_gets_no_tool_of_the_developers():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    needed = " ".join(project["dependencies"]) + (ROOT / "environment.yml").read_text("utf-8")
    assert not [n for n in ("playwright", "dask", "mypy", "ruff", "[test]") if n in needed]


@pytest.mark.parametrize("words", [["--help"], ["-h"], ["slides", "--help"], ["test", "-h"]])
def test_help_installs_nothing(run, words, capsys):
    assert run.steps_of(*words) == []
    assert "python run.py slides" in capsys.readouterr().out


@pytest.mark.parametrize("words", [["slids"], ["setup", "tests"]])
def test_a_misspelt_command_installs_nothing(run, words):
    with pytest.raises(SystemExit, match="no command"):
        run.main(*words)
    assert run.steps == []


def test_every_command_is_known_and_explained(run):
    commands = cli.parser()._subparsers._group_actions[0].choices
    assert sorted(commands) == sorted(run.COURSE_COMMANDS)
    assert all(f"run.py {command} " in run.__doc__ for command in commands)


def test_offline_with_new_pins_the_old_install_still_opens(run):
    run.steps_of("setup")
    (run.ROOT / "constraints.txt").write_text("numpy==9")
    run.online = False
    for _ in range(3):
        assert run.steps_of() == [".", "rlcourse"]
    with pytest.raises(SystemExit, match="install failed"):
        run.main("setup")
    run.online = True
    assert run.steps_of() == [".", "rlcourse"]
    assert run.steps_of() == ["rlcourse"]


@pytest.mark.parametrize(
    ("stamp", "state", "steps"),
    [
        ("0123abcd", "whole", ["."]),
        (None, "whole", ["."]),
        ("0123abcd", "bare", ["."]),
        (None, "bare", ["clear", "."]),
        ("0123abcd", "missing", ["clear", "."]),
    ],
)
def test_only_an_install_that_cannot_work_is_cleared(run, stamp, state, steps):
    run.VENV.mkdir()
    run.state = state
    if stamp:
        run.STAMP.write_text(stamp)
    assert run.steps_of("setup") == steps


def test_a_missing_package_returns_and_the_users_own_are_left_alone(run):
    run.steps_of("setup")
    run.complaints = b"mine 1.0 has requirement numpy<2, but you have numpy 2.4.6."
    assert run.steps_of("setup") == []
    run.complaints = b"rlcourse 0.1.0 requires numba, which is not installed."
    assert run.steps_of("setup") == ["."]


def test_a_failed_first_install_is_not_taken_for_a_finished_one(run):
    run.online = False
    with pytest.raises(SystemExit, match="install failed"):
        run.main()
    run.online = True
    assert run.steps_of("setup") == ["clear", "."]


@pytest.mark.parametrize("name", ["课程", "学生们"])
def test_the_package_is_found_whatever_the_locale(tmp_path, name):
    (root := tmp_path / name).mkdir()
    (root / "in_the_clone.py").touch()
    run = load(root)
    venv.create(run.VENV, symlinks=os.name != "nt")
    link = Path(sysconfig.get_path("purelib", "venv", {"base": run.VENV})) / "_rlcourse.pth"
    link.write_text(str(root), "utf-8")
    run.link_package()
    assert link.read_bytes().isascii()
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    subprocess.run([run.PYTHON, "-c", "import in_the_clone"], env=ascii_only, check=True)


@pytest.mark.skipif(os.name == "nt", reason="there the command is a program")
def test_a_command_whose_path_is_misspelt_is_repaired(tmp_path):
    run = load(tmp_path)
    venv.create(run.VENV, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": run.VENV}))
    (packages / "rlcourse.py").write_text("import sys; print(sys.argv[1:])")
    command = run.VENV / "bin" / "rlcourse"
    command.write_text("#!/in/another/encoding/python")
    command.chmod(0o755)
    run.link_package()
    assert subprocess.check_output([command, "a b"], text=True) == "['a b']\n"


@pytest.mark.parametrize("version", [(3, 10, 0), (3, 14, 0)])
def test_unsupported_python(run, monkeypatch, version):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="Install 3.13"):
        patch.setattr(sys, "version_info", version)
        run.main()
    assert run.steps == []


@pytest.mark.parametrize(
    ("build", "length", "long_paths", "told"),
    [
        ("win-arm64", 20, True, "Windows installer .64-bit"),
        ("win32", 20, True, "Windows installer .64-bit"),
        ("win-amd64", 72, False, "Move the folder"),
        ("win-amd64", 72, True, None),
        ("win-amd64", 71, False, None),
    ],
)
def test_windows_is_told_first(run, monkeypatch, build, length, long_paths, told):
    monkeypatch.setattr(run.platform, "system", lambda: "Windows")
    monkeypatch.setattr(run.sysconfig, "get_platform", lambda: build)
    run.ROOT, run.long_paths = Path("x" * length), lambda: long_paths
    if told:
        with pytest.raises(SystemExit, match=told):
            run.main()
        assert run.steps == []
    else:
        run.check_machine()


def test_an_install_compiles_the_planners(run):
    asked, ask = [], run.ask
    run.ask = lambda *arguments: asked.append(arguments[-1]) or ask(*arguments)
    run.steps_of("setup")
    run.steps_of("setup")
    assert asked.count(run.FIRST_PLAN) == 1
    exec(run.FIRST_PLAN, {})  # its failure would be silent there

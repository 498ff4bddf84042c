import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from rlcourse.course import lectures

posix = pytest.mark.skipif(os.name == "nt", reason="needs links, modes and process groups")
SWITCHES = "import os; print(*map(os.getenv, ['RLCOURSE_STRICT', 'RLCOURSE_REFRESH_STUDIES']))"


@posix
def test_outputs_are_stored_through_a_link_and_the_mode_is_kept(tmp_path, write, rlcourse):
    bar = "from tqdm.auto import tqdm\n_ = list(tqdm(range(3)))"
    sliders = (
        "import matplotlib.pyplot as plt, rlcourse.views as views\n"
        "views.Sliders(lambda gamma: plt.plot([gamma]), gamma=0.5)"
    )
    path = write(tmp_path / "01_sum.ipynb", "1 + 1", bar, sliders)
    path.chmod(0o640)
    (link := tmp_path / "link.ipynb").symlink_to(path)
    rlcourse("execute", link)
    shown = [[output.data for output in cell.outputs] for cell in lectures.read(path).cells]
    assert shown[:2] == [[{"text/plain": "2"}], [{"text/plain": "(progress bar)"}]]
    assert [sorted(data) for data in shown[2]] == [["image/png", "text/plain"]]
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("folder", "flags", "seen"),
    [
        ("notebooks", [], "1 None"),
        ("notebooks", ["--update-studies"], "1 stale"),
        ("my-course", ["--refresh-studies"], "0 1"),
    ],
)
def test_what_the_kernel_is_told(course, write, rlcourse, monkeypatch, folder, flags, seen):
    monkeypatch.setenv("RLCOURSE_REFRESH_STUDIES", "1")
    path = write(course.parent / folder / "01_a.ipynb", SWITCHES)
    rlcourse("execute", *flags, path)
    assert lectures.read(path).cells[0].outputs[0].text.strip() == seen


def test_a_failing_notebook_is_left_alone(tmp_path, write, rlcourse):
    path = write(tmp_path / "01_bad.ipynb", "1 + 1", "2 / 0")
    before = path.read_bytes()
    with pytest.raises(SystemExit, match="ZeroDivisionError"):
        rlcourse("execute", path)
    assert path.read_bytes() == before


def test_a_read_only_notebook_is_refused_before_it_runs(tmp_path, write, rlcourse):
    path = write(tmp_path / "01_a.ipynb", "open('ran', 'w')")
    path.chmod(0o444)
    with pytest.raises(SystemExit, match="read-only"):
        rlcourse("execute", path)
    assert not (tmp_path / "ran").exists()


@posix
@pytest.mark.parametrize("end", ["Ctrl-C", "dead kernel"])
def test_a_stopped_run_says_one_line(tmp_path, write, end):
    note = "import os; open('draft', 'w').write(str(os.getpid())); os.rename('draft', 'pid')"
    path = write(tmp_path / "01_a.ipynb", note, "while True: __import__('time').sleep(1)")
    before = path.read_bytes()
    command = subprocess.Popen(
        [sys.executable, "-m", "rlcourse", "execute", path],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    while not (tmp_path / "pid").exists():
        assert command.poll() is None
        time.sleep(0.05)
    kernel = psutil.Process(int((tmp_path / "pid").read_text()))
    if end == "Ctrl-C":
        os.killpg(command.pid, signal.SIGINT)
    else:
        kernel.kill()
    (line,) = command.communicate(timeout=120)[1].splitlines()
    assert "01_a.ipynb was left as it was" in line
    assert command.returncode == 1 and path.read_bytes() == before
    assert not kernel.is_running()

"""Run a lecture in a fresh kernel, and store its outputs in place."""

import os
import re
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from traitlets.config import Config

from rlcourse._files import check_writable
from rlcourse._strict import STRICT_VARIABLE
from rlcourse.course import lectures, stamps
from rlcourse.experiments.storage import REFRESH_VARIABLE

WIDGET = "application/vnd.jupyter.widget-view+json"
STAND_IN = '<style id="rl-still-'  # the picture that `Sliders` keeps for a widget with no kernel
PROGRESS_BAR = re.compile(r"^.*\d+%\|.*\| .*\[.*\]$")


def execute(path: Path, *, refresh: str | None = None) -> list[float]:
    """Return the seconds that each code cell took. If a cell fails, the file is left as it was.

    `refresh` says which stored studies to make anew: "stale" for the stale ones, "1" for all.
    """
    check_writable(path)
    before, notebook = path.read_bytes(), lectures.read(path)
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        config=Config(KernelManager={"transport_encryption": "auto"}),
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
    )
    # The course's own lectures must be right. A student's may say whatever they now say.
    env = {name: value for name, value in os.environ.items() if name != REFRESH_VARIABLE}
    env[STRICT_VARIABLE] = "1" if lectures.is_own(path) else "0"
    try:
        seconds = _run_cells(client, env | ({REFRESH_VARIABLE: refresh} if refresh else {}))
    except CellExecutionError as error:
        raise ValueError(f"{path.name} stopped, and was left as it was. {error}") from None
    except RuntimeError as error:  # a kernel that died, or was stopped
        raise ValueError(f"{error}, so {path.name} was left as it was.") from None
    if path.read_bytes() != before:
        raise ValueError(f"{path.name} was edited while it ran, so its outputs were not stored.")
    _tidy(notebook)
    lectures.write(notebook, path)
    return seconds


def _run_cells(client: NotebookClient, env: dict[str, str]) -> list[float]:
    seconds = []
    with _stoppable(client) as signals, client.setup_kernel(env=env):
        for index, cell in enumerate(client.nb.cells):
            if cell.cell_type == "code" and not signals:
                start = time.perf_counter()
                client.execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
                seconds.append(time.perf_counter() - start)
    return seconds


@contextmanager
def _stoppable(client: NotebookClient) -> Iterator[list[int]]:
    """Have Ctrl-C end the kernel and its workers. nbclient's own handler races with its cleanup."""
    signals = []

    def stop(number: int, frame: object) -> None:
        signals.append(number)
        if pid := getattr(getattr(client.km, "provisioner", None), "pid", None):
            with suppress(OSError):
                os.kill(pid, signal.SIGTERM) if os.name == "nt" else os.killpg(pid, signal.SIGKILL)

    earlier = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield signals
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        if signals:
            raise RuntimeError("Stopped") from None


def _tidy(notebook: nbformat.NotebookNode) -> None:
    """Drop what means nothing without this kernel; a stored widget opens as an error message."""
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            stamps.stamp(cell)
        for output in list(cell.get("outputs", [])):
            data = output.get("data", {})
            if data.get("text/html", "").startswith(STAND_IN):
                cell.outputs.remove(output)
            elif "text/plain" in data:
                data.pop(WIDGET, None)
                data["text/plain"] = PROGRESS_BAR.sub("(progress bar)", data["text/plain"])

"""Run a lecture in a fresh kernel, and store its outputs in place."""

import os
import re
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from traitlets.config import Config

from rlcourse._files import write_atomically
from rlcourse._strict import STRICT_VARIABLE
from rlcourse.course import lectures
from rlcourse.experiments.storage import REFRESH_VARIABLE

WIDGET = "application/vnd.jupyter.widget-view+json"
PROGRESS_BAR = re.compile(r"^.*\d+%\|.*\| .*\[.*\]$")


def execute(path: Path, *, refresh: str | None = None) -> list[float]:
    """Return the seconds that each code cell took. If a cell fails, the file is left as it was.

    `refresh` says which stored studies to make anew: "stale" for the stale ones, "1" for all.
    """
    before, notebook, moments = path.read_bytes(), lectures.read(path), []
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        config=Config(KernelManager={"transport_encryption": "auto"}),
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
        on_cell_execute=lambda **_: moments.append(time.perf_counter()),
        on_notebook_complete=lambda **_: moments.append(time.perf_counter()),
    )
    # The course's own lectures must be right. A student's may say whatever they now say.
    strict = path.resolve().parent == lectures.folder()
    env = {name: value for name, value in os.environ.items() if name != REFRESH_VARIABLE}
    env |= {STRICT_VARIABLE: str(int(strict))} | ({REFRESH_VARIABLE: refresh} if refresh else {})
    try:
        client.execute(env=env)
    except CellExecutionError as error:
        raise ValueError(f"{path.name} stopped, and was left as it was. {error}") from None
    if path.read_bytes() != before:
        raise ValueError(f"{path.name} was edited while it ran, so its outputs were not stored.")
    _tidy(notebook)
    write_atomically(path, (nbformat.writes(notebook) + "\n").encode())
    return [end - start for start, end in zip(moments, moments[1:], strict=False)]


def _tidy(notebook: nbformat.NotebookNode) -> None:
    """Drop what means nothing without this kernel; a stored widget opens as an error message."""
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.get("data", {}).pop(WIDGET, None):
                text = output.data["text/plain"]
                output.data["text/plain"] = PROGRESS_BAR.sub("(progress bar)", text)

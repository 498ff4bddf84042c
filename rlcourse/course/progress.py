"""Which exercises and labs are done, going by the verdicts in a student's saved notebooks."""

import re
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode

from rlcourse.course import lectures
from rlcourse.exercises.replies import COLOURS, PRINTED

CHECK = re.compile(r"^[^#\n]*?\b([\w.]+(?:\([^()]*\))?)\.check\(", re.MULTILINE)
HEADING = re.compile(r"^#{1,4} +(.+?)(?: \(\d+ minutes\))? *$", re.MULTILINE)
EDGE = re.compile(r'<pre style="border-left: 5px solid (#\w{6})')
STATUS = {colour: status for status, colour in COLOURS.items()}
DONE = ("passed", "open")  # an answer in words is the student's own to compare


@dataclass
class Task:
    name: str  # of what is checked, such as `lecture03.counts`
    title: str  # the heading above it
    status: str  # a verdict's


def tasks(notebook: NotebookNode) -> list[Task]:
    """List the checks that show a verdict, or have yet to be run."""
    found, heading = [], ""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            headings = HEADING.findall(re.sub(r"(?s)```.*?```|<!--.*?-->", "", cell.source))
            heading = headings[-1] if headings else heading
        elif cell.cell_type == "code":
            found += [Task(name, heading or name, status) for name, status in checks(cell)]
    return found


def checks(cell: NotebookNode) -> list[tuple[str, str]]:
    """Pair a cell's checks with its verdicts, from the last: only that one shows by itself."""
    names = CHECK.findall(cell.source)
    if cell.execution_count is None:
        return [(name, "not started") for name in names]
    if any(output.output_type == "error" for output in cell.outputs):
        return [(name, "failed") for name in names]
    statuses = [status for output in cell.outputs for status in _verdicts(output)]
    return list(zip(names[::-1], statuses[::-1], strict=False))[::-1]


def _verdicts(output: NotebookNode) -> list[str]:
    if output.output_type == "stream":
        kinds = list(COLOURS)
        return [kinds[list(map(bool, found)).index(True)] for found in PRINTED.findall(output.text)]
    colours = EDGE.findall(output.get("data", {}).get("text/html", ""))
    return [STATUS[colour] for colour in colours if colour in STATUS]


def of(mine: Path, original: Path) -> list[Task]:
    """Return the tasks that the original sets, as they stand in a student's notebook.

    A check that the lecture has already passed is a demonstration, and no task. Of several tries,
    the last on the page counts.
    """
    tried = [task for task in tasks(lectures.read(mine)) if task.status != "not started"]
    listed = tasks(lectures.read(original))
    asked = {(x.name, x.title): x for x in listed if mine == original or x.status not in DONE}
    for task in asked.values():
        reused = len({x.title for x in listed if x.name == task.name}) > 1
        tries = [x for x in tried if x.name == task.name and (x.title == task.title or not reused)]
        task.status = tries[-1].status if tries else "not started"
    return list(asked.values())


def report(notebooks: dict[Path, Path]) -> list[str]:
    """Describe these {notebook: its original}, and say what comes next."""
    lines, counts, left = [], [], []
    width = max(len(path.stem) for path in notebooks)
    for path, original in sorted(notebooks.items(), key=lambda pair: _turn(pair[1])):
        try:
            listed = of(path, original)
        except (OSError, ValueError) as error:
            lines.append(f"{path.stem:{width}}  {error}")
            continue
        done = [task.status in DONE for task in listed]
        failed = [task.title for task in listed if task.status == "failed"]
        remark = "done" if all(done) else f"not yet: {'; '.join(failed)}" if failed else ""
        if listed:
            lines.append(f"{path.stem:{width}}  {sum(done)} of {len(done)}  {remark}".rstrip())
        counts += done
        left += [f"{path.name}, {task.title}" for task in listed if task.status not in DONE]
    lines.append(f"{sum(counts)} of {len(counts)} are done, as your notebooks were last saved.")
    return [*lines, f"Next: {left[0]}"] if left else lines


def _turn(path: Path) -> tuple[str, str]:
    """A lab comes right after the last lecture that its opening links to."""
    needs = []
    if lectures.is_lab(path):
        needs = re.findall(r"\]\((\d+_[^)]*\.ipynb)", lectures.read(path).cells[0].source)
    return max(needs, default=path.name), path.name

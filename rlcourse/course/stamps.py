"""Telling whether a cell's code has been edited since `execute` ran it.

The stamp lies in the cell's `execution` metadata, which JupyterLab clears when it runs the cell.
"""

import ast
import hashlib

from nbformat import NotebookNode

from rlcourse.course.claims import without_claims

KEY = "rlcourse.code"


def stamp(cell: NotebookNode) -> None:
    cell.metadata["execution"] = {KEY: f"{cell.execution_count}:{_digest(cell.source)}"}


def is_edited(cell: NotebookNode) -> bool:
    """Comments, formatting and claims do not count, and nor does a cell with no stamp."""
    count, _, digest = cell.metadata.get("execution", {}).get(KEY, "").partition(":")
    return count == str(cell.execution_count) and digest != _digest(cell.source)


def _digest(source: str) -> str:
    code = without_claims(source)
    try:
        code = _spelt(ast.parse(code))
    except SyntaxError:  # IPython's magics
        code = " ".join(code.split())
    return hashlib.sha256(code.encode()).hexdigest()[:12]


def _spelt(node: object) -> str:
    """Like `ast.dump`, but without the empty parts, which differ between versions of Python."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return "f" + _spelt([part for part in node.values if getattr(part, "value", None) != ""])
    if isinstance(node, ast.AST):
        parts = ((name, _spelt(value)) for name, value in ast.iter_fields(node))
        return f"{type(node).__name__}({','.join(f'{k}={v}' for k, v in parts if v)})"
    if isinstance(node, list):
        return ",".join(map(_spelt, node))
    return "" if node is None else str(node)

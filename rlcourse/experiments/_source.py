"""A function's code as text that comments, layout and the Python version do not change."""

import ast
import linecache
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType
from typing import Any

from rlcourse._outer import bytecode, nested_code

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
IGNORED = {"ctx", "kind", "type_comment", "annotation", "returns"}


def code_text(code: CodeType) -> str:
    """Describe the code that really runs, even if its file has been edited since."""
    linecache.checkcache(code.co_filename)
    node = _definition(code, "".join(linecache.getlines(code.co_filename)))
    if node is None:  # with no source to match, only this version of Python gives the same text
        return repr(bytecode(code))
    groups = node.args.posonlyargs, node.args.args, node.args.kwonlyargs
    arguments = [*groups, node.args.vararg, node.args.kwarg]  # defaults count by their values
    return tree_text(arguments) + tree_text(node.body)


def tree_text(node: Any) -> str:
    """Write out a syntax tree, without docstrings and without what only some Pythons add."""
    if isinstance(node, list):
        return f"[{','.join(tree_text(part) for part in node if not _says_nothing(part))}]"
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        # Pythons cut an f-string's plain text into different pieces.
        pieces = [
            str(part.value).encode(errors="replace").hex()
            if isinstance(part, ast.Constant)
            else f"<{tree_text(part)}>"
            for part in node.values
        ]
        return f"f({''.join(pieces)})"
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = [(n, v) for n, v in ast.iter_fields(node) if n not in IGNORED and v not in (None, [])]
    return f"{type(node).__name__}({','.join(f'{n}={tree_text(v)}' for n, v in sorted(fields))})"


def _says_nothing(statement: Any) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _definition(code: CodeType, source: str) -> Any:
    """Find the `def` or `lambda` in the source that compiles to this very code."""
    wanted = bytecode(code)
    for tree, twin in _compiled_parts(source):
        if twin.co_name != code.co_name or bytecode(twin) != wanted:
            continue
        nodes = [node for node in ast.walk(tree) if _defines(node, twin)]
        if nodes:
            return nodes[-1]  # of lambdas inside one another, the innermost
    return None


def _defines(node: ast.AST, code: CodeType) -> bool:
    if not isinstance(node, FUNCTIONS) or getattr(node, "name", "<lambda>") != code.co_name:
        return False
    if not isinstance(node, ast.Lambda):
        return min(part.lineno for part in [node, *node.decorator_list]) == code.co_firstlineno
    body: Any = node.body
    spans: list[Any] = [span for span in code.co_positions() if span[3]]
    return bool(spans) and any(
        (body.lineno, body.end_lineno, body.col_offset, body.end_col_offset) == span
        for span in spans
    )


@lru_cache(maxsize=256)
def _compiled_parts(source: str) -> list[tuple[ast.Module, CodeType]]:
    return [(tree, part) for tree, code in _units(source) for part in nested_code(code)]


def _units(source: str) -> Iterator[tuple[ast.Module, CodeType]]:
    """Compile as Python does a file, whole, and as IPython does a cell, a statement at a time."""
    with suppress(SyntaxError, ValueError):
        whole = ast.parse(source)
        for tree in [whole, *(ast.Module([statement], []) for statement in whole.body)]:
            yield tree, compile(tree, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)

"""Keeping a cell's claims, which are for the tests, off the projector."""

import ast
import re

FALSE_CLAIM = re.compile(r"^This run differs from the text, which describes .*\n?", re.MULTILINE)


def without_claims(source: str) -> str:
    """Return the code without its claims, and without loops or branches that hold nothing else."""
    try:
        tree = ast.parse(re.sub(r"^(\s*)[%!](?=[%\w])", r"\1pass #", source, flags=re.MULTILINE))
    except SyntaxError:
        return source
    lines, hidden = source.split("\n"), set[int]()
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt) and _only_claims(node):
            first = node.lineno - 1
            if lines[first].encode()[: node.col_offset].strip():  # it shares its line
                continue
            while first and lines[first - 1].lstrip().startswith("#"):
                first -= 1
            hidden.update(range(first, node.end_lineno or node.lineno))
    return "\n".join(line for n, line in enumerate(lines) if n not in hidden).strip("\n")


def _only_claims(node: ast.stmt) -> bool:
    if isinstance(node, ast.For | ast.If):
        return all(map(_only_claims, node.body + node.orelse))
    call = node.value if isinstance(node, ast.Expr) else None
    return isinstance(call, ast.Call) and ast.unparse(call.func) in ("claim", "rlcourse.claim")

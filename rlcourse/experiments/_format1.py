"""Match a study of format 1 to the code that asks for it, as far as that format can tell."""

import ast
import hashlib
import inspect
import json
import re
import textwrap
from typing import Any

import numpy as np

from rlcourse.experiments._plan import Plan
from rlcourse.experiments._shelf import Format1


def changes(old: Format1, plan: Plan) -> list[str]:
    """Name the parts of its recipe that differ."""
    try:
        recipe = {"seeds": plan.seeds, "grid": plan.points, "settings": plan.fixed}
        recipe = json.loads(json.dumps(recipe, default=_plain))
        same_code = old.recipe.get("code") in _digests(plan.learner)
    except (TypeError, OSError, SyntaxError):  # format 1 could not have stored this
        return ["the learner or its settings"]
    changed = [f"the {part}" for part in recipe if old.recipe.get(part) != recipe[part]]
    if not changed and len(old.runs) != len(plan):
        changed.append("the number of runs")
    return changed + ([] if same_code else ["the learner's code"])


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if type(value).__module__ == "rlcourse.schedules":
        return repr(value)
    raise TypeError


def _digests(learner: Any) -> set[str]:
    text = ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(learner))))
    # Python 3.11 wrote f"{d['a']}", and some later ones f'{d['a']}'.
    texts = {
        text,
        re.sub(r'''\bf"([^"\n]*\{[^"\n]*'[^"\n]*)"''', r"f'\1'", text),
        re.sub(r"\bf'((?:[^'{\n]|\{[^}\n]*\})*)'", _double_quoted, text),
    }
    return {hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts}


def _double_quoted(found: re.Match[str]) -> str:
    return f'f"{found[1]}"' if "'" in found[1] else found[0]

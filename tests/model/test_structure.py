import ast
import graphlib
import re
from importlib import resources
from pathlib import Path

import rlcourse
from rlcourse.model import colours

ROOT = Path(rlcourse.__file__).parent
LAYERS = [
    {"model", "schedules"},
    {"worlds", "car"},
    {"planning", "tabular", "deep"},
    {"experiments"},
    {"plots", "views", "exercises", "probes", "claims"},
    {"course", "cli", "__main__"},
]


def name_of(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


FILES = {name_of(path): path for path in ROOT.rglob("*.py")}


def imports(path):
    """Those inside functions, and those only for type checkers, count too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            for alias in node.names:
                module = f"{node.module}.{alias.name}"
                yield module if module in FILES else node.module


IMPORTS = {name: set(imports(path)) for name, path in FILES.items()}


def layer(module):
    part = module.split(".")[1]
    if part.startswith("_") and part != "__main__":
        return -1  # plumbing, which anything may use
    (found,) = (i for i, parts in enumerate(LAYERS) if part in parts)
    return found


def test_imports_have_no_cycle():
    assert "rlcourse.model.dynamics" in IMPORTS["rlcourse.model.mdp"]
    graphlib.TopologicalSorter(IMPORTS).prepare()  # raises CycleError, which names the cycle


def test_imports_point_one_way():
    upward = [
        (module, imported)
        for module in FILES.keys() - {"rlcourse"}
        for imported in IMPORTS[module] & FILES.keys()
        if imported == "rlcourse" or layer(imported) > layer(module)
    ]
    assert not upward


def test_only_the_deep_agents_import_tensorflow():
    users = [name for name, found in IMPORTS.items() if found & {"tensorflow", "keras"}]
    assert users and all(name.startswith("rlcourse.deep") for name in users)


def test_the_script_of_the_views_has_the_courses_colours():
    """It is shipped as it stands, inside notebooks and decks, so it cannot import them."""
    script = resources.files("rlcourse.views").joinpath("player.js").read_text("utf-8")
    inks = re.search(r"\[INK, GREY, BLUE, RED\] = (.*);", script)[1].upper()
    assert ast.literal_eval(inks) == [colours.PALETTE[n] for n in ("ink", "grey", "blue", "red")]
    fills = re.findall(r'(\w+): "(#\w+)"', re.search(r"FILLS = (.*);", script)[1])
    assert fills and all(colours.FILLS[name] == value.upper() for name, value in fills)

"""The lectures travel inside the wheel, and the commands work far from any clone."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder


def test_copy_and_slides_from_a_wheel(tmp_path):
    root, clone = Path(__file__).parents[2], tmp_path / "clone"
    for name in ("rlcourse", "notebooks"):
        shutil.copytree(root / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(root / name, clone)
    (clone / "notebooks/data/.variations").mkdir(exist_ok=True)
    (clone / "notebooks/data/.variations/06_mine.json").write_text("{}")
    (wheel,) = WheelBuilder(str(clone)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        assert not [name for name in archive.namelist() if ".variations" in name]
        assert "rlcourse/course/lectures_0.1.json" in archive.namelist()
        archive.extractall(tmp_path / "site")
    script = """
import rlcourse.cli
assert "site" in rlcourse.cli.lectures.folder().parts
rlcourse.cli.main(["copy", "mine"])
rlcourse.cli.main(["slides", "decks", "mine/01_rooms_q_table.ipynb"])
"""
    path = {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | path, check=True)
    lectures = [*clone.glob("notebooks/*.ipynb"), clone / "notebooks/glossary.md"]
    for original in [*lectures, *clone.glob("notebooks/data/[!.]*")]:
        copied = tmp_path / "mine" / original.relative_to(clone / "notebooks")
        assert copied.read_bytes() == original.read_bytes()
    assert "Reveal" in (tmp_path / "decks" / "01_rooms_q_table.html").read_text("utf-8")

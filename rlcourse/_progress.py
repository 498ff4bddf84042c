"""A progress bar of plain text. A widget would reopen from a saved notebook as an error."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(total: int, unit: str, shown: bool = True) -> tqdm:
    """Return a bar that shows in a notebook or a terminal, but not in a pipe or a log."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shown and hasattr(shell, "kernel"):
        return _InCell(total=total, unit=unit, ncols=80, ascii=False, gui=True, mininterval=0.3)
    return tqdm(total=total, unit=unit, leave=False, disable=None if shown else True)


class _InCell(tqdm):
    def __init__(self, **settings: Any) -> None:
        from IPython.display import display

        super().__init__(**settings)
        self.output: Any = display({"text/plain": str(self)}, raw=True, display_id=True)

    def display(self, *args: Any, **settings: Any) -> None:
        self.output.update({"text/plain": str(self)}, raw=True)

    def close(self) -> None:
        if not self.disable:
            self.display()
        super().close()

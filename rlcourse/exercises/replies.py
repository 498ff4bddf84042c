"""What a check, a hint or a solution shows. Each appears when it is the last line of a cell."""

import base64
import html
import re
from dataclasses import dataclass

COLOURS = {"passed": "#009E73", "failed": "#D55E00", "not started": "#7F868C", "open": "#0072B2"}
PRINTED = re.compile(  # a printed verdict has no colour, so its first line tells, in that order
    r"^.+?: (?:(right on all \d|right\. For|passed\.$)|(not yet)|(not started\.)|(now compare))",
    re.MULTILINE,
)


@dataclass(frozen=True, repr=False)
class Verdict:
    """The result of a check. It is true only if the check passed."""

    status: str  # a key of COLOURS; "open" is an answer in words, which no check can mark
    text: str
    misconception: str | None = None
    credit: float = 0.0  # for an answer that did not pass: the share of it that is right
    picture: bytes | None = None  # a PNG, shown under the text

    @property
    def score(self) -> float:
        """From 0 to 1, for partial credit. Only a pass earns 1."""
        return 1.0 if self else float(min(self.credit, 0.9))  # nbgrader cannot read a NumPy number

    def __bool__(self) -> bool:
        return self.status == "passed"

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        edge = f"border-left: 5px solid {COLOURS[self.status]}"
        style = f"{edge}; padding: 0.3em 0.8em; white-space: pre-wrap"
        text = f'<pre style="{style}">{html.escape(self.text)}</pre>'
        if self.picture is None:
            return text
        source = f"data:image/png;base64,{base64.b64encode(self.picture).decode()}"
        return f'{text}<img src="{source}" alt="Your answer beside the exact one">'


@dataclass(frozen=True, repr=False)
class Note:
    """A hint or a solution, in Markdown."""

    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.text

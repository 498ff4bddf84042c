"""Reading the comments that open slides. A Markdown cell does not show them:

<!-- slide: The title
Markdown for the projector.
notes: Markdown for the speaker.
-->
"""

import re
import textwrap
from collections.abc import Callable
from typing import NamedTuple

QUOTED = r"^ *(?P<fence>```+)(?s:.*?)^ *(?P=fence)|`[^`\n]+`"
START = re.compile(rf"{QUOTED}|(?P<start><!--\s*slide(?P<colon> *:)?)", re.I | re.M)
NOTES = re.compile(r"^[ \t]*(?:speaker )?notes *:", re.I | re.M)


class Opening(NamedTuple):
    title: str
    text: str
    notes: str


def split(source: str, report: Callable[[str], None]) -> tuple[list[Opening], str]:
    """Return the slides that a cell opens, and the rest of its text."""
    openings, at = [], 0
    while match := START.search(source, at):
        at = match.end()
        if match["colon"]:
            inside, after = _close(source[at:], report)
            openings.append(_read(inside, report))
            source, at = source[: match.start()] + after, match.start()
        elif match["start"]:
            report("A comment opens no slide. It must begin `<!-- slide: The title`.")
    return openings, source


def _close(text: str, report: Callable[[str], None]) -> tuple[str, str]:
    """Split the text where its author meant the comment to end."""
    own = text.partition("<!--")[0]
    if not (first := re.search(r"-->( *$)?", own, re.M)):
        report("A slide's comment is never closed. End it with `-->`.")
        return own, text[len(own) :]
    closing = r"--> *$" if first[1] is None else r"^ *--> *$"
    if end := re.compile(closing, re.M).search(own, first.end()):
        report("`-->` in a slide ends its comment, so the notebook shows the rest. Write →.")
    end = end or first
    return own[: end.start()], text[end.end() :]


def _read(inside: str, report: Callable[[str], None]) -> Opening:
    title, _, body = inside.partition("\n")
    if notes_start := re.search(r"(?<=\s)notes:", title):
        title, body = title[: notes_start.start()], f"{title[notes_start.start() :]}\n{body}"
    text, *notes = NOTES.split(body)
    if re.search(r"^\s*note *:|\S +notes: *\(\d", text, re.M):
        report("Speaker notes would be projected. Begin a line with `notes:`.")
    return Opening(title.strip(), textwrap.dedent(text), "\n".join(notes))

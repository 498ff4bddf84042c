"""Compose slides from a notebook.

A comment in a Markdown cell opens a slide. The notebook does not show it:

    <!-- slide: The title
    Markdown for the projector.
    notes: Markdown for the speaker.
    -->

Cells then join the open slide by their tags: `slide` for a whole cell, `slide-code` for only its
code, and `slide-output` for only its output.
"""

import html
import re
from dataclasses import dataclass, field

import nbformat
import nh3
from nbconvert.filters import markdown2html_mistune, strip_ansi

from rlcourse.course.claims import without_claims

OPENING = re.compile(r"^<!-- *slide:([^\n]*?)(?:\n(.*?))?-->", re.DOTALL | re.MULTILINE)
TAGS = {"slide", "slide-code", "slide-output"}


@dataclass
class Slide:
    """Each part is clean HTML."""

    title: str
    notes: str = ""
    words: list[str] = field(default_factory=list)
    figures: list[str] = field(default_factory=list)


def compose(notebook: nbformat.NotebookNode) -> list[Slide]:
    """Return the notebook's slides, from its stored outputs."""
    slides: list[Slide] = []
    for number, cell in enumerate(notebook.cells, start=1):
        source = cell.source
        if cell.cell_type == "markdown":
            slides += [_open(title, body) for title, body in OPENING.findall(source)]
            source = OPENING.sub("", source)
        if not (tags := TAGS.intersection(cell.metadata.get("tags", []))):
            continue
        if not slides:
            raise ValueError(f"Cell {number} is tagged for a slide, but none has been opened yet.")
        if cell.cell_type != "code":
            slides[-1].words.append(_markdown(source))
            continue
        if tags != {"slide-output"} and (code := without_claims(source)):
            slides[-1].words.append(_markdown(f"````python\n{code}\n````"))
        if tags != {"slide-code"}:
            if cell.execution_count is None:
                raise ValueError(f"Cell {number} has not been run. Run `rlcourse execute` first.")
            for output in cell.outputs:
                _add_output(slides[-1], output)
    return slides


def _open(title: str, body: str) -> Slide:
    text, *notes = re.split(r"^notes:", body, maxsplit=1, flags=re.MULTILINE | re.IGNORECASE)
    heading = _markdown(f"## {title.strip()}")
    return Slide(heading, _markdown("".join(notes)), [_markdown(text)] if text.strip() else [])


def _add_output(slide: Slide, output: nbformat.NotebookNode) -> None:
    data = output.get("data", {})
    if 'class="rl-player"' in data.get("text/html", ""):
        slide.figures.append(_clean(data["text/html"]))
    elif "image/png" in data:
        source = html.escape("".join(data["image/png"].split()))
        slide.figures.append(f'<img alt="Figure" src="data:image/png;base64,{source}">')
    elif "text/html" in data:
        slide.words += filter(str.strip, [_clean(data["text/html"])])  # a style leaves nothing
    elif "text/markdown" in data:
        slide.words.append(_markdown(data["text/markdown"]))
    elif (text := output.get("text") or data.get("text/plain", "")) not in ("", "(progress bar)"):
        slide.words.append(f'<pre class="output">{html.escape(strip_ansi(text).rstrip())}</pre>')


def _markdown(text: str) -> str:
    fragment = _clean(markdown2html_mistune(text.strip()))
    return re.sub(r"<blockquote(?=>\s*<p><strong>Algorithm:)", r'\g<0> class="algorithm"', fragment)


def _clean(fragment: str) -> str:
    """Drop scripts, and pictures that are not inside the file: a deck runs only its own code."""

    def keep(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":
            return value if value.startswith("data:image/") else None
        return None if attribute == "href" and not value.startswith("http") else value

    return nh3.clean(
        fragment,
        attributes={"*": {"class"}, "img": {"src", "alt"}, "a": {"href"}, "div": {"data-frames"}},
        url_schemes={"data", "http", "https"},
        attribute_filter=keep,
    )

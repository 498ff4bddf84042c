"""Compose slides from a notebook.

A comment in a Markdown cell opens a slide. Cells then join it by their tags: `slide` for a whole
cell, `slide-code` for only its code, and `slide-output` for only its output.
"""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from nbconvert.filters import strip_ansi
from nbformat import NotebookNode

from rlcourse.course import openings, pictures, stamps
from rlcourse.course.claims import FALSE_CLAIM, without_claims
from rlcourse.course.execute import PROGRESS_BAR, WIDGET
from rlcourse.course.markup import Markup

TAGS = {"slide", "slide-code", "slide-output"}
OBJECT = re.compile(r"\[?<[\w.]+(:| object| at 0x| size ).*>\]?", re.DOTALL)  # a default repr
ROOM = 640  # pixels of height for a slide's words


@dataclass
class Slide:
    """Each part is clean HTML."""

    cell: int  # the number of the cell that opens it
    title: str
    notes: str = ""
    words: list[str] = field(default_factory=list)
    figures: list[str] = field(default_factory=list)

    def add(self, fragment: str) -> None:
        """Pictures join the figures, unless they are in a table."""
        for part in re.findall(r"(?s)<table.*?</table>|(<img [^>]*>)", fragment):
            if part:
                self.figures.append(part)
                fragment = fragment.replace(part, "", 1)
        if re.search(r"<(img|hr)|(^|>)\s*[^<\s]", fragment):
            self.words.append(re.sub(r"<(p|li)>\s*</\1>", "", fragment))


def compose(
    notebook: NotebookNode, folder: Path, report: Callable[[int, str], None]
) -> list[Slide]:
    """Return the slides, from stored outputs, and report by cell what they cannot show."""
    slides: list[Slide] = []
    behind: list[int] = []  # cells whose code the outputs from here on do not reflect
    for number, cell in enumerate(notebook.cells, start=1):
        markup = Markup(folder, partial(report, number), cell.get("attachments", {}))
        source, tags = cell.source, _tags(cell, markup)
        if cell.cell_type == "markdown":
            opened, source = openings.split(source, markup.report)
            slides += [_open(number, opening, markup) for opening in opened]
        elif re.search(r"(?im)^[# ]*<!-- *slide:", source):
            markup.report("Only a Markdown cell can open a slide.")
        if cell.cell_type == "code" and _is_behind(cell):
            behind.append(number)
        if not tags:
            continue
        if not slides:
            raise ValueError(f"Cell {number} is tagged for a slide, but none has been opened yet.")
        if cell.cell_type != "code":
            slides[-1].add(markup.markdown(source))
            continue
        if tags != {"slide-output"} and (code := without_claims(source)):
            slides[-1].add(markup.markdown(f"````python\n{code}\n````"))
        if tags != {"slide-code"}:
            if cell.execution_count is None:
                raise ValueError(f"Cell {number} has not been run. Run `rlcourse execute` first.")
            if tags == {"slide-output"} and not cell.outputs and without_claims(source):
                markup.report("It is tagged `slide-output`, but has no output.")
            _add_outputs(slides[-1], cell.outputs, markup)
            while behind:
                text = "Its code was edited but not run, so slides may show old results."
                report(behind.pop(0), f"{text} Run `rlcourse execute`.")
    for slide in slides:
        if _least_height("".join(slide.words)) > ROOM:
            report(slide.cell, "Its slide has too many lines, so they shrink. Split it in two.")
    return slides


def _tags(cell: NotebookNode, markup: Markup) -> set[str]:
    tags = set(cell.metadata.get("tags", []))
    for tag in sorted(tags - TAGS):
        if re.fullmatch(r"(?i)slides?([-_ ]?(code|input|output)s?)?", tag):
            markup.report(f"The tag {tag!r} does nothing. Use one of {', '.join(sorted(TAGS))}.")
    return tags & TAGS


def _is_behind(cell: NotebookNode) -> bool:
    never_run = cell.execution_count is None and bool(without_claims(cell.source).strip())
    return never_run or stamps.is_edited(cell)


def _open(number: int, opening: openings.Opening, markup: Markup) -> Slide:
    slide = Slide(number, markup.markdown(f"## {opening.title}"), markup.markdown(opening.notes))
    slide.add(markup.markdown(opening.text))
    return slide


def _add_outputs(slide: Slide, outputs: list[NotebookNode], markup: Markup) -> None:
    drew = any(kind in output.get("data", {}) for output in outputs for kind in pictures.TYPES)
    for output in outputs:
        data = output.get("data", {})
        text = FALSE_CLAIM.sub("", strip_ansi(output.get("text") or data.get("text/plain", "")))
        if 'class="rl-player"' in data.get("text/html", ""):
            slide.figures.append(markup.clean(data["text/html"].partition("<script>")[0]))
        elif any(kind in data for kind in pictures.TYPES):
            slide.add(markup.picture("Its picture", partial(pictures.from_bundle, data)))
        elif "text/html" in data:
            slide.add(markup.html(data["text/html"]))
        elif "text/markdown" in data:
            slide.add(markup.markdown(data["text/markdown"]))
        elif "text/latex" in data:  # `Math` asks for display style within a line
            tex = re.sub(r"(?s)^\$\\displaystyle(.*)\$$", r"$$\1$$", data["text/latex"])
            slide.add(f"<p>{html.escape(tex)}</p>")
        elif output.output_type == "error":
            markup.report(f"It stopped with {output.ename}, which is left out.")
        elif text == "(progress bar)" or PROGRESS_BAR.match(text.strip().split("\r")[-1]):
            continue
        elif output.get("name") == "stderr":
            markup.report(f"Its warning is left out: {text.strip()[:80]!r}")
        elif WIDGET in data or set(data) - {"text/plain"} or (data and OBJECT.fullmatch(text)):
            if not drew or len(data) > 1:  # beside a figure, a repr is only what drawing returned
                markup.report(f"A deck cannot show {text[:80] or min(data)}. Use a picture of it.")
        elif text.strip():
            slide.add(f'<pre class="output">{html.escape(text.rstrip())}</pre>')


def _least_height(words: str) -> float:
    """Estimate from below, in pixels. Only a browser can tell exactly."""
    height = 0.0
    for pattern, line in [(r"<pre.*?</pre>", 25.5), (r"<blockquote.*?</blockquote>", 32)]:
        for block in re.findall(pattern, words, re.DOTALL):
            lines = re.sub(r"<[^>]*>", "", block).strip().count("\n") + 1
            height += line * (lines if "<pre" in block else len(re.findall("<li|<p", block)))
            words = words.replace(block, "", 1)
    for text in re.split(r"<(?:li>\s*<p|li|p|tr)\b", words)[1:]:
        height += 44 + 35 * (len(re.sub(r"<[^>]*>|\$+[^$]*\$+|\s\s+", "", text)) // 120)
    return height

"""An instructor's own deck: on a projector, in the speaker's window, on paper and on a phone."""

import base64
import io
import re

import nbformat
import pytest
from IPython import display
from IPython.core.formatters import DisplayFormatter
from nbformat import v4
from PIL import Image, ImageChops
from playwright.sync_api import expect

from rlcourse import views, worlds
from rlcourse.course import decks

RED = (200, 0, 0)
SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="60" height="30">
<rect width="60" height="30" fill="#c80000"/></svg>"""
COUNTER = ".rl-player span"
expect.set_options(timeout=60_000)


def slide(title, body="", **more):
    return v4.new_markdown_cell(f"<!-- slide: {title}\n{body}\nnotes: About {title}.\n-->", **more)


def shown(thing, source="thing", tag="slide-output"):
    outputs = [v4.new_output("display_data", DisplayFormatter().format(thing)[0])]
    return v4.new_code_cell(source, execution_count=1, outputs=outputs, metadata={"tags": [tag]})


def png(width, height):
    Image.new("RGB", (width, height), RED).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def write_deck(folder, *cells, name="own"):
    nbformat.write(v4.new_notebook(cells=list(cells)), path := folder / f"{name}.ipynb")
    return decks.write_deck(path, folder).as_uri()


def visit(page, address):
    page.goto(address)
    page.wait_for_selector(".reveal.ready")


def red_box(page):
    """Return the width and height of what is red on the screen."""
    red, green, _ = Image.open(io.BytesIO(page.screenshot())).convert("RGB").split()
    mask = ImageChops.subtract(red, green).point(lambda excess: 255 * (excess > 150))
    left, top, right, bottom = mask.getbbox() or (0, 0, 0, 0)
    return right - left, bottom - top


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    view = views.rooms_steps(worlds.rooms(), gamma=0.8, moves=[(1, 5), (3, 1), (2, 3), (4, 5)])
    cells = [slide("Steps"), shown(view), slide("Wide"), shown(display.Image(png(1800, 500)))]
    cells += [slide("Code"), shown(None, f"x = {'1 + ' * 23}1", "slide-code")]
    return write_deck(tmp_path_factory.mktemp("talk"), *cells)


def test_every_route_to_a_picture_shows_all_of_it(page, tmp_path, caplog):
    for name in ("my photo.jpg", "图.png", "scan.tiff"):
        Image.new("RGB", (400, 200), RED).save(tmp_path / name)
    (tmp_path / "large.png").write_bytes(png(4000, 2000))
    (tmp_path / "drawing.svg").write_text(SVG)
    pasted = {"image.png": {"image/png": base64.b64encode(png(400, 200)).decode()}}
    link, tagged = "![image.png](attachment:image.png)", {"tags": ["slide"]}
    routes = [
        [slide("Pasted", link, attachments=pasted)],
        [
            slide("Pasted in a cell"),
            v4.new_markdown_cell(link, attachments=pasted, metadata=tagged),
        ],
        [slide("Linked", "![A photo](my%20photo.jpg)")],
        [slide("Not ASCII", "![](图.png)")],
        [slide("Converted", "![](scan.tiff)")],
        [slide("Large", "![](large.png)")],
        [slide("Tag", '<img src="drawing.svg" width=300>')],
        [slide("Image"), shown(display.Image(tmp_path / "my photo.jpg"))],
        [slide("SVG"), shown(display.SVG(SVG))],
        [slide("HTML"), shown(display.HTML(SVG))],
    ]
    address = write_deck(tmp_path, *(cell for route in routes for cell in route))
    for file in tmp_path.iterdir():
        if file.suffix != ".html":
            file.unlink()
    visit(page, address)
    for _ in routes:
        assert red_box(page) == pytest.approx((1216, 608), abs=4), page.inner_text(".present h2")
        page.keyboard.press("PageDown")
    assert (caplog.messages, page.errors, page.outside) == ([], [], [])


def test_a_figure_takes_the_room_that_words_leave(page, tmp_path):
    words = "- A line of words\n" * 4
    sizes = {(500, 500): (622, 622), (1600, 400): (1216, 304)}  # beside the words, and below
    cells = [c for size in sizes for c in (slide("A", words), shown(display.Image(png(*size))))]
    visit(page, write_deck(tmp_path, slide("Title"), *cells))
    for drawn in sizes.values():
        page.keyboard.press("PageDown")
        assert red_box(page) == pytest.approx(drawn, abs=4)


def test_text_is_shown_whole_and_as_it_was_meant(page, tmp_path, caplog):
    steps = "".join(
        f"> {n}. Set $Q(s, a) \\leftarrow r + \\max_b Q(s', b)$\n" for n in range(1, 13)
    )
    cells = [
        slide("Prices", r"Pay $5 or $10, or \$x and \$y, for $2 + 2$ and $\gamma$."),
        shown(display.HTML("<table><tr><td>$5 to $10</td></tr></table>")),
        shown(display.Math(r"\frac{a}{b} < 1")),
        slide("Box", f"> **Algorithm: Q-learning**\n>\n> Input: $\\gamma$\n>\n{steps}"),
        slide("Thirteen", "- line\n" * 13),
        slide("Thirty", "- line\n" * 30),
    ]
    visit(page, write_deck(tmp_path, *cells))
    text = page.inner_text(".present .words")
    assert "Pay $5 or $10, or $x and $y, for" in text and "$5 to $10" in text
    assert page.locator(".present mjx-container").count() == 3 and "frac" not in text
    for lines, count, is_legible in [
        (".algorithm li", 12, True),
        ("li", 13, True),
        ("li", 30, False),
    ]:
        page.keyboard.press("PageDown")
        last = page.locator(f".present {lines}").nth(count - 1)
        assert last.evaluate("line => line.getBoundingClientRect().bottom") < 700
        size = last.evaluate("line => parseFloat(getComputedStyle(line).fontSize)")
        assert (size > 23) == is_legible
    (said,) = caplog.messages
    assert said.startswith("own.ipynb, cell 6 (<!-- slide: Thirty)")


def test_a_clicker_steps_a_view_whatever_has_the_focus(page, talk):
    visit(page, talk)
    for key, step in [("PageDown", 1), ("Space", 2), ("ArrowRight", 3), ("PageUp", 2)]:
        page.keyboard.press(key)
        assert page.inner_text(COUNTER) == f"{step} / 4"
    page.get_by_text("Back", exact=True).click()
    page.keyboard.press("Space")  # presses that button again
    assert page.inner_text(COUNTER) == "0 / 4"
    page.locator(".rl-player input").fill("2")
    for key, step in [("ArrowRight", 3), ("PageDown", 4)]:
        page.locator(".rl-player input").focus()
        page.keyboard.press(key)
        assert (page.inner_text(".present h2"), page.inner_text(COUNTER)) == (
            "Steps",
            f"{step} / 4",
        )
    page.keyboard.press("PageDown")
    assert page.inner_text(".present h2") == "Wide"
    page.keyboard.press("ArrowUp")
    assert (page.inner_text(COUNTER), page.errors) == ("0 / 4", [])


def test_play_stops_when_its_slide_is_left(page, talk):
    page.clock.install()
    visit(page, talk)
    page.get_by_text("Play", exact=True).click()
    page.keyboard.press("ArrowDown")
    left_at = page.text_content(COUNTER)
    page.clock.run_for(3000)
    assert (page.inner_text(".present h2"), page.text_content(COUNTER)) == ("Wide", left_at)
    assert page.get_by_text("Pause", exact=True).count() == 0


def test_the_speakers_window_drives_the_projector_and_closes_with_its_deck(page, talk, tmp_path):
    visit(page, talk)
    with page.expect_popup() as popup:
        page.keyboard.press("s")
    speaker, preview = popup.value, popup.value.frame_locator("#current-slide iframe")
    speaker.get_by_text("About Steps.").wait_for()
    preview.locator(".reveal.ready").wait_for()
    speaker.keyboard.press("PageDown")
    expect(page.locator(COUNTER)).to_have_text("1 / 4")
    page.keyboard.press("PageDown")
    expect(preview.locator(COUNTER)).to_have_text("2 / 4")
    preview.get_by_text("Forward", exact=True).click()
    expect(page.locator(COUNTER)).to_have_text("3 / 4")
    with speaker.expect_event("close"):
        visit(page, write_deck(tmp_path, slide("Next week")))
    assert (page.errors, page.outside) == ([], [])


def test_printing_gives_each_slide_a_whole_page(page, talk):
    visit(page, talk)
    note = f"step = document.querySelector('{COUNTER}').innerText"
    page.evaluate(f"addEventListener('beforeprint', () => {note})")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 3
    assert (page.evaluate("step"), page.inner_text(COUNTER)) == ("4 / 4", "0 / 4")
    page.emulate_media(media="print")
    boxes = [part.bounding_box() for part in page.locator(".page").all()]
    assert boxes == [{"x": 0, "y": 720 * n, "width": 1280, "height": 720} for n in range(3)]
    picture = page.locator(".figures > img").bounding_box()
    assert (picture["x"], picture["width"]) == (32, 1216)


@pytest.mark.parametrize(("width", "height"), [(390, 844), (844, 390), (1024, 768)])
def test_on_a_phone_or_a_tablet(browser, talk, width, height):
    size = {"width": width, "height": height}
    with browser.new_context(viewport=size, screen=size, is_mobile=True, has_touch=True) as device:
        visit(page := device.new_page(), talk)
        (slider := page.locator(".rl-player input")).scroll_into_view_if_needed()
        box, finger = slider.bounding_box(), device.new_cdp_session(page)
        for kind, share in [("Start", 0.02), *(("Move", n / 10) for n in range(1, 11)), ("End", 1)]:
            point = {"x": box["x"] + share * box["width"], "y": box["y"] + box["height"] / 2}
            points = [] if kind == "End" else [point]
            finger.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        expect(page.locator(COUNTER)).to_have_text("4 / 4")
        for title in ("Steps", "Wide"):
            expect(page.locator(".present h2")).to_have_text(title)
            page.locator(".navigate-right").tap()
        code = page.locator(".present pre")
        font = code.evaluate("code => parseFloat(getComputedStyle(code).fontSize)")
        assert font * code.bounding_box()["width"] / code.evaluate("code => code.offsetWidth") >= 13
        assert code.bounding_box()["x"] + code.bounding_box()["width"] <= width

"""The page works in Chromium, and speedscope reads the other two formats."""

import base64
import itertools
import json
from pathlib import Path

import pytest

from support import locations
from support.browser import speedscope_page, started_browser
from support.overview import AWKWARD, TOUCHING_SPANS, output_of, touching_spans
from support.programs import program
from support.trace_data import record
from support.tracer import Tracer

pytestmark = pytest.mark.host_only

MARKUP = "<img src=x onerror='alert(1)'>"
VIEW = "[views.timeline.from, views.timeline.until]"


@pytest.fixture(scope="module")
def browser():
    with started_browser() as running:
        yield running


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    spoor = Tracer(locations.SPOOR, folder)
    recorded = spoor.run("record", "-g", program("timed_spans"), AWKWARD, cwd=folder)
    assert recorded.returncode == 0, recorded.stderr
    for name in "trace.html", "trace.json", "trace.folded":
        output_of(spoor, "export", "-i", folder / "trace.data", "-o", folder / name)
    return folder


@pytest.fixture
def show(browser, exports):
    """Opens a view of the page. Afterwards, no name has become markup and nothing has failed."""
    def show_view(name):
        browser.open(exports / "trace.html", name)
        browser.wait_for(f"document.body?.dataset.view == '{name}'")

    yield show_view
    assert browser.evaluate("document.images.length") == 0
    assert browser.problems == [] and len(browser.requests) == 1


def search(browser, field, words):
    browser.click_on(field)
    browser.send("Input.insertText", text=words)


def test_the_summary_has_the_tables_and_leads_to_the_timeline(browser, show):
    show("summary")
    cells = browser.evaluate("[...document.querySelectorAll('td')].map(cell => cell.title)")
    assert {"request", "clock_nanosleep", AWKWARD} <= set(cells)
    assert MARKUP in browser.text_of("h1")

    browser.click_on("tr.link td[title^='clock_nanosleep(']")
    browser.wait_for("byId('details').textContent.includes('tv_nsec=30000000')")
    assert "[slept " in browser.text_of("#details") and "← main ←" in browser.text_of("#details")


def test_the_timeline_zooms_moves_and_gives_details_of_what_is_drawn(browser, show):
    show("timeline")
    x, y, pixel, colour = browser.evaluate("""(() => {
        const { trace, painter, layout, canvas } = views.timeline;
        const isNap = item => trace.nameOf(item) == "clock_nanosleep";
        const row = layout.tracks[0].rows.find(row => row.items.some(isNap));
        const nap = row.items.find(isNap);
        const x = painter.x((trace.start[nap] + trace.end[nap]) / 2);
        const y = row.top + painter.shift;
        const pixel = () => [...painter.context.getImageData(x, y, 1, 1).data];
        const drawn = pixel();
        painter.fill(painter.colourOf(nap), x - 2, y - 2, 4, 4);
        return [x, y + 5 + canvas.getBoundingClientRect().y, drawn, pixel()];
    })()""")
    assert pixel == colour
    browser.click(x, y)
    browser.wait_for("byId('details').textContent.includes('clock_nanosleep(CLOCK_REALTIME')")

    first, last = browser.evaluate(VIEW)
    browser.mouse("mouseWheel", x, y, deltaX=0, deltaY=-400)
    browser.wait_for(f"views.timeline.until - views.timeline.from < {(last - first) / 2}")
    start, end = browser.evaluate(VIEW)
    browser.press("a")
    assert first < start and browser.evaluate(VIEW)[0] < start
    browser.click_on("#zoom-all")
    assert browser.evaluate(VIEW) == pytest.approx([first, last])


def test_search_finds_marks_spans_and_file_names(browser, show):
    show("timeline")
    search(browser, "#search", MARKUP.upper())
    browser.wait_for("byId('matches').textContent.endsWith('found')")
    texts = []
    for number in range(1, int(browser.text_of("#matches").split()[0]) + 1):
        browser.evaluate("byId('details').replaceChildren()")
        browser.press("Enter")
        texts.append(browser.wait_for("document.querySelector('#details pre')?.textContent"))
        assert browser.text_of("#matches").startswith(f"{number} of ")
    assert texts.count(AWKWARD) == 2
    assert any(text.startswith("openat(") and MARKUP in text for text in texts)


def test_the_flame_graph_has_the_stacks_and_zooms(browser, show):
    show("flame")
    box = "views.flame.boxes.find(box => box.node.name == 'request')"
    x, y, width = browser.evaluate(f"[{box}.x, {box}.y + byId('frames').offsetTop, {box}.width]")
    browser.mouse("mouseMoved", x + width / 2, y + 5)
    browser.wait_for("byId('tooltip').textContent.startsWith('request')")
    browser.click(x + width / 2, y + 5)
    assert browser.evaluate(f"{box}.width") > width
    assert {"main", "clock_nanosleep"} <= set(
        browser.evaluate("views.flame.boxes.map(box => box.node.name)"))
    search(browser, "#flame-search", "nanosleep")
    assert float(browser.text_of("#flame-matches").split("%")[0]) > 0


def understood_by_speedscope(browser, path):
    content = base64.b64encode(path.read_bytes()).decode()
    loader = Path("profile.js").absolute()
    loader.write_text(f"speedscope.loadFileFromBase64({json.dumps(path.name)}, '{content}')")
    browser.open(speedscope_page(), f"localProfilePath={loader}&view=sandwich")
    browser.wait_for("document.body?.innerText.includes('Symbol Name')")

    # Its Export button hands over what it has understood.
    return json.loads(browser.evaluate("""new Promise(resolve => {
        URL.createObjectURL = blob => (resolve(blob.text()), "#");
        document.evaluate("//div[contains(text(), 'Export')]", document).iterateNext().click();
    })"""))


def depth_of(profile):
    return max(itertools.accumulate(1 if event["type"] == "O" else -1
                                    for event in profile["events"]))


@pytest.mark.parametrize("name", ["trace.json", "trace.folded"])
def test_speedscope_reads_it(browser, exports, name):
    understood = understood_by_speedscope(browser, exports / name)
    frames = [frame["name"] for frame in understood["shared"]["frames"]]
    for wanted in "request", "parse", "clock_nanosleep", MARKUP:
        assert any(frame.startswith(wanted) for frame in frames)
    assert browser.evaluate("document.images.length") == 0


def test_speedscope_keeps_apart_slices_that_touch(spoor, browser):
    touching_spans(86_400 * 10**9)
    output_of(spoor, "export", "-o", "trace.json", *TOUCHING_SPANS)
    profile, = understood_by_speedscope(browser, Path("trace.json"))["profiles"]
    # It joins the outer ones, as they have one name.
    assert depth_of(profile) == 2 and len(profile["events"]) == 2 + 2 * 200

    record(spoor, "sh", "-c", "for i in 1 2 3 4 5 6 7 8; do sleep 0.001; done")
    output_of(spoor, "export", "-o", "trace.json")
    profiles = understood_by_speedscope(browser, Path("trace.json"))["profiles"]
    assert {depth_of(each) for each in profiles if "(state)" in each["name"]} == {1}

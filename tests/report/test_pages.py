"""The pages in a real browser."""

import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import synthflow
from tests import tables

HOSTILE = [
    "<script>console.error(1)</script>",
    '"><img src=x onerror=console.error(2)>',
    "</style></title>{{ 7 * 7 }}&amp;",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a file, which must log nothing and ask for nothing but itself."""
    page, events = browser.new_page(offline=True), []
    for kind in ("console", "pageerror", "request"):
        page.on(kind, events.append)

    def opened(path):
        events.clear()
        page.goto(path.as_uri())
        assert [getattr(event, "url", event) for event in events] == [path.as_uri()]
        return page

    yield opened
    page.close()


def test_the_report_states_the_guarantee_and_draws_each_column(visit, clinic):
    release = synthflow.release(clinic.job)
    page = visit(release.report)

    assert "ε = 1," in page.inner_text("main")
    for name in list(tables.COLUMNS)[1:]:
        chart = page.locator("section", has=page.get_by_role("heading", name=name, exact=True)).last
        for bars in (".real", ".synthetic"):
            boxes = [bar.bounding_box() for bar in chart.locator(bars).all()]
            assert max(box["width"] * box["height"] for box in boxes) > 100, name
    smokers = page.get_by_role("row", name="true").locator("td").last.inner_text()
    assert smokers == f"{release.table['smoker'].sum():,}"


def test_the_report_fits_a_phone(visit, clinic):
    page = visit(synthflow.release(clinic.job).report)
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_index_links_to_each_report(visit, clinic):
    reports = [synthflow.release(clinic.job).report.as_uri() for _ in range(2)]
    links = visit(clinic.out / "index.html").eval_on_selector_all("a", "a => a.map(a => a.href)")
    assert links == reports[::-1]


def test_hostile_names_and_labels_stay_text(visit, tmp_path):
    name, patient, column = HOSTILE
    frame = pd.DataFrame(
        {patient: np.arange(3000), column: np.resize([*HOSTILE, "unlisted"], 3000)}
    )
    columns = {column: {"type": "category", "values": HOSTILE}}
    schema = tables.schema(name=name, unit={"patient": patient, "max_rows": 1}, columns=columns)
    release = tables.release_unattended(frame, schema, tmp_path)

    for path, texts in {release.report: HOSTILE, tmp_path / "index.html": [name]}.items():
        page = visit(path)
        assert all(text in page.inner_text("main") for text in texts)
        assert page.locator("script, img").count() == 0

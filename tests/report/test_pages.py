"""The pages in a real browser."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import synthflow
from synthflow.public.studies.folder import MARK
from tests import tables

HOSTILE = [
    "<script>console.error(1)</script>",
    '"><img src=x onerror=console.error(2)>',
    "</style></title>{{ 7 * 7 }}&amp;",
    "ضغط الدم الانقباضي",
    "W" * 200,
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
    page, events = browser.new_page(offline=True, viewport={"width": 1280, "height": 800}), []
    for kind in ("console", "pageerror", "request"):
        page.on(kind, events.append)

    def opened(path):
        events.clear()
        page.goto(path.as_uri())
        assert [getattr(event, "url", event) for event in events] == [path.as_uri()]
        return page

    yield opened
    page.close()


def overflow(page):
    """By how many pixels the page is wider than a desktop, and than a phone."""
    found = []
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        found.append(page.evaluate("document.documentElement.scrollWidth") - width)
    return found


def small_study(clinic, **keys):
    keys = {"epsilon": [1, 10], "repeats": 2, "target": "bmi", "baselines": False} | keys
    return synthflow.study(clinic.job, synthesizers=["independent", "direct-queries"], **keys)


def test_the_verdict_fills_the_first_screen_and_every_chart_is_drawn(visit, clinic):
    release = synthflow.release(clinic.job, target="bmi")
    page = visit(release.report)

    assert "ε = 1," in page.inner_text("main")
    verdict = page.locator("#verdict")
    assert all(use.reason in verdict.inner_text() for use in release.uses)
    assert verdict.bounding_box()["y"] + verdict.bounding_box()["height"] <= 800
    for name in list(tables.COLUMNS)[1:]:
        chart = page.locator("section", has=page.get_by_role("heading", name=name, exact=True))
        for bars in (".real", ".synthetic"):
            assert max(bar.bounding_box()["width"] for bar in chart.locator(bars).all()) > 90, name
    smokers = chart.get_by_role("row", name="true").get_by_title("synthetic").inner_text()
    assert smokers == f"{release.table['smoker'].sum():,}"
    assert page.locator(".triangle td").count() == 2 * 10
    assert "without a patient id are left out uncounted" in page.inner_text("main")
    assert overflow(page) == [0, 0]


def test_the_keyboard_reaches_every_section(visit, clinic):
    page = visit(synthflow.release(clinic.job, target="bmi").report)
    links = page.eval_on_selector_all("a[href^='#']", "links => links.map(link => link.hash)")
    assert [page.locator(each).count() for each in links] == [1] * 14

    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text(":target") == "Columns"


def test_the_index_links_to_each_report_and_draws_the_budget(visit, clinic):
    made = [synthflow.release(clinic.job) for _ in range(2)]
    (made[0].folder / "report.json").unlink()
    made.append(synthflow.release(clinic.job, epsilon=[1, 2]))
    page = visit(clinic.out / "index.html")

    links = page.eval_on_selector_all("a", "a => a.map(a => a.href)")
    assert links == [each.report.as_uri() for each in made[::-1]]
    earlier, later = page.get_by_role("img", name="Lifetime budget").locator(".point").all()
    assert later.bounding_box()["y"] < earlier.bounding_box()["y"]
    listed = json.loads((clinic.out / "index.json").read_text())["releases"]
    assert listed[0]["share_used"] == synthflow.budget("clinic").share_used
    assert overflow(page) == overflow(visit(made[-1].report)) == [0, 0]


def test_300_columns_stay_usable(visit, tmp_path, seeded_noise):
    frame = pd.DataFrame(np.random.default_rng(0).integers(10, size=(500, 300))).add_prefix("c")
    columns = {name: {"type": "integer", "min": 0, "max": 9} for name in frame}
    release = tables.release_unattended(frame, tables.schema(columns=columns), tmp_path)
    page = visit(release.report)

    assert release.report.stat().st_size < 2_000_000
    assert page.locator(".chart").count() == 300
    assert page.evaluate("document.documentElement.scrollHeight") < 10_000
    page.locator("summary").last.press("Enter")
    assert page.get_by_role("row", name="c299 ").last.is_visible()


def test_a_study_recommends_and_draws_and_is_marked_on_every_screen(visit, clinic, inline):
    done = small_study(clinic, goals={"tv1": 0.5})
    page = visit(done.report)

    assert "Use independent at ε = 1\n" in page.inner_text("#advice")
    lines = page.get_by_role("img", name="AVG").locator("polyline").all()
    assert [line.bounding_box()["width"] > 150 for line in lines] == [True, True]
    assert page.get_by_role("region", name="Attacks").locator(".gauge .limit").count() == 2 * 3
    assert overflow(page) == [0, 0]
    page.locator("main > p").last.scroll_into_view_if_needed()
    assert page.get_by_text(MARK).bounding_box()["y"] == pytest.approx(0, abs=1)
    page.emulate_media(media="print")
    assert page.get_by_text(MARK).evaluate("mark => getComputedStyle(mark).position") == "fixed"
    figures = json.loads((done.folder / "report.json").read_text())
    assert (figures["confidential"], figures["advice"][0]["epsilon"]) == (MARK, 1)


def test_hostile_names_and_labels_stay_text_and_break_no_layout(visit, tmp_path, inline):
    name, patient, *_ = HOSTILE
    names = [each for each in HOSTILE if each != patient]
    frame = pd.DataFrame(dict.fromkeys(names, np.resize(HOSTILE, 1500)) | {patient: range(1500)})
    columns = {each: {"type": "category", "values": HOSTILE} for each in names}
    schema = tables.schema(name=name, unit={"patient": patient, "max_rows": 1}, columns=columns)
    keys = {"schema": schema, "epsilon": 9, "target": names[-1]}
    release = synthflow.release(frame, out=tmp_path / "r", synthesizer="independent", **keys)
    study = synthflow.study(
        frame, out=tmp_path / "s", synthesizers="independent", baselines=False, **keys
    )
    evaluation = synthflow.evaluate(frame, frame, schema, out=tmp_path / "e")
    for each in (release, study):
        (tmp_path / f"{type(each).__name__}.html").write_text(
            f'<meta charset="utf-8">{each._repr_html_()}', encoding="utf-8"
        )

    pages = {release.report: HOSTILE, study.report: names, evaluation.report: names}
    for path, texts in (pages | {tmp_path / "r/index.html": [name]}).items():
        page = visit(path)
        assert all(text in page.inner_text("body") for text in texts)
        assert page.locator("script, img").count() == 0
        assert overflow(page) == [0, 0], path
    for file, text in {"Release.html": release.uses[0].reason, "Study.html": MARK}.items():
        page = visit(tmp_path / file)
        assert name in page.inner_text("h3")
        assert text in page.inner_text("body")


def test_a_models_card_and_report_keep_names_as_text(visit, tmp_path, inline_sites):
    name, target, *others = HOSTILE
    frame = pd.DataFrame(dict.fromkeys([target, *others], np.resize(HOSTILE, 1500)))
    frame.to_csv(site := tmp_path / "site.csv", index=False)
    columns = {each: {"type": "category", "values": HOSTILE} for each in frame}
    keys = {"schema": tables.schema(name=name, columns=columns), "target": target, "epsilon": 9}
    here = synthflow.train(frame, learner="dpsgd", holdout=frame, out=tmp_path / "a", **keys)
    keys |= {"sites": {name: site}, "sites_per_patient": 1}
    across = synthflow.train(learner="federated", out=tmp_path / "b", **keys)

    for path in here.card, here.report, across.card:
        page = visit(path)
        assert all(text in page.inner_text("body") for text in HOSTILE)
        assert page.locator("script, img:not([alt])").count() == 0
        assert (MARK in page.inner_text("body")) == (path == here.report)
        assert overflow(page) == [0, 0], path

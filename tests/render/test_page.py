"""The HTML report in a real browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from support.replies import critique, objection

pytestmark = pytest.mark.real_cli  # It starts Chromium.

HOSTILE = (
    '</p></pre><script>document.title="run"</script><img src="http://127.0.0.1:9/x"> ' + "W" * 300
)


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def visit(browser, world, html, **options):
    page, requested = browser.new_page(**options), []
    page.on("request", lambda request: requested.append(request.url))
    path = world.write("report.html", html)
    page.goto(path.as_uri())
    assert requested == [path.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return page


@pytest.mark.parametrize("width", [360, 1200])
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_fits_and_puts_the_outcome_first(browser, world, width, scheme):
    html = world.rebuttal("demo", "--format", "html").stdout
    page = visit(
        browser, world, html, viewport={"width": width, "height": 800}, color_scheme=scheme
    )
    outcome = page.locator("h2").first
    assert outcome.inner_text() == "Not ready: 1 blocker stands."
    assert outcome.bounding_box()["y"] < 100
    blocker = page.locator("section.finding").first
    assert blocker.locator("h2").inner_text().startswith("O1 blocker")
    assert blocker.locator("h3").first.inner_text() == "Its script reproduced"
    assert "uuid.uuid4()" in blocker.locator(".hunk .quoted").inner_text()
    account, code = (blocker.locator(side).bounding_box() for side in (".account", ".code"))
    assert (account["y"] == code["y"]) == (width > 700)
    before, after = (run.bounding_box() for run in page.locator("article.run").all())
    assert (before["y"] == after["y"]) == (width > 700)
    assert page.locator("tbody td").all_inner_texts() == [
        "raised",
        "conceded",
        "raised",
        "withdrawn",
    ]
    assert (
        page.locator("figure", has_text="float(order.total)").first.locator(".badge").inner_text()
        == "not_found"
    )
    assert "Tokens:" in page.locator("footer").inner_text()
    red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
    assert (red > 128) == (scheme == "light")
    proposer, opponent = (
        page.locator(f"article.{side}").last.bounding_box() for side in ("for", "against")
    )
    assert (proposer["y"] == opponent["y"]) == (width > 700)


def test_what_models_and_users_wrote_stays_text(browser, world):
    world.plant_bug()
    quote = {"path": HOSTILE, "line": 1, "quote": HOSTILE}
    raised = {
        **objection(HOSTILE, evidence=[quote]),
        "fix": HOSTILE,
        "reproduction": f"echo '{HOSTILE}'",
    }
    ruling = {"id": HOSTILE, "ruling": "resolved", "reason": HOSTILE, "evidence": []}
    world.codex.script(
        critique("REVISE", raised, summary=HOSTILE, agreed=[HOSTILE], rulings=[ruling])
    )
    session = world.connect().debate(
        topic=HOSTILE, proposal=HOSTILE, host_model=HOSTILE, quick=True, diff="worktree"
    )["session_id"]
    html = world.rebuttal("show", session, "--format", "html").stdout
    page = visit(browser, world, html, viewport={"width": 360, "height": 800})
    assert page.locator("script, img").count() == 0
    assert page.title() != "run"
    assert HOSTILE in page.locator("body").inner_text()

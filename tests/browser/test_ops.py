"""The operator's page, against a running instance."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.small_maps import load_museum
from tests.e2e.test_photos import picture
from tests.instances import Caller, running_instance
from tests.tracks import DAY, NOON, tour

SPOTS = [(51.48, 0.0), (51.49, 0.0), (51.50, 0.0)]


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    with running_instance(tmp_path_factory.mktemp("ops") / "data") as instance:
        instance.run("simulate", "--travellers=60", "--days=4")
        instance.rebuild()
        user = instance.add_user()
        user.send([*tour(NOON, SPOTS), (NOON, 0, 0)])
        user.get("/v1/places")
        yield instance


def sign_in(page, instance, token=None):
    page.goto(f"{instance.url}/ops")
    page.get_by_label("Admin token").fill(token or instance.admin.token)
    page.keyboard.press("Enter")


def card(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title))


def test_it_answers_the_operators_questions_and_fits_the_screen(any_page, watched):
    sign_in(any_page, watched)
    answers = {
        "Fixes accepted": r"import [\d,]{7}",
        "Fixes rejected": "null island 1",
        "Rejections, by app": r"api\s*null island\s*1",
        "Consumer lag": "No Kafka",
        "Time from fix to stay": r"p95 [\d.]+ m?s",
        "Stays and trips": r"stays [\d,]+\s*trips \d+",
        "In service": r"build time\s*[\d.]+ m?s.*regions\s*\d.*travellers\s*60.*followed\s*none judged",
        "Recommendations against": r"count\s*0\.\d{3}",
        "Next place against": r"markov\s*0\.\d{3}",
        "Query latency": r"p95 [\d.]+ m?s",
        "Errors": "No errors",
        "Routes": "/v1/places",
    }
    for title, answer in answers.items():
        expect(card(any_page, title)).to_contain_text(re.compile(answer))
    expect(any_page.get_by_role("status")).to_have_text("All is well.")
    assert any_page.evaluate("document.documentElement.scrollWidth") == any_page.viewport_size["width"]


def test_new_fixes_appear_without_a_reload_in_every_span(page, watched):
    sign_in(page, watched)
    accepted = card(page, "Fixes accepted")
    expect(accepted).to_contain_text("import")
    expect(accepted).not_to_contain_text("osmand")
    fix = {"lat": 51.5, "lon": 0.1, "timestamp": NOON}
    assert watched.add_user().ingest.get("/v1/osmand", params=fix).is_success
    expect(accepted).to_contain_text("osmand 1")
    page.get_by_text("24 hours").click()
    expect(accepted).to_contain_text("a bar is 15 min")
    expect(accepted).to_contain_text("osmand 1")
    accepted.get_by_role("img").hover()
    expect(accepted).to_contain_text(re.compile(r"osmand 0\s*at \d\d:\d\d:00"))


def test_only_the_admin_sees_figures(page, watched, console_errors):
    assert watched.anonymous.query.get("/v1/ops").status_code == 401
    sign_in(page, watched, watched.add_user().token)
    expect(page.get_by_role("alert")).to_have_text("That is not the admin token.")
    expect(page.locator("#board")).to_be_hidden()
    assert "403" in console_errors.pop()


def test_the_token_stays_out_of_urls_and_goes_on_signing_out(page, watched):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    sign_in(page, watched)
    assert "default-src 'none'" in page.reload().headers["content-security-policy"]
    expect(page.locator("#board")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Admin token")).to_be_focused()
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    assert all(url.startswith(watched.url) and watched.admin.token not in url for url in urls)


def test_it_says_when_its_figures_are_not_live_and_recovers(page, watched, console_errors):
    sign_in(page, watched)
    status = page.get_by_role("status")
    expect(status).to_have_text("All is well.")
    page.context.set_offline(True)
    expect(status).to_contain_text("not live")
    page.context.set_offline(False)
    expect(status).to_have_text("All is well.")
    console_errors[:] = [error for error in console_errors if "ERR_INTERNET_DISCONNECTED" not in error]


def test_an_empty_instance_is_led_to_its_first_model_and_then_told_what_waits(phone_page, tmp_path):
    page = phone_page
    with running_instance(tmp_path / "data") as new:
        sign_in(page, new)
        status, step = page.get_by_role("status"), page.locator("[aria-current=step]")
        expect(status).to_contain_text("Next: load a map")
        load_museum(new, "harbour", "node/1", lat=51.48, lon=0.0)
        new.rebuild()  # or the build that a new map asks for might take in the stays below
        expect(step).to_contain_text("Add a user")
        expect(card(page, "Loaded maps")).to_contain_text("harbour")

        page.get_by_label("Name", exact=True).fill("<b>ana</b>")
        page.keyboard.press("Enter")
        expect(card(page, "Add a user")).to_contain_text("The token of <b>ana</b>")
        ana = Caller(new, page.locator(".token").inner_text())
        expect(step).to_contain_text("Bring data")

        ana.send(tour(NOON, SPOTS))
        expect(page.locator("#waiting")).to_contain_text("New stays of 1 traveller are waiting")
        expect(page.locator("#waiting")).to_contain_text("in about")  # once the builder has reported
        said = new.run("status").stdout
        assert re.search("waiting for the next build, which starts in about 1[345] min", said)
        assert "nothing to show" not in said
        page.get_by_role("button", name="Build now").click()
        expect(page.locator("#waiting")).to_contain_text("Every stay has been through a build")
        expect(step).to_contain_text("Nothing to show yet")

        for day in range(1, 7):
            new.add_user().send(tour(NOON - day * DAY, SPOTS))
        page.get_by_role("button", name="Build now").click()
        expect(status).to_have_text("All is well.")
        expect(page.locator("#steps")).to_be_hidden()
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
        page.close()  # before it asks an instance that has stopped


def test_the_admin_edits_a_place_on_its_page_and_undoes_that_here(phone_page, watched):
    page, place = phone_page, "/v1/places/node/2"
    load_museum(watched, "quay", "node/2", lat=10.0, lon=10.0)
    watched.rebuild()
    page.goto(f"{watched.url}/#place?id=node%2F2")
    page.get_by_label("Your token").fill(watched.admin.token)
    page.keyboard.press("Enter")
    page.get_by_text("Edit this place").click()
    page.get_by_label("Name", exact=True).fill("<i>Quay</i> House")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_role("heading", name="<i>Quay</i> House")).to_be_visible()
    expect(page.locator("#toast")).to_contain_text("Saved")

    page.get_by_text("Edit this place").click()
    page.get_by_label("Photo", exact=True).set_input_files(
        {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": picture()}
    )
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("img", name="Photo of")).to_have_js_property("naturalWidth", 60)

    page.get_by_text("Edit this place").click()
    page.get_by_role("button", name="Hide this place").click()
    page.get_by_role("button", name="Show it again").click()
    expect(page.get_by_text("Hidden, with whatever")).to_be_hidden()
    assert watched.admin.query.get(place).status_code == 200
    page.get_by_text("Edit this place").click()
    page.get_by_role("button", name="Hide this place").click()
    expect(page.get_by_role("button", name="Show it again")).to_be_visible()
    assert watched.admin.query.get(place).status_code == 404

    sign_in(page, watched)
    edits = card(page, "Edited places")
    expect(edits).to_contain_text(re.compile("hidden within .* named “<i>Quay</i> House”, a photo"))
    edits.get_by_role("button", name="Unhide").click()
    expect(edits.get_by_role("link", name="node/2")).to_be_visible()
    assert watched.admin.get(place)["properties"]["name"] == "<i>Quay</i> House"
    edits.get_by_role("button", name="Undo all").click()
    expect(edits).to_contain_text("None.")

"""Steps that the map's tests share."""

from playwright.sync_api import expect


def sign_in(page, instance, token, view="account"):
    page.goto(f"{instance.url}/#{view}")
    page.get_by_label("Your token").fill(token)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator(".whoami")).to_be_visible()


def open_tab(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def names(page):
    """Of the rows in the panel."""
    return page.locator("#panel .row strong")


def look_at(page, lat, lon, zoom):
    page.evaluate(
        "async (view) => { (await import('/map/chart/map.js')).map.setView(view, view.pop()) }",
        [lat, lon, zoom],
    )


def stand_at(page, lat, lon):
    page.context.grant_permissions(["geolocation"])
    page.context.set_geolocation({"latitude": lat, "longitude": lon, "accuracy": 12})


def forgive(console_errors, cause):
    """Chromium logs each failed request, those that a test provokes too."""
    assert any(cause in error for error in console_errors), console_errors
    console_errors[:] = [error for error in console_errors if cause not in error]


def fits_the_screen(page):
    boxes = page.locator("html, #panel")
    return boxes.evaluate_all("(boxes) => boxes.every((box) => box.scrollWidth <= box.clientWidth)")

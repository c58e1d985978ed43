"""A visitor looks for places in a city that has a map and no stays."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import PHONE
from tests.browser.driving import (
    covered_pins,
    fits_the_screen,
    forgive,
    listed,
    look_at,
    map_view,
    names,
    open_tab,
    press,
    sign_in,
    stand_at,
    tap_map,
)
from tests.browser.test_first_run import image_tile
from tests.instances import wait_for


@pytest.fixture
def user(city):
    return city.add_user()


def museum_of(city):
    return city.admin.properties("/v1/places", q=city.known.museum, lang="en")[0]


def test_the_page_opens_on_the_city_and_finds_a_misspelt_name_in_the_browsers_language(any_page, city, user):
    page, known = any_page, city.known
    stand_at(page, *known.spot)
    sign_in(page, city, user.token, "explore")
    wait_for(lambda: map_view(page)[2] >= 13, what="the map leaving the world view")
    assert map_view(page)[:2] == pytest.approx(known.spot, abs=0.02)
    expect(page.get_by_role("link", name="OpenStreetMap contributors")).to_be_visible()
    wait_for(lambda: len(listed(page)) == 10 and covered_pins(page) == [], what="ten pins in sight")

    page.get_by_role("searchbox").fill(known.misspelt_museum)
    expect(page.get_by_role("heading", name="Best matches")).to_be_visible()
    expect(names(page).first).to_have_text(known.museum)
    names(page).first.click()
    museum = user.get(f"/v1/places/{museum_of(city)['id']}", lat=known.spot[0], lon=known.spot[1])[
        "properties"
    ]
    expect(page.locator("#panel")).to_contain_text(known.local_museum)
    expect(page.locator(".facts")).to_contain_text(f"{round(museum['walk_s'] / 60)} min walk")
    assert museum["walk_m"] > museum["distance_m"]
    assert len(museum["walk_path"]) > 2
    expect(page.locator(".route.way:not(.straight)")).to_have_count(1)
    assert covered_pins(page) == []
    expect(page.locator(".facts a")).to_have_attribute("href", re.compile(re.escape(museum["website"])))
    expect(page.locator(".week summary")).to_have_text(
        re.compile(r"(Open until|Closes soon|Closed, opens).*\d\d:\d\d")
    )
    page.locator(".week summary").click()
    week = [", ".join(day["hours"]).replace("-", "\N{EN DASH}") or "Closed" for day in museum["week"]]
    expect(page.locator(".week td")).to_have_text(week)
    assert fits_the_screen(page)

    press(page, "Back to Best matches")
    expect(page.get_by_role("searchbox")).to_have_value(known.misspelt_museum)
    expect(page.locator("#panel .row").first).to_be_focused()
    page.get_by_role("searchbox").fill("zzqqxx")
    expect(page.get_by_text("Nothing matches")).to_be_visible()


@pytest.mark.parametrize(
    ("device", "link"),
    [("Linux; Android 14", "geo:{lat},{lon}?q="), ("iPhone", "https://maps.apple.com/?daddr={lat},{lon}&")],
)
def test_directions_open_the_phones_own_app_and_names_follow_its_language(
    open_page, city, user, device, link
):
    page = open_page(**PHONE, user_agent=f"Mozilla/5.0 ({device})", locale="fi-FI")
    place = user.get(f"/v1/places/{museum_of(city)['id']}", lang="fi")
    sign_in(page, city, user.token, f"place?id={place['id']}")
    expect(page.locator("#panel h2")).to_have_text(place["properties"]["name"])
    assert place["properties"]["name"] != city.known.museum
    lon, lat = place["geometry"]["coordinates"]
    href = page.get_by_role("link", name="Directions").get_attribute("href")
    assert href.startswith(link.format(lat=lat, lon=lon))


def test_the_address_holds_the_view_and_filters_and_back_finds_the_list_as_it_was(any_page, city, user):
    page = any_page
    sign_in(page, city, user.token, "explore")
    wait_for(lambda: map_view(page)[2] >= 13)
    look_at(page, *city.known.spot, 14)
    press(page, "More places")
    expect(names(page).nth(10)).to_be_attached()
    before, view = listed(page), map_view(page)
    names(page).nth(10).scroll_into_view_if_needed()
    names(page).nth(10).click()
    expect(page.locator("#panel h2")).to_have_text(before[10])
    look_at(page, 0, 0, 9)
    page.go_back()
    expect(names(page)).to_have_text(before)
    expect(names(page).nth(10)).to_be_in_viewport()
    assert map_view(page) == pytest.approx(view, abs=1e-4)

    press(page, "Food")
    with page.expect_response(re.compile("category=food&open_at=now")) as answered:
        press(page, "Open now")
    places = [each["properties"] for each in answered.value.json()["features"]]
    assert {(each["group"], each["open"] is False) for each in places} == {("food", False)}
    expect(names(page)).to_have_text([each["name"] for each in places])
    shared = page.url
    open_tab(page, "Account")
    open_tab(page, "Explore")
    expect(page.get_by_role("button", name="Food")).to_have_attribute("aria-pressed", "true")
    page.goto("about:blank")
    page.goto(shared)
    expect(names(page)).to_have_text([each["name"] for each in places])
    assert map_view(page) == pytest.approx(view, abs=1e-4)


def test_near_me_works_from_a_tapped_spot_and_places_are_saved_and_dismissed(any_page, city, user):
    page = any_page
    at_noon = "&at=2030-05-15T10:00:00Z"  # before dawn, nothing may be open
    page.route("**/v1/nearby?*", lambda route: route.continue_(url=route.request.url + at_noon))
    page.context.grant_permissions([])
    sign_in(page, city, user.token)
    press(page, "Near me")
    press(page, "Tap where I am")
    with page.expect_response("**/v1/nearby?*") as answered:
        tap_map(page, *city.known.spot)
    start = answered.value.json()["from"]
    assert (start["lat"], start["lon"]) == pytest.approx(city.known.spot, abs=2e-4)
    first = listed(page)[0]
    expect(page.locator("#panel .row").first).to_contain_text("min walk")
    expect(names(page).first).to_be_in_viewport()
    assert covered_pins(page) == []
    assert page.url.endswith("#near")

    press(page, f"Dismiss {first}")
    expect(names(page).get_by_text(first, exact=True)).to_have_count(0)
    press(page, "Undo")
    expect(names(page).first).to_have_text(first)
    assert user.properties("/v1/me/places") == []

    open_tab(page, "For you")
    expect(page.get_by_role("heading", name="For you")).to_be_visible()
    liked, disliked = listed(page)[:2]
    press(page, f"Save {liked}")
    expect(page.get_by_role("button", name=f"Save {liked}")).to_have_attribute("aria-pressed", "true")
    press(page, f"Dismiss {disliked}")
    expect(page.get_by_text("will not be suggested again")).to_be_visible()
    page.get_by_role("radio", name="Saved").check()
    expect(names(page)).to_have_text([liked, disliked])
    page.get_by_role("button", name=f"Bring back {disliked}").press("Enter")
    expect(names(page)).to_have_text([liked])
    assert [each["opinion"] for each in user.properties("/v1/me/places")] == ["saved"]


def test_a_search_tells_the_walk_only_while_the_map_shows_where_the_user_is(page, city, user):
    lat, lon = city.known.spot
    stand_at(page, lat, lon)
    sign_in(page, city, user.token, "explore")
    listed(page)
    for north, is_here in ((0.003, True), (0.1, False)):
        look_at(page, lat + north, lon, 15)
        with page.expect_response(re.compile(r"/v1/places\?q=")) as answered:
            page.get_by_role("searchbox").fill("pharmacy")
        assert (f"lat={lat:.4f}&" in answered.value.url) == is_here
        expect(page.get_by_role("heading", name="Best matches")).to_be_visible()
        assert ("min walk" in page.locator("#panel .row").first.inner_text()) == is_here
        page.get_by_role("searchbox").fill("")
        expect(page.get_by_role("heading", name="Best matches")).to_be_hidden()


def test_near_me_shows_what_opens_next_while_nothing_is_open(phone_page, city, user):
    page, now, (lat, lon) = phone_page, "2030-05-15T01:30:00Z", city.known.spot

    def at_that_time(route):
        url = route.request.url
        route.continue_(url=url if "&at=" in url else f"{url}&at={now}")

    page.clock.set_fixed_time(now)
    page.route(re.compile(r"/v1/(nearby|places/.+)\?"), at_that_time)
    stand_at(page, lat, lon)
    sign_in(page, city, user.token)
    page.goto(f"{city.url}/#near?category=museum,cathedral")
    expect(page.get_by_role("heading", name="Nothing is open now. Next to open")).to_be_visible()

    places = user.properties("/v1/places", category="museum,cathedral", lang="en", limit=100)
    pages = [user.get(f"/v1/places/{each['id']}", at=now, lang="en")["properties"] for each in places]
    opening = sorted((each["opens_at"][11:16], each["name"]) for each in pages if each["opens_at"])
    assert listed(page)[0] == opening[0][1]
    expect(page.locator("#panel .closed")).to_have_text([f"Closed, opens {time}" for time, _ in opening[:5]])

    now = "2030-05-15T10:00:00Z"
    page.clock.set_fixed_time(now)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#panel .open").first).to_be_visible()


def test_a_photo_of_another_site_waits_for_the_switch_and_gets_no_referrer(page, city, user, tmp_path):
    asked, catalog = [], tmp_path / "catalog.csv"
    catalog.write_text("id,name,lat,lon,image\nfar,Far Point,10,10,https://photos.example/far.png\n")
    city.run("catalog", catalog)
    page.route("https://**/*", lambda route: asked.append(route.request) or route.fulfill(body=image_tile()))
    sign_in(page, city, user.token, "place?id=far")
    page.get_by_role("button", name="Show a photo from photos.example").click()
    expect(page.get_by_role("dialog")).to_contain_text("learns your IP address and which place you opened")
    assert asked == []
    page.get_by_role("switch", name="Photos from other sites").click()
    assert page.get_by_role("img", name="Photo of").evaluate("(photo) => photo.decode().then(() => true)")
    assert [(each.headers.get("referer") or None, each.headers.get("authorization")) for each in asked] == [
        (None, None)
    ]


def test_a_place_that_is_gone_says_so_in_the_pages_words(page, city, user, console_errors):
    sign_in(page, city, user.token, "place?id=node/0")
    expect(page.get_by_text("This place is no longer on the map")).to_be_visible()
    page.goto(f"{city.url}/#plan?from=node/0")
    expect(page.get_by_role("alert")).to_contain_text("Choose another with “Change”")
    assert "/v1" not in page.locator("#panel").inner_text()
    forgive(console_errors, "404")


_WORST_CONTRAST = """() => {
    const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const linear = (part) => (part <= 10 ? part / 3294 : ((part / 255 + 0.055) / 1.055) ** 2.4);
    const shares = [0.2126, 0.7152, 0.0722];
    const light = (rgb) => shares.reduce((sum, share, n) => sum + share * linear(rgb[n]), 0.05);
    const behind = (element) => {
        const colour = parts(getComputedStyle(element).backgroundColor);
        return colour[3] === 0 ? behind(element.parentElement) : colour;
    };
    const texts = [...document.querySelectorAll(":is(header, nav, main, #tools) *")]
        .filter((each) => [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim()));
    const ratios = texts.map((each) => light(parts(getComputedStyle(each).color)) / light(behind(each)));
    const worst = Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
    return [light(behind(document.body)) > 0.5, worst];
}"""


def test_the_theme_follows_the_device_until_one_is_chosen_and_both_are_legible(open_page, city, user):
    page = open_page(**PHONE, color_scheme="dark")
    sign_in(page, city, user.token, "for-you")
    listed(page)
    in_the_dark = page.evaluate(_WORST_CONTRAST)
    press(page, "Map settings")
    page.get_by_role("radio", name="Light").check()
    page.reload()
    listed(page)
    in_the_light = page.evaluate(_WORST_CONTRAST)
    assert (in_the_dark[0], in_the_light[0]) == (False, True)
    assert min(in_the_dark[1], in_the_light[1]) >= 4.5  # WCAG's level AA

"""A visitor plans, edits, keeps and shares a day in a city that has a map."""

import re
from pathlib import Path

import gpxpy
import pytest
from playwright.sync_api import expect

from tests.browser.conftest import PHONE
from tests.browser.driving import (
    agree,
    covered_pins,
    fits_the_screen,
    forgive,
    listed,
    look_at,
    names,
    open_tab,
    pick,
    press,
    sign_in,
    stand_at,
    tap_map,
)
from tests.instances import wait_for

WEDNESDAY = "2030-05-01"


@pytest.fixture
def user(city):
    return city.add_user()


def spot_of(city):
    return "{:.4f},{:.4f}".format(*city.known.spot)


def open_plan(page, city, user, wishes=f"local_at={WEDNESDAY}T10:00&minutes=240"):
    sign_in(page, city, user.token, f"plan?from={spot_of(city)}&{wishes}")
    return listed(page)


def saved_file(page, button):
    with page.expect_download() as saved:
        press(page, button)
    return Path(saved.value.path()).read_text()


def test_a_day_is_planned_from_a_hotel_by_the_clock_of_the_place(open_page, city, user):
    page, known = open_page(**PHONE, timezone_id="Asia/Tokyo"), city.known
    sign_in(page, city, user.token, "plan")
    pick(page, "From", known.hotel, known.hotel)
    page.get_by_label("Ending").select_option(label="Back at the start")
    page.get_by_label("Starting").fill(f"{WEDNESDAY}T09:30")
    page.get_by_role("combobox", name="Must-sees").fill(known.misspelt_museum)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name=f"Remove {known.museum}")).to_be_visible()
    for switch in ("Lunch and dinner", "Walking only"):
        page.get_by_role("switch", name=switch).check()
    open_tab(page, "Account")
    open_tab(page, "Plan")
    with page.expect_response(re.compile("/v1/itinerary.*mode=walk")) as answered:
        press(page, "Plan my day")

    stops = [each["properties"] for each in answered.value.json()["features"]]
    shown = listed(page)
    assert known.hotel in shown[0] == shown[-1]
    assert known.museum in shown
    expect(page.locator("#panel time")).to_have_text(
        ["09:30", *(each["arrival"][11:16] for each in stops[1:])]
    )
    expect(page.locator("#panel .row", has_text="Lunch")).to_have_count(1)
    expect(page.locator(".route.way")).to_have_count(len(stops) - 1)
    expect(page.locator(".route.way:not(.straight)").first).to_be_attached()
    expect(page.locator("#panel .row").first).to_be_in_viewport(ratio=1)
    assert covered_pins(page) == []
    assert fits_the_screen(page)


def test_a_start_is_tapped_or_here_and_several_days_share_no_stop(any_page, city, user):
    page = any_page
    stand_at(page, *city.known.spot)
    sign_in(page, city, user.token, "plan")
    press(page, "From a spot on the map")
    tap_map(page, *city.known.spot)
    expect(page.get_by_role("combobox", name="From")).to_have_value("A spot on the map")
    press(page, "From where I am")
    expect(page).to_have_url(re.compile(f"from={spot_of(city)}"))
    page.get_by_label("Days").select_option("2")
    page.get_by_label("Each day").select_option(label="2 hours")
    page.get_by_label("Starting").fill(f"{WEDNESDAY}T10:00")
    for kind in ("Sights", "Outdoors"):
        press(page, kind)
    with page.expect_response("**/v1/itinerary?*") as answered:
        press(page, "Plan my day")
    assert {each["properties"]["group"] for each in answered.value.json()["features"]} <= {
        None,
        "sights",
        "outdoors",
    }
    first_day = listed(page)
    press(page, "Thu 2")
    expect(names(page).nth(1)).not_to_have_text(first_day[1])
    second_day = listed(page)
    assert set(first_day) & set(second_day) == {"Your start"}

    press(page, "Edit")
    press(page, f"Move {second_day[1]} earlier")
    expect(names(page)).to_have_text([*first_day, second_day[1]])


def test_hotels_show_on_the_map_while_a_start_is_tapped(phone_page, city, user):
    page, (hotel, *_) = phone_page, user.get("/v1/places", q=city.known.hotel, category="lodging")["features"]
    sign_in(page, city, user.token, "plan")
    press(page, "From a spot on the map")
    look_at(page, *reversed(hotel["geometry"]["coordinates"]), 18)
    page.locator(f'.pin[data-key="{hotel["id"]}"] b').tap()
    expect(page.get_by_role("combobox", name="From")).to_have_value(re.compile(city.known.hotel))


def test_a_plan_is_edited_and_outlasts_tabs_and_reloads_and_its_files_are_what_is_shown(any_page, city, user):
    page = any_page
    start, one, two, *rest = open_plan(page, city, user)
    press(page, "Edit")
    press(page, f"Move {one} later")
    expect(names(page)).to_have_text([start, two, one, *rest])
    expect(page.get_by_role("button", name=f"Move {one} later")).to_be_focused()
    page.go_back()
    expect(names(page)).to_have_text([start, one, two, *rest])

    press(page, f"Remove {one}")
    expect(names(page)).to_have_text([start, two, *rest])
    press(page, "Undo")
    expect(names(page)).to_have_text([start, one, two, *rest])
    press(page, f"Swap {two} for another place")
    expect(names(page).nth(2)).not_to_have_text(two)
    pick(page, "Add a stop", city.known.hotel, city.known.hotel)
    expect(names(page)).to_have_count(len(rest) + 4)
    edited = listed(page)
    assert two not in edited

    open_tab(page, "Explore")
    open_tab(page, "Plan")
    expect(names(page)).to_have_text(edited)
    page.evaluate(
        "sessionStorage.removeItem(Object.keys(sessionStorage).find((key) => key.includes('.plan.')))"
    )
    page.reload()
    expect(names(page)).to_have_text(edited)
    route = gpxpy.parse(saved_file(page, "Download as GPX")).routes[0]
    assert [point.name for point in route.points[1:]] == edited[1:]
    calendar = saved_file(page, "Download for a calendar").replace("\n ", "").replace("\\", "")
    assert all(name in calendar for name in (one, *rest))


def test_what_cannot_be_done_offers_the_nearest_thing_that_can(page, city, user, console_errors):
    museum = user.properties("/v1/places", q=city.known.museum)[0]["id"]
    sign_in(
        page,
        city,
        user.token,
        f"plan?from={spot_of(city)}&local_at={WEDNESDAY}T03:00&minutes=240&via={museum}",
    )
    expect(page.get_by_role("alert")).to_contain_text(f"{city.known.museum} is closed")
    page.get_by_role("button", name="Begin at").click()
    assert city.known.museum in listed(page)
    forgive(console_errors, "422")


def test_a_shared_link_leaves_out_the_start_unless_asked_and_gives_the_same_stops(
    page, open_page, city, user
):
    _, *stops = open_plan(page, city, user)
    press(page, "Share")
    link = page.get_by_role("dialog").locator("code")
    discreet = link.inner_text()
    assert spot_of(city)[:5] not in discreet
    page.get_by_role("switch", name="Include where I start and end").check()
    expect(link).to_contain_text(f"/#plan?from={spot_of(city)}")

    friend = open_page(**PHONE)
    sign_in(friend, city, city.add_user().token, discreet.partition("#")[2])
    expect(names(friend)).to_have_text(stops)


def test_a_kept_plan_is_listed_and_is_not_left_for_the_next_user(page, city, user):
    stops = open_plan(page, city, user)
    press(page, "Keep")
    page.get_by_role("link", name="Change").click()
    page.get_by_label("Each day").select_option(label="2 hours")
    press(page, "Plan my day")
    expect(page.locator(".totals")).to_be_visible()
    assert listed(page) != stops
    page.get_by_role("link", name="Change").click()
    page.get_by_role("region", name="Kept plans").get_by_role("link").click()
    expect(names(page)).to_have_text(stops)

    open_tab(page, "Account")
    press(page, "Sign out")
    agree(page, "Sign out")
    open_tab(page, "Plan")
    assert page.url.endswith("#plan")
    assert spot_of(city)[:5] not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_the_installed_page_opens_its_plan_offline_and_keeps_only_this_releases_code(
    open_page, city, user, console_errors
):
    page = open_page(**PHONE, service_workers="allow")
    page.add_init_script("if (!navigator.serviceWorker.controller) caches.open('wellworn-older')")
    page.goto(f"{city.url}/#plan?from={spot_of(city)}&local_at={WEDNESDAY}T10:00&minutes=240")
    page.get_by_label("Your token").fill(user.token)
    page.get_by_label("Stay signed in").check()
    press(page, "Sign in")
    stops = listed(page)
    wait_for(
        lambda: page.evaluate("Boolean(navigator.serviceWorker.controller)"), what="the worker taking over"
    )
    faults = page.context.new_cdp_session(page).send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {each["errorId"] for each in faults} <= {"in-incognito"}
    (cache,) = page.evaluate("caches.keys()")

    page.context.set_offline(True)
    page.goto(city.url)
    expect(names(page)).to_have_text(stops)
    expect(page.locator(".route.way")).to_have_count(len(stops) - 1)
    press(page, "Edit")
    press(page, f"Remove {stops[1]}")
    expect(page.get_by_text("Cannot reach Wellworn")).to_be_visible()
    expect(names(page)).to_have_text(stops)
    page.context.set_offline(False)

    kept = page.evaluate(
        "async (name) => (await (await caches.open(name)).keys()).map(({ url }) => url)", cache
    )
    assert [url for url in kept if not re.fullmatch(rf"{city.url}/(map/[\w/.-]+\.\w+)?", url)] == []
    page.evaluate(
        "async (name) => (await caches.open(name)).put('/map/main.js', new Response('stale'))", cache
    )
    page.reload()
    expect(names(page)).to_have_text(stops)
    forgive(console_errors, "ERR_INTERNET_DISCONNECTED")


def test_a_late_position_overrides_no_later_choice_and_enters_no_other_address(page, city, user):
    page.add_init_script("navigator.geolocation.getCurrentPosition = (tell) => (window.tell = tell)")
    sign_in(page, city, user.token, "plan")
    press(page, "From where I am")
    pick(page, "From", city.known.hotel, city.known.hotel)
    page.get_by_label("Ending").select_option("elsewhere")
    page.evaluate("() => (window.tellFirst = tell, null)")
    press(page, "To where I am")
    position = "({ coords: { latitude: 1, longitude: 2, accuracy: 5 } })"
    page.evaluate(f"tellFirst{position}")
    expect(page.get_by_role("combobox", name="From")).to_have_value(re.compile(city.known.hotel))

    open_tab(page, "Account")
    expect(page.get_by_role("heading", name=user.name)).to_be_visible()
    page.evaluate(f"tell{position}")
    assert page.evaluate("location.hash") == "#account"
    expect(page.locator("#toast")).to_be_empty()

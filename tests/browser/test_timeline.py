"""One's own data on the page: stays, devices, imports and tokens."""

import re
import time
from datetime import datetime

import pytest
from playwright.sync_api import expect

from tests.browser.driving import agree, forgive, names, open_tab, press, sign_in, unfold
from tests.instances import Caller, wait_for
from tests.tracks import DAY, HOUR, MINUTE, NOON, stay, tour

VIENNA, ON_UTC = (48.2, 16.37), (64.14, -21.9)


def first_row(page, instance, fixes):
    user = instance.add_user()
    user.send(fixes)
    sign_in(page, instance, user.token, "timeline")
    return page.locator("#panel .row").first


def test_a_night_across_a_clock_change_ends_by_the_new_clock_and_keeps_its_length(page, instance):
    evening = int(datetime.fromisoformat("2025-03-29T22:00+01:00").timestamp())
    row = first_row(page, instance, tour(evening, [VIENNA], minutes=8 * 60))
    expect(row).to_contain_text("Sat 22:00 to 07:00 · 8 h")


@pytest.mark.parametrize("silent_h", [0, 2, 19])
def test_a_stay_lasts_to_now_only_while_the_phone_reports(page, instance, silent_h):
    seen = int(time.time()) - silent_h * HOUR
    row = first_row(page, instance, stay(seen - 30 * MINUTE, 30, *ON_UTC))
    expect(row).to_contain_text(time.strftime("last seen %H:%M", time.gmtime(seen)) if silent_h else "to now")


def test_a_phone_that_has_fallen_silent_is_not_said_to_have_arrived(page, instance):
    user = instance.add_user()
    user.send(stay(int(time.time()) - 2 * HOUR, 30, *ON_UTC))
    sign_in(page, instance, user.token, "here")
    expect(page.locator("#panel h2")).to_have_text("Your last stop")


def test_a_deleted_stay_leaves_the_map_and_is_no_longer_where_one_has_arrived(page, instance):
    user = instance.add_user()
    user.send(stay(int(time.time()) - 35 * MINUTE, 30, *ON_UTC))
    sign_in(page, instance, user.token, "here")
    expect(page.locator("#panel h2")).to_have_text("You made a stop")
    open_tab(page, "Timeline")
    press(page, "Delete stay 1")
    agree(page, "Delete")
    expect(page.get_by_text("No stays yet")).to_be_visible()
    expect(page.locator(".pin.mine")).to_have_count(0)
    page.go_back()
    expect(page.get_by_text("No stay in progress")).to_be_visible()


def test_a_stay_of_several_days_is_dated(page, instance):
    row = first_row(
        page,
        instance,
        tour(int(datetime.fromisoformat("2025-06-02T22:00Z").timestamp()), [ON_UTC], minutes=58 * 60),
    )
    expect(row).to_contain_text("Mon 2 Jun 22:00 to Thu 5 Jun 08:00 · 2 days 10 h")


def test_a_stay_that_rests_on_a_silence_is_marked(page, instance):
    before = stay(NOON, 5, *ON_UTC)
    row = first_row(page, instance, [*before, *stay(NOON + 3 * HOUR, 30, ON_UTC[0] + 0.004, ON_UTC[1])])
    expect(row).to_contain_text("Inferred")
    expect(page.locator("#panel .row").last).not_to_contain_text("Inferred")


def test_timeline_devices_and_where_next_follow_new_data(any_page, instance):
    page, user, now = any_page, instance.add_user(), int(time.time())
    sign_in(page, instance, user.token, "timeline")
    expect(page.get_by_text("No stays yet")).to_be_visible()
    user.send(tour(NOON - DAY, [VIENNA, ON_UTC])[:31], device="old phone")
    expect(names(page)).to_have_count(1)

    open_tab(page, "Account")
    unfold(page, "Set up a phone")
    expect(page.locator("[open] .outcomes strong")).to_have_text(["old phone"])
    user.send([(NOON, *VIENNA)], device="watch")
    expect(page.locator("[open] .outcomes strong")).to_have_text(["old phone", "watch"])

    page.goto(f"{instance.url}/#here")
    expect(page.get_by_text("No stay in progress")).to_be_visible()
    user.send(stay(now - 40 * MINUTE, 30, *ON_UTC), device="new phone")
    expect(page.locator("#panel h2")).to_have_text("You made a stop")
    user.send([(now - seconds, ON_UTC[0] + 0.01, ON_UTC[1]) for seconds in (120, 60, 0)], device="new phone")
    expect(page.locator("#panel h2")).to_have_text("On your way")


def choose_file(page, text):
    page.get_by_label("Files").set_input_files(
        {"name": "walk.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )


def test_an_import_speaks_of_the_forms_controls_waits_to_be_seen_and_can_be_undone(
    any_page, instance, console_errors
):
    page, user, held = any_page, instance.add_user(), []
    sign_in(page, instance, user.token)
    unfold(page, "Import history")
    choose_file(
        page, "time,lat,lon\n" + "".join(f"01/02/2024 10:{minute:02}:00,48.2,16.37\n" for minute in range(31))
    )
    newest = page.locator(".imports li").first
    for control, label in (("Dates", "Day first"), ("Time zone", "Asia/Tokyo")):
        press(page, "Import")
        expect(newest).to_contain_text(f"under “{control}”")
        assert not re.search("=|parameter|/v1", newest.inner_text())
        page.get_by_label(control).select_option(label=label)
    forgive(console_errors, "422")

    page.route("**/v1/import?*", lambda route: held.append(route))
    press(page, "Import")
    expect(newest).to_contain_text("Importing")
    open_tab(page, "Timeline")
    wait_for(lambda: page.wait_for_timeout(20) or held)[0].continue_()
    expect(page.locator("#panel .row")).to_contain_text("02:00, last seen 02:30")  # the wrong zone
    press(page, "See the result")
    expect(newest).to_contain_text("31 added")
    page.reload()
    press(page, "Undo the import of walk.csv")
    agree(page, "Undo import")
    expect(newest).to_contain_text("Undone")
    assert user.stays() == []


def test_a_file_with_strange_headers_is_read_through_more_options(page, instance, console_errors):
    user = instance.add_user()
    sign_in(page, instance, user.token)
    unfold(page, "Import history")
    choose_file(page, "time,up,along\n2024-02-01T10:00:00Z,48.2,16.37\n")
    press(page, "Import")
    newest = page.locator(".imports li").first
    expect(newest).to_contain_text("under “More options”")
    assert "=" not in newest.inner_text()
    page.get_by_text("More options", exact=True).click()
    page.get_by_label("Latitude column").fill("up")
    page.get_by_label("Longitude column").fill("along")
    press(page, "Import")
    expect(newest).to_contain_text("1 added")
    forgive(console_errors, "422")


def test_a_second_device_gets_a_token_that_signs_nobody_out_and_can_be_withdrawn(page, instance):
    user = instance.add_user()
    sign_in(page, instance, user.token)
    unfold(page, "Tokens and devices")
    page.get_by_label("The other device's name").fill("Tablet")
    press(page, "Sign in another device")
    tablet = Caller(instance, page.locator(".settings code").inner_text())
    assert tablet.get("/v1/me") == user.get("/v1/me")
    press(page, "Sign out Tablet")
    agree(page, "Sign it out")
    expect(page.locator("[open] .outcomes li")).to_have_count(1)
    assert [each.query.get("/v1/me").status_code for each in (tablet, user)] == [401, 200]

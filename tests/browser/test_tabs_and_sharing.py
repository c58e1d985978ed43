"""What the page does across reloads, outages and several tabs of one browser."""

import time

import pytest
from playwright.sync_api import expect

from tests.browser.driving import (
    fits_the_screen,
    forgive,
    listed,
    map_view,
    names,
    open_tab,
    press,
    stand_at,
    unfold,
)
from tests.instances import wait_for
from tests.tracks import HOUR, NOON, tour

SPOT = (38.71, -9.13)


@pytest.fixture
def user(instance):
    return instance.add_user()


@pytest.fixture
def new_tab(page, console_errors):
    def make():
        tab = page.context.new_page()
        tab.on("pageerror", lambda error: console_errors.append(error.stack))
        return tab

    return make


def sign_in(page, instance, user, *, remember=False):
    page.goto(f"{instance.url}/#account")
    page.get_by_label("Your token").fill(user.token)
    page.get_by_label("Stay signed in").set_checked(remember)
    press(page, "Sign in")
    expect(page.locator(".whoami")).to_have_text(user.name)


def stored(page):
    return page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def saved_fixes(user):
    user.flush()
    return user.query.get("/v1/me/export?format=gpx").text.count("<trkpt")


def share_offline(page, fixes):
    stand_at(page, *SPOT)
    page.context.route("**/v1/fixes", lambda route: route.abort("internetdisconnected"))
    with page.expect_event("requestfailed"):
        press(page, "Share my position")
    for _ in range(fixes - 1):
        with page.expect_event("requestfailed", lambda request: request.url.endswith("/v1/fixes")):
            page.clock.fast_forward(20_000)
    press(page, "Stop sharing")
    expect(page.locator("#tools")).to_contain_text("not sent yet")


def test_sharing_says_for_as_long_as_a_fast_clock_has_its_fixes_rejected(any_page, instance, user):
    page = any_page
    page.clock.install(time=time.time() + 3 * HOUR)
    stand_at(page, *SPOT)
    sign_in(page, instance, user)
    press(page, "Share my position")
    expect(page.locator("#tools")).to_contain_text("clock is ahead")
    with page.expect_response("**/v1/fixes"):
        page.clock.fast_forward(20_000)
    expect(page.get_by_text("clock is ahead")).to_be_in_viewport(ratio=1)
    button = page.get_by_role("button", name="Stop sharing")
    expect(button).to_have_attribute("data-state", "stalled")
    assert fits_the_screen(page)

    page.clock.set_system_time(time.time())
    page.clock.fast_forward(20_000)
    expect(button).to_have_attribute("data-state", "on")
    expect(page.get_by_text("clock is ahead")).to_have_count(0)
    assert saved_fixes(user) == 1


def test_sharing_goes_on_after_a_reload_until_it_is_stopped(page, instance, user):
    stand_at(page, *SPOT)
    sign_in(page, instance, user)
    press(page, "Share my position")
    expect(page.get_by_text("Sharing while this page is open")).to_be_visible()
    with page.expect_response("**/v1/fixes") as answer:
        page.reload()
    assert answer.value.json()["accepted"] == 1
    press(page, "Stop sharing")
    page.reload()
    expect(page.get_by_role("heading", name=user.name)).to_be_visible()
    expect(page.get_by_role("button", name="Share my position")).to_be_visible()


@pytest.mark.parametrize("then", ["waiting", "reloading", "closing the tab"])
def test_fixes_taken_offline_outlast_stop(page, new_tab, instance, user, console_errors, then):
    page.clock.install()
    sign_in(page, instance, user, remember=then == "closing the tab")
    share_offline(page, 3)
    expect(page.locator("#tools")).to_contain_text("3 positions are not sent yet")
    page.context.unroute_all()
    if then == "waiting":
        page.clock.fast_forward(20_000)
    elif then == "reloading":
        page.reload()
    else:
        page.close()
        page = new_tab()
        page.goto(instance.url)
    wait_for(lambda: page.wait_for_timeout(20) or saved_fixes(user) == 3)
    expect(page.get_by_text("not sent yet")).to_have_count(0)
    wait_for(lambda: str(SPOT[0]) not in stored(page))
    forgive(console_errors, "ERR_INTERNET_DISCONNECTED")


def test_signing_out_asks_before_it_discards_fixes_and_leaves_none_behind(
    page, instance, user, console_errors
):
    sign_in(page, instance, user, remember=True)
    share_offline(page, 1)
    press(page, "Sign out")
    expect(page.get_by_role("dialog")).to_contain_text("1 position is not sent yet")
    page.get_by_role("dialog").get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Your token")).to_be_visible()
    assert [each for each in (str(SPOT[0]), user.name, user.token) if each in stored(page)] == []
    expect(page.get_by_text("not sent yet")).to_have_count(0)
    forgive(console_errors, "ERR_INTERNET_DISCONNECTED")


@pytest.mark.parametrize("refused_first", [False, True], ids=["answered first", "refused first"])
def test_a_replaced_token_reaches_the_other_remembered_tab(
    page, new_tab, instance, user, console_errors, refused_first
):
    def answer_late(route):
        answer = route.fetch()
        with page.expect_response(lambda response: response.status == 401):  # its own stream of arrivals
            open_tab(other, "Timeline")
        expect(other.get_by_label("Your token")).to_be_visible()
        route.fulfill(response=answer)

    user.send(tour(NOON, [SPOT]))
    user.flush()
    sign_in(page, instance, user, remember=True)
    other = new_tab()
    other.goto(f"{instance.url}/#account")
    expect(other.locator(".whoami")).to_have_text(user.name)
    if refused_first:
        page.route("**/v1/me/token", answer_late)
    page.locator("summary", has_text="Token").click()
    press(page, "Replace my token")
    page.get_by_role("dialog").get_by_role("button", name="Replace").click()
    token = page.locator(".settings code").inner_text()

    open_tab(other, "Timeline")
    expect(names(other)).to_have_count(1)
    assert token in other.evaluate("JSON.stringify(localStorage)")
    page.reload()
    expect(page.locator(".whoami")).to_have_text(user.name)
    if refused_first:
        forgive(console_errors, "401")


@pytest.mark.parametrize("remember", [True, False])
def test_signing_out_signs_out_the_other_tabs(page, new_tab, instance, user, remember):
    user.send(tour(NOON, [SPOT]))
    user.flush()
    other, away, strangers, stranger = new_tab(), new_tab(), new_tab(), instance.add_user()
    sign_in(strangers, instance, stranger)
    if not remember:
        sign_in(other, instance, user)
        sign_in(away, instance, user)
    sign_in(page, instance, user, remember=remember)
    other.goto(f"{instance.url}/#timeline")
    expect(names(other)).to_have_count(1)
    away.goto(f"{instance.url}/readyz")

    press(page, "Sign out")
    away.goto(f"{instance.url}/#timeline")
    for tab in (other, away):
        expect(tab.get_by_label("Your token")).to_be_visible()
        expect(tab.locator("#panel .row, .pin.mine")).to_have_count(0)
        assert user.token not in stored(tab)
    expect(strangers.locator(".whoami")).to_have_text(stranger.name)
    sign_in(other, instance, user)
    other.reload()
    expect(other.locator(".whoami")).to_have_text(user.name)


def test_a_question_to_one_user_is_withdrawn_when_another_tab_signs_them_out(page, new_tab, instance, user):
    sign_in(page, instance, user, remember=True)
    unfold(page, "Delete")
    press(page, "Delete my account")
    expect(page.get_by_role("dialog")).to_be_visible()
    other = new_tab()
    other.goto(f"{instance.url}/#account")
    press(other, "Sign out")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_back_after_signing_out_does_not_show_where_the_user_was(page, instance, user):
    user.send(tour(NOON, [SPOT]))
    sign_in(page, instance, user)
    open_tab(page, "Timeline")
    expect(page.get_by_role("heading", name="My timeline")).to_be_visible()
    listed(page)
    assert map_view(page)[:2] == pytest.approx(SPOT, abs=0.01)
    open_tab(page, "Account")
    press(page, "Sign out")
    page.go_back()
    expect(page.get_by_text("Look back over each day")).to_be_visible()
    assert map_view(page)[2] == 2

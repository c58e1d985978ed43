"""Real Chromium, from the system's PATH. A console error or an uncaught exception fails the test."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.cities import MADE_UP, MONACO
from tests.instances import running_instance
from tests.made_up_town import write_town

DESKTOP = {"viewport": {"width": 1440, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=30_000)  # only a failure waits this long, and a busy machine is slow


@pytest.fixture(scope="session")
def browser():
    # The shell is the same engine without a browser's own windows, which cost more than the pages do.
    program = next(filter(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser")), None)
    assert program, "the browser tests need Chromium on the PATH: apt-get install chromium-headless-shell"
    with sync_playwright() as playwright:
        no_other_host = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(
            executable_path=shutil.which(program), args=[no_other_host, "--disable-gpu"]
        )


@pytest.fixture(scope="session")
def city(tmp_path_factory):
    """A private instance with a map and no stays: Monaco's if it is at hand. `known` describes it."""
    folder = tmp_path_factory.mktemp("city")
    monaco = Path(os.environ.get("WELLWORN_DATASETS", "absent")) / "maps" / "monaco.osm.pbf"
    with running_instance(folder / "data") as instance:
        instance.known = MONACO if monaco.exists() else MADE_UP
        instance.run("catalog", monaco if monaco.exists() else write_town(folder / "town.osm"))
        yield instance


@pytest.fixture(scope="session")
def instance(tmp_path_factory):
    """With no map, for tests in which each user sees only their own data."""
    with running_instance(tmp_path_factory.mktemp("plain") / "data") as started:
        yield started


@pytest.fixture
def console_errors():
    """A test that provokes an error takes it out of this list."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def open_page(browser, console_errors):
    """Makes a page in a fresh profile; takes the options of Playwright's `new_context`."""
    contexts = []

    def note(message):
        if message.type == "error":
            console_errors.append(f"{message.text} ({message.location['url']})")

    def make(**options):
        usual = {"locale": "en-GB", "reduced_motion": "reduce", "service_workers": "block"}
        contexts.append(browser.new_context(**usual | options))
        page = contexts[-1].new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: console_errors.append(error.stack or error.message))
        return page

    yield make
    for context in contexts:
        context.close()


@pytest.fixture
def page(open_page):
    return open_page(**DESKTOP)


@pytest.fixture
def phone_page(open_page):
    return open_page(**PHONE)


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def any_page(request, open_page):
    """Runs the test at both widths."""
    return open_page(**request.param)

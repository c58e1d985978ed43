import base64
import json
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import pytest
import segno

from tests.stay_scoring import score, simulate_track
from wellworn.errors import InvalidInput
from wellworn.phones.setup import address_warning, app_setups, qr_svg, qr_text, valid_address
from wellworn.simulation.phones import APPS_AS_SET_UP
from wellworn.tracking.detector import detect_stays

TOKEN = "ww" + "5a" * 24


def links(address="https://example.org"):
    return {app.id: app.link for app in app_setups(address, TOKEN)}


@pytest.mark.parametrize("address", ["https://example.org", "https://example.org/a", "http://[fd00::1]:80"])
def test_the_owntracks_link_holds_a_configuration_and_needs_no_escapes(address):
    start, _, inline = links(address)["owntracks"].partition("=")
    assert (start, inline.isalnum()) == ("owntracks:///config?inline", True)
    assert json.loads(base64.b64decode(inline)) == {
        "_type": "configuration",
        "mode": 3,
        "url": f"{address}/v1/owntracks",
        "auth": True,
        "username": "wellworn",
        "password": TOKEN,
        "locatorDisplacement": 50,
        "locatorInterval": 60,
    }


@pytest.mark.parametrize(
    ("app", "advice"),
    [
        ("owntracks", "locatorDisplacement: 50"),
        ("owntracks", "On iOS, choose Move mode"),
        ("owntracks", "refuses plain HTTP"),
        ("gpslogger", "Start on bootup"),
    ],
)
def test_the_instructions_name_what_an_app_needs_to_find_stays(app, advice):
    (setup,) = (each for each in app_setups("https://example.org", TOKEN) if each.id == app)
    lines = [*setup.steps, *(f"{name}: {value}" for name, value in setup.settings.items())]
    assert any(advice in line for line in lines)


@pytest.mark.parametrize("app", APPS_AS_SET_UP)
def test_stays_are_found_as_each_app_reports_once_set_up(app):
    tracks = [
        simulate_track(n, range(20_000, 20_005), seed=2, sampling=APPS_AS_SET_UP[app]) for n in range(8)
    ]
    assert score((truth, detect_stays(fixes)) for fixes, truth in tracks).f1 >= 0.9


def test_the_overland_link_holds_the_endpoint_and_the_token():
    link = urlsplit(links()["overland"])
    assert (link.scheme, link.netloc) == ("overland", "setup")
    assert dict(parse_qsl(link.query)) == {
        "url": "https://example.org/v1/overland",
        "token": TOKEN,
        "unique_id": "yes",
    }


def test_the_traccar_link_has_its_token_in_the_part_that_the_app_keeps():
    assert links()["traccar"] == f"https://example.org/v1/traccar/{TOKEN}"


def test_apps_that_cannot_read_a_link_get_none():
    assert links()["osmand"] is links()["gpslogger"] is None


def test_the_largest_code_fits_a_terminal_with_light_characters_for_light_modules():
    link = links()["owntracks"]
    lines = qr_text(link).splitlines()
    rows = [[char not in half for char in line] for line in lines for half in ("█▀", "█▄")]
    expected = [list(map(bool, row)) for row in segno.make_qr(link).matrix_iter(border=2)]
    assert rows[: len(expected)] == expected
    assert len(lines[0]) <= 80


def test_a_code_is_an_image_of_its_own_that_scales():
    svg = ElementTree.fromstring(qr_svg(links()["traccar"]))
    assert (svg.tag, "viewBox" in svg.attrib) == ("{http://www.w3.org/2000/svg}svg", True)


@pytest.mark.parametrize(
    "address",
    ["example.org", "javascript:alert(1)", "https://a:b@c", "https://a/?b", "https://a:99999", "https://a\n"],
)
def test_what_is_no_plain_address_is_refused(address):
    with pytest.raises(InvalidInput, match="not an address for a phone"):
        valid_address(address)


@pytest.mark.parametrize("host", ["127.0.0.1:8000", "localhost", "[::1]:8000", "0.0.0.0"])
def test_a_loopback_address_is_called_useless(host):
    assert address_warning(valid_address(f"http://{host}/")).startswith("No phone can reach")


def test_only_https_goes_without_a_warning():
    assert "not encrypted" in address_warning("http://192.168.1.20:8000")
    assert address_warning("https://example.org") is None

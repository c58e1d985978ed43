"""An instance with no data yet, and image tiles from another server."""

import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from matplotlib.image import imsave
from playwright.sync_api import expect
from pmtiles.tile import Compression, TileType

from tests.browser.archives import ZOOM, write_archive
from tests.browser.driving import fits_the_screen, open_tab, press, sign_in
from tests.instances import running_instance
from wellworn.errors import InvalidInput
from wellworn_query.tiles.pmtiles_archive import open_archive


def image_tile():
    imsave(image := io.BytesIO(), [[0.0]], format="png")
    return image.getvalue()


class Tiles(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.headers_seen.append(self.headers)
        self.send_response(200)
        self.send_header("Content-Type", "image/png")
        self.end_headers()
        self.wfile.write(self.server.tile)


@pytest.fixture(scope="module")
def tile_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        server.tile, server.headers_seen = image_tile(), []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def fresh(tmp_path_factory, tile_server):
    tile_url = f"http://127.0.0.1:{tile_server.server_port}/{{z}}/{{x}}/{{y}}.png"
    with running_instance(tmp_path_factory.mktemp("fresh") / "data", tile_url=tile_url) as instance:
        yield instance


def test_each_empty_view_says_why_it_is_empty(phone_page, fresh):
    page, user = phone_page, fresh.add_user()
    sign_in(page, fresh, user.token, "explore")
    expect(page.locator(".state")).to_contain_text(user.get("/v1/model")["missing"][1:])
    for tab, words in (("For you", "Nothing new"), ("Plan", "Too few places"), ("Timeline", "No stays yet")):
        open_tab(page, tab)
        expect(page.locator(".state")).to_contain_text(words)
        assert fits_the_screen(page)


def test_the_admin_sees_the_map_but_has_no_timeline(page, fresh):
    sign_in(page, fresh, fresh.admin.token, "explore")
    expect(page.get_by_text("No places yet")).to_be_visible()
    open_tab(page, "Timeline")
    expect(page.get_by_text("The admin token belongs to no traveller")).to_be_visible()
    press(page, "Sign out")
    expect(page.locator(".whoami")).to_have_count(0)


def test_a_remote_tile_source_gets_the_origin_and_no_token(page, fresh, tile_server):
    sign_in(page, fresh, fresh.add_user().token)
    expect(page.locator("img.leaflet-tile-loaded").first).to_be_visible()
    sent = {(headers["Referer"], headers["Authorization"]) for headers in tile_server.headers_seen}
    assert sent == {(f"{fresh.url}/", None)}


def test_an_archive_of_images_is_served_as_images(tmp_path):
    path = write_archive(tmp_path / "a.pmtiles", image_tile(), [5], [7], TileType.PNG, Compression.NONE)
    archive = open_archive(path)
    assert (archive.is_vector, archive.headers) == (False, {"Content-Type": "image/png"})
    assert archive.tile(ZOOM, 5, 7) == image_tile()
    assert [archive.tile(ZOOM, 7, 5), archive.tile(ZOOM, 2**ZOOM, 0), archive.tile(99, 0, 0)] == [None] * 3


@pytest.mark.parametrize("content", [b"", b"SQLite format 3\0" * 20, b"PMTiles\x03" + bytes(119)])
def test_a_file_that_is_no_archive_is_refused_by_the_name_of_its_setting(tmp_path, content):
    (tmp_path / "streets").write_bytes(content)
    with pytest.raises(InvalidInput, match="WELLWORN_PMTILES_FILE"):
        open_archive(tmp_path / "streets")

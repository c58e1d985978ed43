"""A PMTiles archive of map tiles on the local disk."""

from functools import cache
from pathlib import Path

from pmtiles.reader import MmapSource, Reader
from pmtiles.tile import Compression, TileType

from wellworn.errors import InvalidInput

_MEDIA_TYPES = {
    TileType.MVT: "application/vnd.mapbox-vector-tile",
    TileType.PNG: "image/png",
    TileType.JPEG: "image/jpeg",
    TileType.WEBP: "image/webp",
    TileType.AVIF: "image/avif",
}
_ENCODINGS = {Compression.NONE: {}, Compression.GZIP: {"Content-Encoding": "gzip"}}
GZIPPED_VECTORS = {"Content-Type": _MEDIA_TYPES[TileType.MVT], **_ENCODINGS[Compression.GZIP]}


class Archive:
    """Tiles are passed on as they are stored: the browser unpacks and draws them."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._reader = Reader(MmapSource(file))  # type: ignore[no-untyped-call]
        header = self._reader.header()  # type: ignore[no-untyped-call]
        self.is_vector = header["tile_type"] == TileType.MVT
        self.min_zoom: int = header["min_zoom"]
        self.max_zoom: int = header["max_zoom"]
        self.headers = {
            "Content-Type": _MEDIA_TYPES[header["tile_type"]],
            **_ENCODINGS[header["tile_compression"]],
        }
        self.tile(0, 0, 0)  # reads the root directory, so that a damaged one fails now

    def tile(self, zoom: int, x: int, y: int) -> bytes | None:
        if zoom > self.max_zoom or max(x, y) >= 1 << zoom:
            return None
        tile: bytes | None = self._reader.get(zoom, x, y)  # type: ignore[no-untyped-call]
        return tile


@cache
def open_archive(path: Path) -> Archive:
    try:
        return Archive(path)
    except Exception as error:  # the reader's errors share no narrower base
        raise InvalidInput(
            f"WELLWORN_PMTILES_FILE: cannot read {path} ({error!r}). Give a version 3 archive of "
            "vector or image tiles, compressed with gzip or not at all, as `pmtiles extract` writes"
        ) from None

"""OsmAnd's online tracking: one point in a query string."""

from wellworn_ingest.apps.fields import first
from wellworn_ingest.apps.protocol import App, Heard, Message


def _read(message: Message, heard: Heard) -> None:
    fields = message.fields()
    heard.name_device(first(fields, "device", "id", "deviceid"))
    heard.add_flat_fix(fields, "accuracy", "hdop")  # what OsmAnd calls `hdop` is in metres


APP = App("osmand", "OsmAnd", ("GET", "POST"), _read)

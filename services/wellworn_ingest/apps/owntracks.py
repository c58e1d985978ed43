"""OwnTracks in HTTP mode, on Android and iOS."""

from wellworn.tracking.fixes import SIGN_OF_LIFE, is_long_ping
from wellworn_ingest.apps.fields import Fields, Unusable, as_list, as_object, first, number, parse_json, text
from wellworn_ingest.apps.protocol import MAX_BATCH_BYTES, App, DecodedMessage, Message

_UNSET_DEVICE = "device"  # in iOS's header. The topic then tells its phones apart.
_APPLE_EPOCH_S = 978_307_200


def _read(message: Message, decoded: DecodedMessage) -> None:
    header = message.header(b"x-limit-d")
    named = first(message.query, "device", "d") or (header if header != _UNSET_DEVICE else None)
    decoded.name_device(named)
    if not message.content().strip():
        return
    for item in as_list(parse_json(message.content())):
        with decoded.counting_faults():
            fields = as_object(item)
            decoded.name_device(named or _topic_device(fields) or fields.get("tid"))
            match fields.get("_type"):
                case "location":
                    time, lat, lon = _time(fields, message), fields.get("lat"), fields.get("lon")
                    decoded.add_fix(time, lat=lat, lon=lon, accuracy_m=fields.get("acc"))
                    if fields.get("t") == "p":  # Android repeats its last fix, even with location off
                        fixed_at, sent_at = number(time), number(fields.get("created_at"))
                        if fixed_at and sent_at and is_long_ping(fixed_at=fixed_at, sent_at=sent_at):
                            decoded.add_fix(str(sent_at), lat=lat, lon=lon, accuracy_m=str(SIGN_OF_LIFE))
                case "encrypted":
                    raise Unusable("encrypted")
                case str():
                    pass  # a waypoint, transition or status is a sign of life, and no more
                case _:
                    raise Unusable


def _topic_device(fields: Fields) -> str:
    """Of owntracks/USER/DEVICE, which may go on with /event or the like."""
    return "".join(text(fields.get("topic")).split("/", 3)[2:3])


def _time(fields: Fields, message: Message) -> object:
    """Overland's OwnTracks mode counts from 2001, and shows itself by a Basic header not in Base64."""
    count = number(fields.get("tst"))
    if count and count < 1.4e9 and message.header(b"authorization").endswith(":"):
        return str(count + _APPLE_EPOCH_S)
    return fields.get("tst")


APP = App("owntracks", "OwnTracks", ("POST",), _read, reply=b"[]", max_body_bytes=MAX_BATCH_BYTES)

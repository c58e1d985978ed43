"""Makes a photo fit to be served: only its pixels pass, so no position, comment or script does."""

from io import BytesIO

from PIL import Image, ImageOps

from wellworn.errors import InvalidInput

MAX_PIXELS = 64_000_000
LONGEST_SIDE = 1280
_FORMATS = ("JPEG", "PNG", "WEBP")


def clean_jpeg(content: bytes) -> bytes:
    try:
        with Image.open(BytesIO(content), formats=_FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            # Pillow converts 16-bit grey by clipping it.
            shown = picture.point(lambda grey: grey / 257).convert("L") if picture.mode == "I;16" else picture
            shown.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            upright = ImageOps.exif_transpose(shown).convert("RGBA")
    except Image.DecompressionBombError:
        raise InvalidInput(f"the picture has over {MAX_PIXELS // 10**6} megapixels; scale it down") from None
    except (OSError, ValueError, SyntaxError):
        raise InvalidInput("that is not a whole JPEG, PNG or WebP picture; save it as one of those") from None
    clean, written = Image.new("RGB", upright.size, "white"), BytesIO()
    clean.paste(upright, mask=upright)
    clean.save(written, "JPEG", quality=82, progressive=True)
    return written.getvalue()

"""Brings a picture to a size and a format that every vision model takes."""

import io
import warnings

MAX_IMAGES = 5
LONGEST_SIDE = 2560
"""Enough for OCR to read the small print of a page."""
MODEL_SIDE = 1280
MAX_PIXELS = 50_000_000
MAX_CAMERA_PIXELS = 120_000_000
"""For a baseline JPEG, which is scaled down as it is decoded."""


def as_jpeg(data: bytes, side: int = LONGEST_SIDE) -> bytes | None:
    """None if it is no picture that can be read."""
    from PIL import Image, ImageOps  # most runs never need an image library

    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "WEBP", "GIF", "BMP"))
        is_photo = image.format in ("JPEG", "MPO") and not image.info.get("progressive")
        if image.width * image.height > (MAX_CAMERA_PIXELS if is_photo else MAX_PIXELS):
            return None
        is_upright = image.getexif().get(0x0112, 1) == 1
        if image.format == "JPEG" and max(image.size) <= side and is_upright:
            return data
        image.thumbnail((side, side))
        turned = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    flat, saved = Image.new("RGB", turned.size, "white"), io.BytesIO()
    flat.paste(turned, mask=turned)
    flat.save(saved, "JPEG", quality=90)
    return saved.getvalue()

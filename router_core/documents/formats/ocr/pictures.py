"""Opens a picture, and prepares it for Tesseract: level, on white, with no table's lines."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFilter, ImageOps, ImageStat

from router_core.images import MAX_CAMERA_PIXELS
from router_core.types.files import Refusal, Refused

LONGEST_SIDE = 3500  # a sheet of A4 at 300 dots an inch
_SHORTEST_LONG_SIDE = 2400
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
_MAX_SKEW = 12


def count_pages(data: bytes) -> int:
    image = _opened(data)
    return int(getattr(image, "n_frames", 1)) if image.format == "TIFF" else 1


def picture_of(data: bytes, index: int) -> Image.Image:
    (image := _opened(data)).seek(index)
    across, down = image.info.get("dpi") or (1, 1)
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith("I"):  # 16 bits a pixel
        upright = upright.convert("I").point(lambda value: value / 256)
    flat, shaded = Image.new("L", upright.size, "white"), upright.convert("LA")
    flat.paste(shaded.getchannel("L"), mask=shaded.getchannel("A"))
    is_fax = 1.5 * down < across < 2.5 * down  # its pixels are twice as tall as wide
    return flat.resize((flat.width, flat.height * 2)) if is_fax else flat


def prepared(picture: Image.Image) -> Image.Image:
    """Its lines of text run across, but may be upside down."""
    if (side := max(picture.size)) < _SHORTEST_LONG_SIDE:
        picture = ImageOps.scale(picture, min(3, _SHORTEST_LONG_SIDE / side))
    shades = ImageStat.Stat(picture)
    if shades.median[0] < min(shades.mean[0], 110):  # light text on a dark screen
        picture = ImageOps.invert(picture)
    picture = _evenly_lit(picture)
    ink = ImageOps.invert(picture.reduce(max(picture.size) // 1200 or 1))
    return picture.rotate(_skew(ink), Image.Resampling.BICUBIC, expand=True, fillcolor="white")


def without_lines(picture: Image.Image) -> Image.Image:
    """Tesseract takes a table's lines for letters, or the cells between them for pictures."""
    # Half the size is enough to find them.
    ink = picture.point(lambda value: 255 * (value < 170)).reduce(2).point(_any)
    half = max(ink.size) // 50
    # Widened, since a photographed line is not quite straight.
    taller, wider = (ink.filter(ImageFilter.BoxBlur(by)).point(_any) for by in ((0, 1), (1, 0)))
    lines = _solid(taller, (half, 0)) | _solid(wider, (0, half))
    bold = _solid(ink, (half // 8 + 1, half // 8 + 1))  # the strokes of a headline
    mask = Image.fromarray(lines & ~bold).resize(picture.size)
    return Image.composite(Image.new("L", picture.size, "white"), picture, mask)


def is_mostly_ink(picture: Image.Image) -> bool:
    """Gravel or leaves take Tesseract minutes, and hold no text."""
    return sum(picture.histogram()[:170]) > 0.35 * picture.width * picture.height


def _any(value: int) -> int:
    return 255 if value else 0


def _solid(ink: Image.Image, radii: tuple[int, int]) -> NDArray[np.bool_]:
    """Where the ink fills a box of that size."""
    middles = ink.filter(ImageFilter.BoxBlur(radii)).point(lambda value: 255 * (value > 253))
    return np.asarray(middles.filter(ImageFilter.BoxBlur(radii))) > 0


def _opened(data: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(data), formats=_FORMATS)
    if image.width * image.height > MAX_CAMERA_PIXELS:
        raise Refused(Refusal.TOO_LONG)
    return image


def _evenly_lit(picture: Image.Image) -> Image.Image:
    """Takes away shadows, and the table on which the sheet lies."""
    paper = ImageOps.contain(picture, (300, 300)).filter(ImageFilter.MaxFilter(7))
    strokes = ImageChops.subtract(paper.resize(picture.size, Image.Resampling.BILINEAR), picture)
    return ImageOps.autocontrast(ImageOps.invert(strokes), cutoff=(0.05, 50))


def _skew(ink: Image.Image) -> float:
    """The angle at which rows of ink and blank rows differ most."""

    dots = np.argwhere(np.asarray(ink) > 60)
    # Without the jitter, the grid of the pixels would itself look like level rows.
    ys, xs = (dots + np.random.default_rng(0).random(dots.shape)).T

    def contrast(degrees: float) -> float:
        heights = ys * np.cos(np.radians(degrees)) - xs * np.sin(np.radians(degrees))
        rows = np.bincount((heights + sum(ink.size)).astype(int) // 2)
        return float(np.square(np.diff(rows)).sum())

    whole = [turn + each for turn in (0, 90) for each in range(-_MAX_SKEW, _MAX_SKEW + 1)]
    rough = max(sorted(whole, key=abs), key=contrast)
    return max((rough + tenths / 10 for tenths in sorted(range(-6, 7), key=abs)), key=contrast)

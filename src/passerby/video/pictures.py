"""Single pictures, from files and from arrays, as upright 8-bit RGB."""

import re
import struct
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from passerby.arrays import Image
from passerby.errors import PasserbyError

PICTURE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"})
MAX_PIXELS = 128_000_000
OVER_LIMIT = f"over the limit of {MAX_PIXELS // 10**6} megapixels"


class UnreadablePicture(PasserbyError):
    """One file is damaged, so a caller with many may choose to go on."""


def read_photo(path: Path) -> Image:
    """The picture in a file, turned as its EXIF orientation says."""
    if not path.is_file():
        raise UnreadablePicture(f"{path}: no such file")
    data = path.read_bytes()  # OpenCV cannot open every path on Windows
    check_size(*_stated_size(data), path)
    try:
        bgr = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        bgr = None
    if bgr is None or bgr.dtype not in (np.uint8, np.uint16):
        reason = "not an 8- or 16-bit picture, or damaged" if data else "the file is empty"
        raise UnreadablePicture(f"{path}: {reason}")
    check_size(bgr.shape[1], bgr.shape[0], path)
    return to_rgb(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))


def to_rgb(picture: ArrayLike) -> Image:
    """Grey, RGB or RGBA of 8 or 16 bits as 8-bit RGB. Alpha is dropped; RGB uint8 is not copied."""
    array = np.asarray(picture)
    channels = 1 if array.ndim == 2 else array.shape[2] if array.ndim == 3 else 0
    if channels not in (1, 3, 4) or not array.size or array.dtype.kind != "u" or array.itemsize > 2:
        raise PasserbyError(
            "a picture should be uint8 or uint16, of shape (height, width), (height, width, 1), "
            f"(height, width, 3) for RGB or (height, width, 4) for RGBA; got {array.dtype} {array.shape}"
        )
    check_size(array.shape[1], array.shape[0], "the array")
    if array.itemsize == 2:
        array = cv2.convertScaleAbs(array.astype(np.uint16), alpha=255 / 65535)
    if channels != 3:
        array = cv2.cvtColor(array, cv2.COLOR_GRAY2RGB if channels == 1 else cv2.COLOR_RGBA2RGB)
    return np.ascontiguousarray(array, np.uint8)


def resize(image: Image, width: int, height: int) -> Image:
    """The picture at another size, without aliasing."""
    if (height, width) == image.shape[:2]:
        return image
    shrinks = width < image.shape[1] or height < image.shape[0]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, (width, height), interpolation=method), np.uint8)


def differ_in_shape(a: tuple[int, int], b: tuple[int, int]) -> bool:
    """Whether two sizes have other proportions, beyond rounding and padding."""
    return abs(a[0] * b[1] / (a[1] * b[0]) - 1) > 0.02


def list_pictures(folder: Path) -> list[Path]:
    """The folder's pictures in numeric order, 2 before 10. Hidden files and other kinds are left out."""
    paths = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".") and not path.is_dir()
    ]
    return sorted(paths, key=numeric_order)


def check_size(width: int, height: int, source: object) -> None:
    if width * height > MAX_PIXELS:
        raise PasserbyError(f"{source}: {width}x{height} is {OVER_LIMIT}; scale it down first")


def numeric_order(path: Path) -> tuple[list[str | float], str]:
    # A name that is one decimal number is a timestamp, so 1.25 comes before 1.5.
    if re.fullmatch(r"\d+\.\d+", path.stem):
        return ["", float(path.stem), ""], path.name
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if n % 2 else part for n, part in enumerate(parts)], path.name


def _stated_size(data: bytes) -> tuple[int, int]:
    """The width and height in a picture's header, else zeros. A small file can unpack to gigabytes."""
    try:
        if data.startswith(b"\x89PNG"):
            return struct.unpack_from(">II", data, 16)
        if data.startswith(b"BM") and data[14:15] != b"\x0c":  # that oldest header cannot be compressed
            width, height = struct.unpack_from("<ii", data, 18)
            return width, abs(height)
        if data.startswith((b"II*\0", b"MM\0*")):
            return _tiff_size(data)
        return _webp_size(data) if data[8:12] == b"WEBP" else _jpeg_size(data)
    except struct.error:
        return 0, 0


def _tiff_size(data: bytes) -> tuple[int, int]:
    order = "<" if data.startswith(b"II") else ">"
    (start,) = struct.unpack_from(f"{order}I", data, 4)
    values = {}
    for n in range(struct.unpack_from(f"{order}H", data, start)[0]):
        tag, kind = struct.unpack_from(f"{order}HH", data, start + 2 + 12 * n)
        (values[tag],) = struct.unpack_from(order + ("H" if kind == 3 else "I"), data, start + 10 + 12 * n)
    return values.get(256, 0), values.get(257, 0)


def _webp_size(data: bytes) -> tuple[int, int]:
    if data[12:16] == b"VP8X":
        return int.from_bytes(data[24:27], "little") + 1, int.from_bytes(data[27:30], "little") + 1
    if data[12:16] == b"VP8L":
        (bits,) = struct.unpack_from("<I", data, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", data, 26)
    return width & 0x3FFF, height & 0x3FFF


def _jpeg_size(data: bytes) -> tuple[int, int]:
    at = 2
    while data.startswith(b"\xff\xd8") and at + 9 <= len(data):
        marker, length, height, width = struct.unpack_from(">HHxHH", data, at)
        if marker in (0xFFC0, 0xFFC1, 0xFFC2):  # start of frame
            return width, height
        at += 2 + length
    return 0, 0

import contextlib
import io
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from vision.errors import VisionError
from vision.pictures import decode_picture, read_picture, write_picture

pillow_heif.register_heif_opener()
FORMATS = ["JPEG", "PNG", "WEBP", "HEIF"]
QUARTERS = Image.fromarray(
    np.kron([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [90, 90, 90]]], np.ones((32, 48, 1))).astype(np.uint8)
)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


SAVED = {kind: saved(QUARTERS, kind) for kind in FORMATS}


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("orientation", [1, 2, 3, 6, 7, 8])
def test_every_format_is_turned_upright_by_the_same_rule(kind, orientation):
    stored = QUARTERS.copy()
    stored.getexif()[0x0112] = orientation
    upright = np.asarray(ImageOps.exif_transpose(stored))[..., ::-1]
    picture = decode_picture(saved(stored, kind, exif=stored.getexif().tobytes()), "misnamed.txt")
    assert picture.shape == upright.shape
    assert np.abs(picture.astype(int) - upright).mean() < 6


@pytest.mark.parametrize(
    ("data", "bgr"),
    [
        (saved(Image.new("L", (8, 8), 77), "JPEG"), (77, 77, 77)),
        (saved(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG"), (0, 0, 255)),
        (saved(Image.new("I;16", (8, 8), 77 * 257), "PNG"), (77, 77, 77)),
        (cv2.imencode(".png", np.full((8, 8, 3), (2570, 5140, 7710), np.uint16))[1].tobytes(), (10, 20, 30)),
        (saved(Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG"), (255, 255, 255)),
        (saved(Image.new("LA", (8, 8), (40, 255)), "PNG"), (40, 40, 40)),
        (saved(Image.new("RGB", (8, 8), "red").convert("P"), "PNG"), (0, 0, 255)),
    ],
    ids=["grey", "cmyk", "16-bit grey", "16-bit colour", "transparent", "grey with alpha", "palette"],
)
def test_any_depth_becomes_8_bit_colour(data, bgr):
    picture = decode_picture(data, "photo")
    assert picture.dtype == np.uint8
    assert picture[4, 4].tolist() == pytest.approx(bgr, abs=3)


def test_48_megapixels_are_read():
    data = cv2.imencode(".jpg", np.full((6048, 8064), 99, np.uint8))[1].tobytes()
    assert decode_picture(data, "photo").shape == (6048, 8064, 3)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("share", [0.3, 0.8])
def test_a_file_cut_short_is_explained(kind, share):
    with pytest.raises(VisionError, match="photo is cut short"):
        decode_picture(SAVED[kind][: int(len(SAVED[kind]) * share)], "photo")


def test_the_end_of_a_thumbnail_is_not_taken_for_the_end_of_the_photo():
    jpeg = SAVED["JPEG"]
    whole = jpeg[:2] + b"\xff\xe5" + struct.pack(">H", len(jpeg) + 2) + jpeg + jpeg[2:]
    assert decode_picture(whole + b"a motion photo's video follows", "photo").shape == (64, 96, 3)
    with pytest.raises(VisionError, match="cut short"):
        decode_picture(whole[:-40], "photo")


def test_a_huge_picture_is_refused_from_its_header():
    jpeg = bytearray(SAVED["JPEG"])
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 30000, 30000)
    png = bytearray(SAVED["PNG"])
    struct.pack_into(">II", png, 16, 30000, 30000)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    for data in (jpeg, png):
        with pytest.raises(VisionError, match="30000 × 30000 pixels, over the limit"):
            decode_picture(bytes(data), "photo")


@pytest.mark.parametrize(("content", "message"), [(b"", "empty"), (b"%PDF-1.7", "not a JPEG"), (None, "no picture")])
def test_what_is_no_picture_is_explained(tmp_path, content, message):
    if content is not None:
        (tmp_path / "table.jpg").write_bytes(content)
    with pytest.raises(VisionError, match=message):
        read_picture(tmp_path / "table.jpg")


@given(st.sampled_from(FORMATS), st.integers(0, 10_000), st.binary(min_size=1, max_size=8))
def test_a_damaged_file_is_read_or_refused(kind, at, noise):
    data = SAVED[kind]
    at %= len(data)
    with contextlib.suppress(VisionError):
        assert decode_picture(data[:at] + noise + data[at + len(noise) :], "photo").shape[2] == 3


def test_a_written_picture_reads_back(tmp_path):
    picture = np.asarray(QUARTERS)
    write_picture(tmp_path / "Jäger.PNG", picture)
    assert np.array_equal(read_picture(tmp_path / "Jäger.PNG"), picture)
    with pytest.raises(VisionError, match="End it in"):
        write_picture(tmp_path / "table.doc", picture)
    with pytest.raises(VisionError, match="cannot be written"):
        write_picture(tmp_path / "nowhere" / "table.png", picture)

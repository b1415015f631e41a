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
from PIL import ExifTags, Image, ImageOps

from vision.errors import VisionError
from vision.pictures import decode_photo, decode_picture, read_picture, write_picture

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
@pytest.mark.parametrize("orientation", range(1, 9))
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


NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8))


@pytest.mark.parametrize("options", [{}, {"restart_marker_rows": 1}, {"progressive": True}], ids=str)
@pytest.mark.parametrize("filling", [b"", bytes(4096)], ids=["lost", "zeroed"])
def test_a_jpeg_with_a_hole_in_its_middle_is_called_damaged(options, filling):
    data = saved(NOISE, "JPEG", **options)
    middle = len(data) // 2
    with pytest.raises(VisionError, match="damaged"):
        decode_picture(data[:middle] + filling + data[middle + 4096 :], "photo")


@pytest.mark.parametrize(("at", "padding"), [(-2, bytes(900)), (-2, b"a webcam's stray bytes"), (20, b"\0\0")])
def test_padding_in_a_sound_jpeg_is_no_damage(at, padding):
    data = saved(NOISE, "JPEG")
    padded = decode_picture(data[:at] + padding + data[at:], "photo")
    assert np.abs(padded.astype(int) - decode_picture(data, "photo")).max() <= 2


def photo_with(camera_tags, size_px=(400, 300), kind="JPEG", make="Any"):
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = make
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[name]: value for name, value in camera_tags.items()})
    return decode_photo(saved(Image.new("RGB", size_px), kind, exif=exif.tobytes()), "photo")


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_its_focal_length(kind):
    assert photo_with({"FocalLengthIn35mmFilm": 13}, kind=kind).lens.focal_px[0] == pytest.approx(150, abs=1)


AS_TAKEN = {"FocalLengthIn35mmFilm": 26, "ExifImageWidth": 400, "ExifImageHeight": 300}


@pytest.mark.parametrize(
    ("tags", "options", "focal_px", "edited", "cropped"),
    [
        (AS_TAKEN, {}, 300, False, False),
        (AS_TAKEN, {"size_px": (300, 400)}, 300, False, False),
        (AS_TAKEN, {"size_px": (200, 150)}, 150, True, False),
        (AS_TAKEN, {"size_px": (250, 250)}, 300, True, True),
        ({"FocalLengthIn35mmFilm": 26}, {"size_px": (400, 225)}, 300, False, False),
        ({"FocalLengthIn35mmFilm": 36}, {"size_px": (300, 200)}, 300, False, False),
        (AS_TAKEN | {"DigitalZoomRatio": 2}, {}, 600, True, False),
        (AS_TAKEN | {"DigitalZoomRatio": 2, "FocalLengthIn35mmFilm": 52}, {}, 600, True, False),
        (AS_TAKEN | {"DigitalZoomRatio": 1.5, "FocalLengthIn35mmFilm": 20}, {"make": "Apple"}, 231, True, False),
        ({"FocalLength": 18, "FocalPlaneXResolution": 200, "FocalPlaneResolutionUnit": 3}, {}, 360, False, False),
    ],
)
def test_the_focal_length_allows_for_zoom_and_editing(tags, options, focal_px, edited, cropped):
    lens = photo_with(tags, **options).lens
    assert (lens.focal_px[0], lens.edited, lens.cropped) == (pytest.approx(focal_px, abs=1), edited, cropped)


@pytest.mark.parametrize("tags", [{}, {"FocalLength": 4.2}, {"FocalLengthIn35mmFilm": 0}, {"FocalLengthIn35mmFilm": 1}])
def test_no_believable_focal_length_is_none(tags):
    assert photo_with(tags).lens is None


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

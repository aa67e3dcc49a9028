import io
import struct
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from photo_making import dng
from PIL import Image

from tagvote.formats import images as pixels
from tagvote.formats.images import UnreadablePhoto, decode, read_bytes, stored_size

CORNERS = np.array([[[250, 0, 0], [0, 250, 0]], [[0, 0, 250], [90, 90, 90]]], np.uint8)
UPRIGHT = CORNERS.repeat(32, axis=0).repeat(48, axis=1)
NOISE = np.random.default_rng(0).integers(0, 256, (90, 120, 3), dtype=np.uint8)
AS_STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.swapaxes(0, 1),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(UPRIGHT, -1),
}


def saved(image, kind, **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def assert_upright(found):
    assert (found.shape, found.dtype) == (UPRIGHT.shape, np.uint8)
    np.testing.assert_allclose(found[16::32, 24::48], CORNERS, atol=12)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", AS_STORED)
def test_orientations(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert_upright(decode(saved(AS_STORED[orientation], kind, exif=exif.tobytes())))


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "GIF")])
def test_colour_modes(mode, kind):
    image = Image.fromarray(UPRIGHT).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert_upright(decode(saved(image, kind)))


@pytest.mark.parametrize(
    ("value", "kind"),
    [(np.uint16(0x4040), "PNG"), (np.int32(0x4040), "TIFF"), (np.float32(0.25), "TIFF")],
)
def test_deep_grey_is_scaled(value, kind):
    assert decode(saved(np.full((1, 1), value), kind)).tolist() == [[[64, 64, 64]]]


@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize("kind", ["uint8", "uint16", "float16", "float32", "float64"])
@pytest.mark.parametrize("model", ["rgb", "separated"])
@pytest.mark.parametrize("has_alpha", [False, True])
def test_kinds_of_tiff(planar, kind, model, has_alpha):
    values, clear = AS_STORED[6] / 255, np.ones((96, 64, 1))
    values = values if model == "rgb" else np.dstack([1 - values, 0 * clear])
    clear[:4, :4] = clear[-4:, :4] = 0
    values = np.dstack([values, clear]) if has_alpha else values
    values = (values * (np.iinfo(kind).max if kind[0] == "u" else 1)).astype(kind)
    tifffile.imwrite(
        file := io.BytesIO(),
        np.moveaxis(values, 2, 0) if planar == "separate" else values,
        photometric=model,
        planarconfig=planar,
        extrasamples=["unassalpha"] * has_alpha,
        compression="lzw",
        extratags=[(274, "H", 1, 6)],
    )
    assert_upright(found := decode(file.getvalue()))
    assert (found[0, 0] == 255).all() == has_alpha


@pytest.mark.parametrize("orientation", AS_STORED)
def test_a_raw_file_gives_its_preview(tmp_path, orientation):
    preview = AS_STORED[orientation].repeat(5, axis=0).repeat(5, axis=1)
    assert_upright(decode(dng(tmp_path / "a.dng", b"", preview, orientation).read_bytes(), 96))


def test_a_raw_file_with_only_an_icon_is_developed(tmp_path):
    found = decode(dng(tmp_path / "a.dng", orientation=6).read_bytes())
    assert found.shape == (48, 32, 3) and found[24, 16].argmax() == 0


def test_a_heic_that_only_its_exif_turns():
    exif = Image.Exif()
    exif[0x0112] = 1
    data = saved(AS_STORED[6], "HEIF", exif=exif.tobytes())
    entry = struct.pack(">HHI", 0x0112, 3, 1)
    assert_upright(decode(data.replace(entry + b"\0\1", entry + b"\0\6")))


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("max_side", [None, 20])
def test_a_jpeg_without_its_end_marker(progressive, max_side):
    data = saved(NOISE, "JPEG", progressive=progressive)
    for lost in (1, 2):
        assert np.array_equal(decode(data[:-lost], max_side), decode(data, max_side))
    with pytest.raises(UnreadablePhoto, match="truncated"):
        decode(data[:-200])


def test_transparency_is_white():
    rgba = np.array([[[9, 9, 9, 0], [10, 20, 30, 255]]], np.uint8)
    assert decode(saved(rgba, "PNG")).tolist() == [[[255, 255, 255], [10, 20, 30]]]
    assert decode(saved(Image.new("P", (1, 1)), "GIF", transparency=0)).tolist() == [[[255] * 3]]


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "TIFF", "MPO"])
def test_an_animation_gives_its_first_frame(kind):
    more = [Image.new("RGB", (96, 64))]
    assert_upright(decode(saved(UPRIGHT, kind, save_all=True, append_images=more)))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_broken_metadata_is_passed_over(kind):
    assert_upright(decode(saved(UPRIGHT, kind, icc_profile=b"junk", exif=b"Exif\0\0junk-junk")))


@pytest.mark.parametrize("image", [NOISE, NOISE[..., 0]])
def test_an_ordinary_jpeg_is_pillows_decode_in_any_thread(image):
    data = saved(image, "JPEG")
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(decode, [data] * 8, [None, 120] * 4):
            assert np.array_equal(found, Image.open(io.BytesIO(data)).convert("RGB"))


def test_shrinking_keeps_the_shape():
    data = saved(UPRIGHT.repeat(10, axis=0).repeat(10, axis=1), "JPEG")
    assert stored_size(data) == (960, 640)
    assert_upright(decode(data, max_side=96))
    assert decode(saved(Image.new("RGB", (900, 1)), "JPEG"), 30).shape == (1, 30, 3)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF", "GIF"])
@pytest.mark.parametrize("max_side", [None, 20])
def test_truncated_files_are_refused(kind, max_side):
    data = saved(NOISE, kind)
    with pytest.raises(UnreadablePhoto, match=r"^[a-z ,]*damaged$"):
        decode(data[: len(data) // 2], max_side)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [25_000, 100_000])
def test_too_many_pixels(side):
    data = saved(NOISE, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(UnreadablePhoto, match="more than 500 million pixels"):
        decode(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


def test_reading_bytes(tmp_path, monkeypatch):
    archive = str(tmp_path / "a.zip")
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("a.jpg", b"abc")
    (tmp_path / "empty.jpg").touch()
    assert read_bytes(archive, "a.jpg") == b"abc"
    with pytest.raises(UnreadablePhoto, match="the file is empty"):
        decode(read_bytes("", str(tmp_path / "empty.jpg")))
    for place in [(archive, "b.jpg"), ("", str(tmp_path / "b.jpg"))]:
        with pytest.raises(UnreadablePhoto, match=r"^the file is missing$"):
            read_bytes(*place)
    monkeypatch.setattr(pixels, "MAX_FILE_BYTES", 2)
    for place in [(archive, "a.jpg"), ("", archive)]:
        with pytest.raises(UnreadablePhoto, match="larger than"):
            read_bytes(*place)

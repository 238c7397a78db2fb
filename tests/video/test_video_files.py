import gc
import socket
import weakref
from fractions import Fraction

import av
import numpy as np
import pytest
from clips import HEIGHT, WIDTH, difference, number_of, picture, write_clip

from passerby.errors import PasserbyError
from passerby.sources import read


def noisy(count):
    """Frames that each take about as many bytes."""
    rng = np.random.default_rng(0)
    return [
        picture(n) + rng.integers(0, 30, (HEIGHT, WIDTH, 3), np.uint8) * np.uint8([1, 1, 0])
        for n in range(count)
    ]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi", "flv", "mov"])
def test_frames_come_in_order_with_times_from_zero(tmp_path, suffix):
    source = read(write_clip(tmp_path / f"clip.{suffix}", 20, fps=10))
    assert (source.size, source.footage.fps, source.footage.fps_assumed) == ((WIDTH, HEIGHT), 10, False)
    for _ in range(2):
        frames = list(source)
        assert [frame.index for frame in frames] == [number_of(f.image) for f in frames] == list(range(20))
        assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 10)
        assert (source.frames_read, source.frames_lost, source.footage.frames) == (20, 0, 20)
    assert source.files == [tmp_path / f"clip.{suffix}"]


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_uneven_gaps_keep_their_timestamps(tmp_path, suffix):
    ticks = [n for n in range(30) if n % 10 < 6]
    source = read(write_clip(tmp_path / f"clip.{suffix}", len(ticks), ticks=ticks))
    assert [frame.time for frame in source] == pytest.approx(np.array(ticks) / 25)
    assert source.frames_lost == 0


def test_a_given_rate_replaces_the_timestamps(tmp_path):
    source = read(write_clip(tmp_path / "clip.mp4", 3), fps=2)
    assert [frame.time for frame in source] == [0, 0.5, 1]
    with pytest.raises(PasserbyError, match="positive"):
        read(tmp_path / "clip.mp4", fps=0)


def test_a_bare_stream_has_only_an_assumed_rate(tmp_path):
    source = read(write_clip(tmp_path / "clip.h264", 3))
    assert source.footage.fps_assumed
    assert [frame.time for frame in source] == pytest.approx([0, 0.04, 0.08])
    assert not read(tmp_path / "clip.h264", fps=7).footage.fps_assumed


def test_time_goes_on_rising_when_timestamps_start_again(tmp_path):
    path = write_clip(tmp_path / "clip.ts", 6)
    path.write_bytes(2 * path.read_bytes())
    assert [frame.time for frame in read(path)] == pytest.approx(np.arange(12) / 25)


def test_a_change_of_size_keeps_the_first_pixel_grid(tmp_path):
    small = write_clip(tmp_path / "small.ts", [picture()[::2, ::2]] * 3)
    path = write_clip(tmp_path / "clip.ts", [picture()] * 3)
    path.write_bytes(path.read_bytes() + small.read_bytes())
    assert [difference(frame.image, picture()) < 4 for frame in read(path)] == [True] * 6


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_a_rotation_tag_gives_upright_frames(tmp_path, turns, mirrored):
    stored = np.rot90(picture()[:, ::-1] if mirrored else picture(), -turns)
    path = write_clip(
        tmp_path / "clip.mp4",
        [stored],
        setup=lambda stream: stream.set_display_rotation(90 * turns, mirrored),
    )
    [frame] = read(path)
    assert frame.size == (WIDTH, HEIGHT)
    assert difference(frame.image, picture()) < 3
    assert difference(frame.scaled(48, 32), picture()[::2, ::2]) < 4


def test_narrow_pixels_are_stretched_to_true_proportions(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    [frame] = read(write_clip(tmp_path / "clip.mp4", [picture()[:, ::2]], setup=widen))
    assert difference(frame.image, picture()) < 4


def test_interlaced_video_has_no_combs_and_keeps_its_length(tmp_path):
    def field(n):
        image = picture()
        image[:, 4 * n : 4 * n + 4] = 255
        return image

    woven = [np.where(np.arange(HEIGHT)[:, None, None] % 2, field(n + 1), field(n)) for n in range(0, 20, 2)]
    frames = list(read(write_clip(tmp_path / "clip.ts", woven, options={"x264-params": "tff=1"})))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(10) / 25)
    for frame, combed in zip(frames[1:-1], woven[1:-1], strict=True):
        assert difference(frame.image[::2], frame.image[1::2]) < difference(combed[::2], combed[1::2]) / 3
        assert difference(frame.image, picture()) < 15


@pytest.mark.parametrize("pixels", ["yuv420p", "yuvj420p", "yuv444p", "yuv420p10le"])
def test_colours_are_true_at_every_size(tmp_path, pixels):
    image = np.full((64, 96, 3), (220, 30, 60), np.uint8)
    [frame] = read(write_clip(tmp_path / "clip.mp4", [image], pixels=pixels))
    for width, height in ((96, 64), (48, 32), (45, 31), (192, 128)):
        scaled = frame.scaled(width, height)
        assert (scaled.shape, scaled.dtype) == ((height, width, 3), np.uint8)
        assert np.abs(scaled - image[0, 0].astype(int)).max() <= 4


def test_scaling_down_does_not_alias(tmp_path):
    stripes = np.zeros((64, 192, 3), np.uint8)
    stripes[:, ::2] = 200
    [frame] = read(write_clip(tmp_path / "clip.mkv", [stripes], codec="ffv1"))
    assert np.abs(frame.scaled(26, 8) - 100.0).max() < 20


def test_frames_are_not_kept(tmp_path):
    gc.disable()
    try:
        earlier = []
        for frame in read(write_clip(tmp_path / "clip.mp4")):
            assert not any(reference() for reference in earlier)
            earlier.append(weakref.ref(frame))
    finally:
        gc.enable()


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_cut_off_file_gives_what_it_has_and_counts_the_rest(tmp_path, suffix):
    muxer = {"movflags": "+faststart"} if suffix == "mp4" else None
    path = write_clip(tmp_path / f"clip.{suffix}", noisy(40), muxer=muxer)
    path.write_bytes(path.read_bytes()[: int(0.6 * path.stat().st_size)])
    source = read(path)
    assert 15 < len(list(source)) == source.frames_read < 30
    assert source.frames_read + source.frames_lost == source.footage.frames == pytest.approx(40, abs=1)


def test_a_damaged_frame_leaves_a_gap_in_the_indices(tmp_path):
    path = write_clip(tmp_path / "clip.mov", 8, codec="mjpeg", pixels="yuvj420p")
    with av.open(str(path)) as container:
        start, size = [(packet.pos, packet.size) for packet in container.demux()][3]
    content = path.read_bytes()
    path.write_bytes(content[:start] + bytes(size) + content[start + size :])
    source = read(path)
    assert [frame.index for frame in source] == [0, 1, 2, 4, 5, 6, 7]
    assert source.frames_lost == 1


def test_frames_trimmed_off_without_encoding_again_are_not_lost(tmp_path):
    source = read(write_clip(tmp_path / "clip.mp4", 20, ticks=range(-8, 12)))
    assert [number_of(frame.image) for frame in source] == list(range(8, 20))
    assert source.frames_lost == 0


@pytest.mark.parametrize(("suffix", "keyframe_gap"), [("mp4", 4), ("mp4", 250), ("ts", 4), ("ts", 250)])
def test_a_sample_is_spread_over_the_video(tmp_path, suffix, keyframe_gap):
    source = read(write_clip(tmp_path / f"clip.{suffix}", 40, options={"g": str(keyframe_gap)}))
    frames = list(source.sample(4))
    assert len(frames) >= 3
    assert all(np.diff([frame.index for frame in frames]) >= 5)
    assert [frame.index for frame in frames] == [number_of(frame.image) for frame in frames]


def test_a_sample_of_a_short_or_bare_video(tmp_path):
    assert len(list(read(write_clip(tmp_path / "short.mp4", 2)).sample(8))) == 2
    assert len(list(read(write_clip(tmp_path / "bare.h264", 20)).sample(4))) > 0


@pytest.mark.parametrize("name", ["Straße 东/clip.mp4", "odd %d [x] #1/clip.MP4"])
def test_any_name_will_do(tmp_path, name):
    (tmp_path / name).parent.mkdir()
    write_clip(tmp_path / "clip.mp4", 3).rename(tmp_path / name)
    assert [number_of(frame.image) for frame in read(str(tmp_path / name))] == [0, 1, 2]


def test_bad_inputs_get_one_line_that_names_them(tmp_path):
    whole = write_clip(tmp_path / "whole.mp4", noisy(20)).read_bytes()
    contents = {
        "empty.mp4": b"",
        "cut.mp4": whole[: len(whole) // 2],
        "noise.avi": np.random.default_rng(0).bytes(5000),
        "notes.txt": b"These are not pictures.\n" * 500,
        "broken.png": b"\x89PNG\r\n\x1a\n",
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    for name in [*contents, "missing.mp4"]:
        with pytest.raises(PasserbyError, match=name) as caught:
            read(tmp_path / name)
        assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"),
        ("list.mp4", "ffconcat version 1.0\nfile '{url}'\n"),
    ],
)
def test_a_playlist_contacts_nobody(tmp_path, name, text):
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / name).write_text(text.format(url=f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"))
        with pytest.raises(PasserbyError, match=name):
            read(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()

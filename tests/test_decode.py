import http.server
import os
import threading

import numpy as np
import pytest
from conftest import ffmpeg, write_wav

from pianofi.audio import SAMPLE_RATE
from pianofi.audio.decode import decode
from pianofi.errors import AudioError, UsageError

LOSSY = {
    "vbr.mp3": ["-q:a", 4],
    "bare-vbr.mp3": ["-q:a", 4, "-write_xing", 0],
    "song.ogg": [],
    "song.opus": [],
    "song.m4a": ["-movflags", "faststart"],
    "song.webm": [],
}


def lag(samples, clean):
    """Samples by which a decoded file is late, and its correlation there."""
    middle = slice(5 * SAMPLE_RATE, 7 * SAMPLE_RATE)
    scores = np.correlate(samples[middle.start - 800 : middle.stop + 800], clean[middle])
    return scores.argmax() - 800, scores.max() / np.linalg.norm(samples[middle]) / np.linalg.norm(clean[middle])


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("a.flac", []),
        ("a.aiff", []),
        ("24.wav", ["-c:a", "pcm_s24le"]),
        ("32.wav", ["-c:a", "pcm_s32le"]),
        ("float.wav", ["-c:a", "pcm_f32le"]),
        ("double.wav", ["-c:a", "pcm_f64le"]),
        ("alac.m4a", ["-c:a", "alac"]),
        ("a.mka", ["-c:a", "flac"]),
        ("really flac. 曲.MP3", ["-f", "flac"]),
    ],
)
def test_identical_samples_decode_identically(clean_wav, tmp_path, name, arguments):
    path = ffmpeg("-i", clean_wav, *arguments, tmp_path / name)
    assert np.array_equal(decode(path), decode(clean_wav))
    assert np.array_equal(decode(path.read_bytes()), decode(clean_wav))


def test_arrays_decode_like_files(clean_wav):
    stereo = np.frombuffer(clean_wav.read_bytes().partition(b"data")[2][4:], "<i2").reshape(-1, 2)
    for array in (stereo, stereo.T, stereo / 32768, stereo.astype(np.int32) << 16):
        assert np.array_equal(decode(array, 44100), decode(clean_wav))


@pytest.mark.parametrize("name", LOSSY)
def test_lossy_files_keep_their_time(clean_wav, tmp_path, name):
    late, likeness = lag(decode(ffmpeg("-i", clean_wav, *LOSSY[name], tmp_path / name)), decode(clean_wav))
    assert abs(late) <= (420 if name.startswith("bare") else 16)  # without its header, an mp3's delay is unknown
    assert likeness > 0.7


def test_mp3_with_large_art_and_odd_tags(clean_wav, tmp_path):
    art = ffmpeg(
        "-f", "lavfi", "-i", "nullsrc=s=1400x1400,geq=random(1)*255:128:128", "-frames:v", 1, tmp_path / "a.png"
    )
    path = ffmpeg("-i", clean_wav, "-i", art, "-map", 0, "-map", 1, "-c:v", "copy", tmp_path / "art.mp3")
    content = path.read_bytes() + b"APETAGEX" + bytes(range(256)) + b"TAG" + b"\xff\xfe\xe9" * 41 + b"\0\0"
    assert len(content) > 1 << 20
    assert lag(decode(content), decode(clean_wav))[0] == 0


def test_wav_with_tags_in_a_legacy_encoding(clean_wav, tmp_path):
    path = ffmpeg("-i", clean_wav, "-metadata", "title=CafXX", tmp_path / "a.wav")
    assert np.array_equal(decode(path.read_bytes().replace(b"CafXX", b"Caf\xe9\xff")), decode(clean_wav))


def test_wav_written_to_a_pipe_has_no_length(clean_wav):
    content = bytearray(clean_wav.read_bytes())
    data = content.index(b"data")
    content[4:8] = content[data + 4 : data + 8] = b"\xff" * 4
    assert np.array_equal(decode(bytes(content)), decode(clean_wav))


def test_video_whose_sound_starts_late_and_ends_early(clean_wav, tmp_path):
    picture = ["-f", "lavfi", "-i", "color=s=32x32:r=2:d=45"]
    path = ffmpeg(*picture, "-itsoffset", 2, "-i", clean_wav, "-c:v", "mpeg4", tmp_path / "video.mp4")
    assert abs(lag(decode(path)[2 * SAMPLE_RATE :], decode(clean_wav))[0]) <= 16


def test_joined_mp3s_of_different_rates(clean_wav, tmp_path):
    parts = [ffmpeg("-i", clean_wav, "-t", 5, "-ar", rate, tmp_path / f"{rate}.mp3") for rate in (44100, 32000)]
    assert len(decode(b"".join(part.read_bytes() for part in parts))) / SAMPLE_RATE == pytest.approx(10, abs=0.3)


def test_channels_in_opposite_phase_do_not_cancel(ode):
    assert np.allclose(decode(np.stack([ode[1], -ode[1]]), SAMPLE_RATE), ode[1], atol=1e-4)


@pytest.mark.parametrize(
    "name", ["a.wav", "a.aiff", "a.flac", "a.mp3", "a.ogg", "a.opus", "a.m4a", "song.m4a", "a.webm"]
)
def test_truncated_files_are_refused(clean_wav, tmp_path, name):
    content = ffmpeg("-i", clean_wav, *LOSSY.get(name, []), tmp_path / name).read_bytes()
    with pytest.raises(AudioError, match="truncated"):
        decode(content[: len(content) // 2])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"just some words\n" * 500, "not audio"), (np.random.default_rng(0).bytes(9000), "not audio")],
    ids=["empty", "text", "noise"],
)
def test_what_is_not_audio(tmp_path, content, cause):
    (tmp_path / "a.mp3").write_bytes(content)
    with pytest.raises(AudioError, match=cause):
        decode(tmp_path / "a.mp3")


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(50000), "silent"),
        (np.full(50000, 0.2), "silent"),
        (np.sin(np.arange(9000)), "too short"),
        (np.zeros(0), "too short"),
        (np.full(50000, np.nan), "not finite"),
        (np.zeros((2, 2, 50000)), "not audio"),
    ],
)
def test_arrays_with_nothing_to_cover(samples, cause):
    with pytest.raises(AudioError, match=cause):
        decode(samples, SAMPLE_RATE)


def test_an_array_needs_its_rate():
    with pytest.raises(UsageError, match="sample_rate"):
        decode(np.zeros(50000))


def test_unreadable_paths(tmp_path):
    os.mkfifo(tmp_path / "pipe.wav")
    silent_film = ffmpeg("-f", "lavfi", "-i", "color=s=32x32:r=2:d=3", "-c:v", "mpeg4", tmp_path / "film.mp4")
    for path, cause in [
        (tmp_path / "no.wav", "No such file"),
        (tmp_path / "pipe.wav", "regular"),
        (silent_film, "no audio"),
    ]:
        with pytest.raises(AudioError, match=cause):
            decode(path)


def test_the_limit_holds_whatever_the_header_says(tmp_path):
    path = ffmpeg("-f", "lavfi", "-i", "anullsrc=r=8000:cl=mono", "-t", 3700, tmp_path / "long.flac")
    content = bytearray(path.read_bytes())
    content[22:26] = (80000).to_bytes(4, "big")  # STREAMINFO now claims ten seconds
    with pytest.raises(AudioError, match="60 minutes"):
        decode(bytes(content))


def test_playlists_are_not_followed(ode, tmp_path):
    requests = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    write_wav(tmp_path / "inner.wav", ode[1])
    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        playlists = {
            "list.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nhttp://127.0.0.1:{server.server_port}/a.mp3\n",
            "list.mp3": "ffconcat version 1.0\nfile inner.wav\n",
        }
        for name, text in playlists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(AudioError, match="not audio"):
                decode(tmp_path / name)
        server.shutdown()
    assert not requests

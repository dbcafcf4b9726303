"""Fetching recordings with yt-dlp, one at a time and at the pace that its documentation advises."""

import hashlib
import json
import logging
import tempfile
import time
from pathlib import Path
from typing import Any

import yt_dlp

from pianofi.audio.container import MAX_SECONDS
from pianofi.audio.decode import decode
from pianofi.audio.encode import OPUS_RATE, to_opus
from pianofi.errors import AudioError, PianofiError
from pianofi.files import write_atomically

FORMAT_VERSION = 1
TRIES, LONGEST_WAIT = 3, 300  # for one URL; seconds
MAX_BYTES = 1 << 30
GONE = (401, 403, 404, 410, 451)  # HTTP statuses
THROTTLED = ("try again later", "not a bot", "rate-limit")  # YouTube says so in words
QUIET = logging.Logger("yt-dlp", logging.CRITICAL)


class Deferred(PianofiError):
    """It may work another time."""


class Downloader:
    def __init__(self, folder: Path, pause: float) -> None:
        """`pause` is the least seconds before each download; other waits are in proportion."""
        self._folder, self._pause = folder, pause
        self._limited = False

    def fetch(self, url: str) -> tuple[Path, dict[str, Any]]:
        """The recording as Opus, and its title, tags and description.

        Raises:
            AudioError: if the site says that it is not to be had. That is remembered.
            Deferred: if the site is failing or limiting us.
        """
        audio = self._folder / f"{hashlib.sha256(url.encode()).hexdigest()[:20]}.opus"
        record = audio.with_suffix(".json")
        facts = json.loads(record.read_bytes()) if record.exists() else {}
        if not facts or not (audio.exists() or "unavailable" in facts):
            try:
                facts = self._patiently(url, audio)
            except AudioError as error:
                facts = {"unavailable": error.args[0]}
            write_atomically(record, json.dumps({"format_version": FORMAT_VERSION, "url": url} | facts).encode())
        if "unavailable" in facts:
            raise AudioError(facts["unavailable"])
        return audio, facts

    def _patiently(self, url: str, audio: Path) -> dict[str, Any]:
        """yt-dlp retries a broken transfer by itself, but not a refusal."""
        for attempt in range(1, TRIES + 1):
            if self._limited:
                break
            try:
                return self._download(url, audio)
            except yt_dlp.utils.DownloadError as error:
                cause, message = error.exc_info and error.exc_info[1], str(error).removeprefix("ERROR: ")[:300]
                response = getattr(getattr(cause, "cause", None) or cause, "response", None)
                status = (
                    response.status
                    if response
                    else next((code for code in (*GONE, 429) if f"HTTP Error {code}" in message), None)
                )
                is_limit = status == 429 or any(words in message for words in THROTTLED)
                is_refusal = getattr(cause, "expected", False) and not getattr(cause, "cause", None)
                if not is_limit and (status in GONE or is_refusal):
                    raise (Deferred if status == 403 else AudioError)(f"unavailable ({message})") from error
                asked = response.get_header("Retry-After", "") if response else ""
                wait = int(asked) if asked.isdecimal() else self._pause * 3**attempt
                if attempt == TRIES or wait > LONGEST_WAIT:
                    self._limited = is_limit
                    raise Deferred(message) from error
                time.sleep(wait)
        raise Deferred("not tried, since downloads are being rate-limited")

    def _download(self, url: str, audio: Path) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            options = {
                "format": "bestaudio[acodec=opus]/bestaudio/best",
                "outtmpl": {"default": "download"},
                "paths": {"home": folder},
                "noplaylist": True,
                "extract_flat": "in_playlist",
                "match_filter": yt_dlp.utils.match_filter_func(f"!is_live & duration <? {MAX_SECONDS}"),
                "max_filesize": MAX_BYTES,
                "fixup": "never",
                "retries": 10,
                "fragment_retries": 10,
                "skip_unavailable_fragments": False,
                "retry_sleep_functions": dict.fromkeys(
                    ("http", "fragment", "extractor"), lambda n: self._pause / 10 * min(2**n, 60)
                ),
                "sleep_interval_requests": 0.075 * self._pause,
                "sleep_interval": self._pause,
                "max_sleep_interval": 2 * self._pause,
                "logger": QUIET,
                "color": "never",
            }
            with yt_dlp.YoutubeDL(options) as downloader:
                info = downloader.extract_info(url)
            if not (fetched := Path(folder, "download")).exists():
                raise AudioError("a playlist, a live stream, or over the limit of an hour or 1 GiB")
            write_atomically(audio, to_opus(decode(fetched, rate=OPUS_RATE)))
        tags = [*(info.get("tags") or ()), *(info.get("genres") or ())]
        return {"title": info.get("title") or "", "tags": tags, "description": info.get("description") or ""}

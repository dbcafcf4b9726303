"""The listener's deployment."""

from pianofi.config import Config
from pianofi.errors import PianofiError
from pianofi.listener.hearing import hear
from pianofi.options import Options
from pianofi.result import Recording
from pianofi.serving.deployment import Stored, Worker
from pianofi.shelf import Shelf

Hearing = tuple[Stored, Recording, dict[str, float]]  # the Song, what the router needs of it, and timings


class ListenerDeployment(Worker):
    def __init__(self, service: str, config: Config) -> None:
        super().__init__(service, config)
        self._shelf = Shelf(config)
        self._digests = self._shelf.listener().digests

    async def digests(self) -> dict[str, str]:
        return self._digests

    async def hear(self, request_id: str, audio: Stored, options: Options) -> tuple[Hearing | PianofiError, float]:
        def task() -> Hearing:
            timings: dict[str, float] = {}
            song, recording = hear(self._shelf.listener(options.adapter), audio.get(), None, options, timings)
            return Stored.of(song), recording, timings

        return await self.work(request_id, task)

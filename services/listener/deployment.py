"""The listener's deployment."""

from pianofi.config import Config
from pianofi.errors import PianofiError
from pianofi.listener.hearing import hear
from pianofi.listener.listener import Listener
from pianofi.nn.device import find_device
from pianofi.result import Recording
from pianofi.serving.deployment import Stored, Worker

Hearing = tuple[Stored, Recording, dict[str, float]]  # the Song, what the router needs of it, and timings


class ListenerDeployment(Worker):
    def __init__(self, service: str, config: Config) -> None:
        super().__init__(service, config)
        self._listener = Listener(find_device(config.device), config.weights)
        self._digests = self._listener.digests

    async def digests(self) -> dict[str, str]:
        return self._digests

    async def hear(self, request_id: str, audio: Stored) -> tuple[Hearing | PianofiError, float]:
        def task() -> Hearing:
            timings: dict[str, float] = {}
            song, recording = hear(self._listener, audio.get(), None, timings)
            return Stored.of(song), recording, timings

        return await self.work(request_id, task)

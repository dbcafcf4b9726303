"""The publisher's deployment."""

from pianofi.config import Config
from pianofi.errors import PianofiError
from pianofi.options import Format, Options
from pianofi.publishing.edition import published_files
from pianofi.result import Cover, Origin
from pianofi.serving.deployment import Stored, Worker


class PublisherDeployment(Worker):
    def __init__(self, service: str, config: Config) -> None:
        super().__init__(service, config)
        self._soundfont = config.soundfont

    async def publish(
        self, request_id: str, cover: Cover, audio: Stored, options: Options
    ) -> tuple[dict[Format, bytes] | PianofiError, float]:
        options = options.model_copy(update={"soundfont": self._soundfont})
        return await self.work(request_id, lambda: published_files(cover, Origin(audio.get(), None, options)))

"""The reranker's deployment."""

from pianofi.config import Config
from pianofi.errors import PianofiError
from pianofi.files import sha256_of
from pianofi.options import SERVER_OPTIONS, Options
from pianofi.result import Candidate
from pianofi.services.reranker.reranker import Reranker, candidate_of_midi
from pianofi.serving.deployment import Stored, Worker


class RerankerDeployment(Worker):
    def __init__(self, service: str, config: Config) -> None:
        super().__init__(service, config)
        Reranker(config)  # so that a wrong soundfont or index fails the start
        self._files = {name: getattr(config, name) for name in SERVER_OPTIONS}

    async def digests(self) -> dict[str, str]:
        return {name: sha256_of(path) for name, path in self._files.items() if path}

    async def judge(
        self, request_id: str, stored: Stored, candidates: dict[str, Candidate | bytes], options: Options
    ) -> tuple[dict[str, Candidate] | PianofiError, float]:
        """A candidate may be a caller's MIDI file."""

        def task() -> dict[str, Candidate]:
            song = stored.get()
            read = {
                name: candidate_of_midi(each, song) if isinstance(each, bytes) else each
                for name, each in candidates.items()
            }
            return Reranker(options.model_copy(update=self._files), self.device).judge(song, read)

        return await self.work(request_id, task)

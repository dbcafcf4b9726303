from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Options(_message.Message):
    __slots__ = ("expert", "experts", "seed", "style", "style_from", "polyphony", "rhythmic_intensity", "sustain", "pitch_overlap", "genres", "reference", "alpha", "signal_weights", "priors", "adapter", "difficulty", "transpose", "max_span", "tempo", "metre", "first_downbeat", "key", "start", "end", "lead_sheet", "formats", "title", "artist", "name", "paper")
    class SignalWeightsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    EXPERT_FIELD_NUMBER: _ClassVar[int]
    EXPERTS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    STYLE_FIELD_NUMBER: _ClassVar[int]
    STYLE_FROM_FIELD_NUMBER: _ClassVar[int]
    POLYPHONY_FIELD_NUMBER: _ClassVar[int]
    RHYTHMIC_INTENSITY_FIELD_NUMBER: _ClassVar[int]
    SUSTAIN_FIELD_NUMBER: _ClassVar[int]
    PITCH_OVERLAP_FIELD_NUMBER: _ClassVar[int]
    GENRES_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_FIELD_NUMBER: _ClassVar[int]
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    SIGNAL_WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    PRIORS_FIELD_NUMBER: _ClassVar[int]
    ADAPTER_FIELD_NUMBER: _ClassVar[int]
    DIFFICULTY_FIELD_NUMBER: _ClassVar[int]
    TRANSPOSE_FIELD_NUMBER: _ClassVar[int]
    MAX_SPAN_FIELD_NUMBER: _ClassVar[int]
    TEMPO_FIELD_NUMBER: _ClassVar[int]
    METRE_FIELD_NUMBER: _ClassVar[int]
    FIRST_DOWNBEAT_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    LEAD_SHEET_FIELD_NUMBER: _ClassVar[int]
    FORMATS_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    ARTIST_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PAPER_FIELD_NUMBER: _ClassVar[int]
    expert: str
    experts: _containers.RepeatedScalarFieldContainer[str]
    seed: int
    style: str
    style_from: bytes
    polyphony: int
    rhythmic_intensity: int
    sustain: int
    pitch_overlap: int
    genres: _containers.RepeatedScalarFieldContainer[str]
    reference: bytes
    alpha: float
    signal_weights: _containers.ScalarMap[str, float]
    priors: Priors
    adapter: str
    difficulty: str
    transpose: str
    max_span: int
    tempo: str
    metre: str
    first_downbeat: float
    key: str
    start: float
    end: float
    lead_sheet: bytes
    formats: _containers.RepeatedScalarFieldContainer[str]
    title: str
    artist: str
    name: str
    paper: str
    def __init__(self, expert: _Optional[str] = ..., experts: _Optional[_Iterable[str]] = ..., seed: _Optional[int] = ..., style: _Optional[str] = ..., style_from: _Optional[bytes] = ..., polyphony: _Optional[int] = ..., rhythmic_intensity: _Optional[int] = ..., sustain: _Optional[int] = ..., pitch_overlap: _Optional[int] = ..., genres: _Optional[_Iterable[str]] = ..., reference: _Optional[bytes] = ..., alpha: _Optional[float] = ..., signal_weights: _Optional[_Mapping[str, float]] = ..., priors: _Optional[_Union[Priors, _Mapping]] = ..., adapter: _Optional[str] = ..., difficulty: _Optional[str] = ..., transpose: _Optional[str] = ..., max_span: _Optional[int] = ..., tempo: _Optional[str] = ..., metre: _Optional[str] = ..., first_downbeat: _Optional[float] = ..., key: _Optional[str] = ..., start: _Optional[float] = ..., end: _Optional[float] = ..., lead_sheet: _Optional[bytes] = ..., formats: _Optional[_Iterable[str]] = ..., title: _Optional[str] = ..., artist: _Optional[str] = ..., name: _Optional[str] = ..., paper: _Optional[str] = ...) -> None: ...

class Priors(_message.Message):
    __slots__ = ("base", "genres", "unknown")
    class GenresEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: ExpertWeights
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[ExpertWeights, _Mapping]] = ...) -> None: ...
    BASE_FIELD_NUMBER: _ClassVar[int]
    GENRES_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    base: ExpertWeights
    genres: _containers.MessageMap[str, ExpertWeights]
    unknown: ExpertWeights
    def __init__(self, base: _Optional[_Union[ExpertWeights, _Mapping]] = ..., genres: _Optional[_Mapping[str, ExpertWeights]] = ..., unknown: _Optional[_Union[ExpertWeights, _Mapping]] = ...) -> None: ...

class ExpertWeights(_message.Message):
    __slots__ = ("weights",)
    class WeightsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    weights: _containers.ScalarMap[str, float]
    def __init__(self, weights: _Optional[_Mapping[str, float]] = ...) -> None: ...

class CoverRequest(_message.Message):
    __slots__ = ("audio", "options")
    AUDIO_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    audio: bytes
    options: Options
    def __init__(self, audio: _Optional[bytes] = ..., options: _Optional[_Union[Options, _Mapping]] = ...) -> None: ...

class CoverResponse(_message.Message):
    __slots__ = ("expert", "midi", "candidates", "report_json", "genres", "genre_source", "duration_s", "tuning_cents", "degraded", "warnings", "lead_sheet", "files")
    class FilesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
    EXPERT_FIELD_NUMBER: _ClassVar[int]
    MIDI_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    REPORT_JSON_FIELD_NUMBER: _ClassVar[int]
    GENRES_FIELD_NUMBER: _ClassVar[int]
    GENRE_SOURCE_FIELD_NUMBER: _ClassVar[int]
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    TUNING_CENTS_FIELD_NUMBER: _ClassVar[int]
    DEGRADED_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    LEAD_SHEET_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    expert: str
    midi: bytes
    candidates: _containers.RepeatedCompositeFieldContainer[Candidate]
    report_json: str
    genres: _containers.RepeatedScalarFieldContainer[str]
    genre_source: str
    duration_s: float
    tuning_cents: float
    degraded: bool
    warnings: _containers.RepeatedScalarFieldContainer[str]
    lead_sheet: LeadSheet
    files: _containers.ScalarMap[str, bytes]
    def __init__(self, expert: _Optional[str] = ..., midi: _Optional[bytes] = ..., candidates: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ..., report_json: _Optional[str] = ..., genres: _Optional[_Iterable[str]] = ..., genre_source: _Optional[str] = ..., duration_s: _Optional[float] = ..., tuning_cents: _Optional[float] = ..., degraded: _Optional[bool] = ..., warnings: _Optional[_Iterable[str]] = ..., lead_sheet: _Optional[_Union[LeadSheet, _Mapping]] = ..., files: _Optional[_Mapping[str, bytes]] = ...) -> None: ...

class LeadSheet(_message.Message):
    __slots__ = ("tune", "chords", "basses")
    TUNE_FIELD_NUMBER: _ClassVar[int]
    CHORDS_FIELD_NUMBER: _ClassVar[int]
    BASSES_FIELD_NUMBER: _ClassVar[int]
    tune: _containers.RepeatedCompositeFieldContainer[Note]
    chords: _containers.RepeatedScalarFieldContainer[int]
    basses: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, tune: _Optional[_Iterable[_Union[Note, _Mapping]]] = ..., chords: _Optional[_Iterable[int]] = ..., basses: _Optional[_Iterable[int]] = ...) -> None: ...

class Candidate(_message.Message):
    __slots__ = ("expert", "performance", "midi", "failure", "lost", "set_aside", "signals", "normalised", "rerank", "prior", "score")
    class SignalsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class NormalisedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    EXPERT_FIELD_NUMBER: _ClassVar[int]
    PERFORMANCE_FIELD_NUMBER: _ClassVar[int]
    MIDI_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    LOST_FIELD_NUMBER: _ClassVar[int]
    SET_ASIDE_FIELD_NUMBER: _ClassVar[int]
    SIGNALS_FIELD_NUMBER: _ClassVar[int]
    NORMALISED_FIELD_NUMBER: _ClassVar[int]
    RERANK_FIELD_NUMBER: _ClassVar[int]
    PRIOR_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    expert: str
    performance: Performance
    midi: bytes
    failure: str
    lost: bool
    set_aside: str
    signals: _containers.ScalarMap[str, float]
    normalised: _containers.ScalarMap[str, float]
    rerank: float
    prior: float
    score: float
    def __init__(self, expert: _Optional[str] = ..., performance: _Optional[_Union[Performance, _Mapping]] = ..., midi: _Optional[bytes] = ..., failure: _Optional[str] = ..., lost: _Optional[bool] = ..., set_aside: _Optional[str] = ..., signals: _Optional[_Mapping[str, float]] = ..., normalised: _Optional[_Mapping[str, float]] = ..., rerank: _Optional[float] = ..., prior: _Optional[float] = ..., score: _Optional[float] = ...) -> None: ...

class Performance(_message.Message):
    __slots__ = ("right_hand", "left_hand", "pedal_steps", "beats_s", "beat_positions", "swing", "tonic", "minor", "compound", "chosen_sharps")
    RIGHT_HAND_FIELD_NUMBER: _ClassVar[int]
    LEFT_HAND_FIELD_NUMBER: _ClassVar[int]
    PEDAL_STEPS_FIELD_NUMBER: _ClassVar[int]
    BEATS_S_FIELD_NUMBER: _ClassVar[int]
    BEAT_POSITIONS_FIELD_NUMBER: _ClassVar[int]
    SWING_FIELD_NUMBER: _ClassVar[int]
    TONIC_FIELD_NUMBER: _ClassVar[int]
    MINOR_FIELD_NUMBER: _ClassVar[int]
    COMPOUND_FIELD_NUMBER: _ClassVar[int]
    CHOSEN_SHARPS_FIELD_NUMBER: _ClassVar[int]
    right_hand: _containers.RepeatedCompositeFieldContainer[Note]
    left_hand: _containers.RepeatedCompositeFieldContainer[Note]
    pedal_steps: _containers.RepeatedScalarFieldContainer[float]
    beats_s: _containers.RepeatedScalarFieldContainer[float]
    beat_positions: _containers.RepeatedScalarFieldContainer[int]
    swing: float
    tonic: int
    minor: bool
    compound: bool
    chosen_sharps: int
    def __init__(self, right_hand: _Optional[_Iterable[_Union[Note, _Mapping]]] = ..., left_hand: _Optional[_Iterable[_Union[Note, _Mapping]]] = ..., pedal_steps: _Optional[_Iterable[float]] = ..., beats_s: _Optional[_Iterable[float]] = ..., beat_positions: _Optional[_Iterable[int]] = ..., swing: _Optional[float] = ..., tonic: _Optional[int] = ..., minor: _Optional[bool] = ..., compound: _Optional[bool] = ..., chosen_sharps: _Optional[int] = ...) -> None: ...

class Note(_message.Message):
    __slots__ = ("pitch", "velocity", "onset_s", "offset_s", "onset_step", "offset_step")
    PITCH_FIELD_NUMBER: _ClassVar[int]
    VELOCITY_FIELD_NUMBER: _ClassVar[int]
    ONSET_S_FIELD_NUMBER: _ClassVar[int]
    OFFSET_S_FIELD_NUMBER: _ClassVar[int]
    ONSET_STEP_FIELD_NUMBER: _ClassVar[int]
    OFFSET_STEP_FIELD_NUMBER: _ClassVar[int]
    pitch: int
    velocity: int
    onset_s: float
    offset_s: float
    onset_step: int
    offset_step: int
    def __init__(self, pitch: _Optional[int] = ..., velocity: _Optional[int] = ..., onset_s: _Optional[float] = ..., offset_s: _Optional[float] = ..., onset_step: _Optional[int] = ..., offset_step: _Optional[int] = ...) -> None: ...

class Upload(_message.Message):
    __slots__ = ("header", "chunk")
    HEADER_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    header: UploadHeader
    chunk: bytes
    def __init__(self, header: _Optional[_Union[UploadHeader, _Mapping]] = ..., chunk: _Optional[bytes] = ...) -> None: ...

class UploadHeader(_message.Message):
    __slots__ = ("size", "sha256", "options")
    SIZE_FIELD_NUMBER: _ClassVar[int]
    SHA256_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    size: int
    sha256: str
    options: Options
    def __init__(self, size: _Optional[int] = ..., sha256: _Optional[str] = ..., options: _Optional[_Union[Options, _Mapping]] = ...) -> None: ...

class CoverEvent(_message.Message):
    __slots__ = ("finished_stage", "cover", "file")
    FINISHED_STAGE_FIELD_NUMBER: _ClassVar[int]
    COVER_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    finished_stage: str
    cover: CoverResponse
    file: FilePart
    def __init__(self, finished_stage: _Optional[str] = ..., cover: _Optional[_Union[CoverResponse, _Mapping]] = ..., file: _Optional[_Union[FilePart, _Mapping]] = ...) -> None: ...

class FilePart(_message.Message):
    __slots__ = ("format", "chunk")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    format: str
    chunk: bytes
    def __init__(self, format: _Optional[str] = ..., chunk: _Optional[bytes] = ...) -> None: ...

class BatchItem(_message.Message):
    __slots__ = ("id", "request")
    ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    id: str
    request: CoverRequest
    def __init__(self, id: _Optional[str] = ..., request: _Optional[_Union[CoverRequest, _Mapping]] = ...) -> None: ...

class BatchResult(_message.Message):
    __slots__ = ("id", "cover", "error")
    ID_FIELD_NUMBER: _ClassVar[int]
    COVER_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    id: str
    cover: CoverResponse
    error: Error
    def __init__(self, id: _Optional[str] = ..., cover: _Optional[_Union[CoverResponse, _Mapping]] = ..., error: _Optional[_Union[Error, _Mapping]] = ...) -> None: ...

class Error(_message.Message):
    __slots__ = ("code", "message")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: str
    message: str
    def __init__(self, code: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class RerankRequest(_message.Message):
    __slots__ = ("audio", "candidates", "options")
    class CandidatesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
    AUDIO_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    audio: bytes
    candidates: _containers.ScalarMap[str, bytes]
    options: Options
    def __init__(self, audio: _Optional[bytes] = ..., candidates: _Optional[_Mapping[str, bytes]] = ..., options: _Optional[_Union[Options, _Mapping]] = ...) -> None: ...

class RerankResponse(_message.Message):
    __slots__ = ("winner", "candidates")
    WINNER_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    winner: str
    candidates: _containers.RepeatedCompositeFieldContainer[Candidate]
    def __init__(self, winner: _Optional[str] = ..., candidates: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ...) -> None: ...

class InfoRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Info(_message.Message):
    __slots__ = ("version", "experts", "shared", "genres", "max_message_bytes", "max_upload_bytes", "max_audio_s", "max_requests", "defaults", "adapters")
    class ExpertsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class SharedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class AdaptersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    VERSION_FIELD_NUMBER: _ClassVar[int]
    EXPERTS_FIELD_NUMBER: _ClassVar[int]
    SHARED_FIELD_NUMBER: _ClassVar[int]
    GENRES_FIELD_NUMBER: _ClassVar[int]
    MAX_MESSAGE_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_UPLOAD_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_AUDIO_S_FIELD_NUMBER: _ClassVar[int]
    MAX_REQUESTS_FIELD_NUMBER: _ClassVar[int]
    DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    ADAPTERS_FIELD_NUMBER: _ClassVar[int]
    version: str
    experts: _containers.ScalarMap[str, str]
    shared: _containers.ScalarMap[str, str]
    genres: _containers.RepeatedScalarFieldContainer[str]
    max_message_bytes: int
    max_upload_bytes: int
    max_audio_s: int
    max_requests: int
    defaults: Options
    adapters: _containers.ScalarMap[str, str]
    def __init__(self, version: _Optional[str] = ..., experts: _Optional[_Mapping[str, str]] = ..., shared: _Optional[_Mapping[str, str]] = ..., genres: _Optional[_Iterable[str]] = ..., max_message_bytes: _Optional[int] = ..., max_upload_bytes: _Optional[int] = ..., max_audio_s: _Optional[int] = ..., max_requests: _Optional[int] = ..., defaults: _Optional[_Union[Options, _Mapping]] = ..., adapters: _Optional[_Mapping[str, str]] = ...) -> None: ...

"""Every setting and limit, with its default. Each is a `VANTAGE3D_*` variable and a flag of `vantage3d serve`."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, HttpUrl, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from vantage3d.errors import InvalidInput

PREFIX = "VANTAGE3D_"


def variable(setting: str) -> str:
    """The environment variable of a setting, for messages."""
    return PREFIX + setting.upper()


class Settings(BaseSettings):
    """Arguments win over the environment. An empty variable is an unset one."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, use_attribute_docstrings=True, hide_input_in_errors=True
    )

    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(8000, ge=0, le=65535)
    """The port to listen on."""
    api_key: SecretStr | None = Field(None, min_length=1)
    """Callers must send it as `Authorization: Bearer KEY`."""
    allowed_hosts: str = ""
    """With no API key, names for this server besides `localhost` and IP addresses, with commas; `*` for any."""
    allowed_origins: str = ""
    """Other web origins that may call, with commas, such as `https://app.example.com`; `*` for any."""
    log_level: Literal["info", "warning", "error"] = "info"
    """`info` logs every request."""

    model_store: Path | None = None
    """A folder of models, in place of the shipped ones."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where the grounding models run."""
    workers: int | None = Field(None, ge=1)
    """How many cores answer questions. By default all that the process may use, memory permitting; on CUDA one."""
    threads: int = Field(1, ge=1)
    """CPU threads of one model run."""
    reload_interval_s: float = Field(5, ge=0)
    """How often the model store is checked for new versions; 0 for never."""

    llm_url: HttpUrl | None = None
    """An OpenAI-compatible base URL, to expand utterances in place of the built-in dictionary."""
    llm_model: str | None = None
    """The model to ask for at that URL."""
    llm_api_key: SecretStr | None = None
    """The key for that URL."""
    llm_timeout_s: float = Field(3, gt=0)
    """The time that the LLM gets for an utterance; then the dictionary is used."""

    redis_url: SecretStr | None = None
    """The Redis through which replicas share scenes."""
    redis_timeout_s: float = Field(0.5, gt=0)
    """How long Redis may take before it counts as down."""
    scene_ttl_s: float = Field(3600, gt=0, le=366 * 86400)
    """How long a scene is kept."""
    scene_cache_mb: float = Field(512, gt=0)
    """Memory for scenes in this process. When it is full, and there is no Redis, `POST /scenes` gets a 429."""
    room_cache_mb: float = Field(256, gt=0)
    """Memory, in each worker, for what the models precompute for each scene."""

    max_points: int = Field(20_000_000, ge=1)
    """The most points in a scan."""
    max_objects: int = Field(2000, ge=1)
    """The most objects that a caller may send."""
    max_upload_mb: float = Field(1024, gt=0)
    """The largest request body."""
    max_uploads: int = Field(64, ge=1)
    """Scenes being received, waiting or being read at once; more get a 429."""
    readers: int = Field(2, ge=1)
    """Child processes that read scans at once."""
    reader_memory_mb: int = Field(6144, ge=1)
    """The memory cap of each."""
    upload_deadline_s: float = Field(600, gt=0)
    """The time to receive a body, and again to understand its scene; then a 504."""

    max_queue: int = Field(256, ge=1)
    """Questions waiting for the models; more get a 429."""
    max_batch_tokens: int | None = Field(None, ge=1)
    """The size of a batch: its questions times their padded count of objects and words. 512, or on CUDA 4096."""
    deadline_s: float = Field(30, gt=0)
    """The time to answer a question once its scene is understood, besides the LLM's; then a 504."""

    @field_validator("llm_model", "llm_api_key")
    @classmethod
    def _goes_with_url(cls, value: object, info: ValidationInfo) -> object:
        if "llm_url" not in info.data:
            return value
        if value is not None and info.data["llm_url"] is None:
            raise ValueError(f"has no effect without {variable('llm_url')}")
        if value is None and info.data["llm_url"] is not None and info.field_name == "llm_model":
            raise ValueError(f"must name the model at {variable('llm_url')}")
        return value

    @classmethod
    def load(cls, **given: Any) -> Self:
        """The environment's settings under the given ones, of which `None` is not given."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            faults = (f"{variable(str(fault['loc'][0]))}: {fault['msg']}" for fault in error.errors())
            raise InvalidInput("; ".join(faults).replace("Value error, ", "") + ".", "invalid_setting") from None


def in_bytes(megabytes: float) -> int:
    return int(megabytes * 2**20)

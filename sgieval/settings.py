"""Settings, from the environment or a `.env` file in the working folder."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, NonNegativeFloat, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from sgieval.errors import SetupError

_ENV_FILE = ".env"
_ENV_ENCODING = "utf-8-sig"
_MAX_DAYS = 36500


def _split(value: object) -> object:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _usable_cores() -> int:
    """At most 8, since each process or sandbox slot has an interpreter and memory of its own."""
    return min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SGIEVAL_",
        env_file=_ENV_FILE,
        env_file_encoding=_ENV_ENCODING,
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
    )

    judges: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    search: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    embeddings: str | None = None
    minilm: str | None = None
    rubrics: Path | None = None
    api_keys: Annotated[list[SecretStr], NoDecode, BeforeValidator(_split)] = []
    home: Path = Field(default_factory=lambda: user_data_path("sgieval"))
    concurrency: int = Field(default=32, ge=1)
    processes: int = Field(default_factory=_usable_cores, ge=1)
    cache: bool = True
    max_cost: NonNegativeFloat | None = None
    prices: dict[str, tuple[NonNegativeFloat, NonNegativeFloat]] = {}
    judge_rpm: float | None = Field(default=None, gt=0)
    judge_max_tokens: int = Field(default=2048, ge=16)
    judge_timeout: float = Field(default=300, gt=0)
    judge_retries: int = Field(default=5, ge=0)
    budget_steps: int = Field(default=12, ge=1, le=200)
    budget_tokens: int = Field(default=300_000, ge=1)
    budget_seconds: float = Field(default=900, gt=0)
    submission_tokens: int = Field(default=5_000_000, ge=1)
    submission_seconds: float = Field(default=4 * 3600, gt=0)
    sandbox: Literal["auto", "local", "docker", "e2b"] = "auto"
    sandbox_python: str | None = None
    sandbox_image: str = "sgieval-sandbox"
    sandbox_template: str | None = None
    sandbox_slots: int = Field(default_factory=_usable_cores, ge=1)
    sandbox_memory_mb: int = Field(default=2048, ge=128)
    sandbox_disk_mb: int = Field(default=1024, ge=1)
    redis_url: SecretStr | None = None
    keep_days: float = Field(default=7, gt=0, le=_MAX_DAYS)
    max_queue: int = Field(default=200_000, ge=1)
    drain_seconds: float = Field(default=25, ge=0, le=86400)
    outage_seconds: float = Field(default=60, ge=0)
    redelivery_seconds: float = Field(default=30, ge=1, le=86400)


def load_settings(**overrides: Any) -> Settings:
    """The settings, with each override that is not None in place of its variable."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise SetupError(f"SGIEVAL_{str(first['loc'][0]).upper()}: {first['msg']}") from None
    except SettingsError:
        raise SetupError('SGIEVAL_PRICES must be JSON, such as {"my-model": [0.5, 1.5]}') from None
    except UnicodeError:
        raise SetupError(f"{_ENV_FILE} is not UTF-8 text. Save it as UTF-8.") from None


def variable(name: str) -> str | None:
    """A provider's own variable, such as OPENAI_API_KEY, from the same two places."""
    return os.environ.get(name) or file_variables().get(name)


def file_variables() -> dict[str, str]:
    return {name: value for name, value in dotenv_values(_ENV_FILE, encoding=_ENV_ENCODING).items() if value}

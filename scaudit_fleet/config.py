"""Settings: an argument or flag first, then a SCAUDIT_FLEET_* variable, then a TOML file."""

import json
import os
import re
import tomllib
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

from pydantic import ByteSize, Field, ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from scaudit_fleet.errors import InputError
from scaudit_fleet.jobs import JobSpec
from scaudit_fleet.profiles import DEFAULT_MODEL, PROFILES, full_name

ENV_PREFIX = "SCAUDIT_FLEET_"
CONFIG_VARIABLE = f"{ENV_PREFIX}CONFIG"

_DAY = 24 * 3600
# Kubernetes sets these for every Service, and one may well be named scaudit-fleet-redis.
_SERVICE_LINK = re.compile(r"_(?:SERVICE_HOST|SERVICE_PORT\w*|PORT(?:_\d+_(?:TCP|UDP|SCTP)\w*)?)$")
_WORDING = {"extra_forbidden": "there is no such setting"}
# The second would let any web page start tasks through Flower.
_NOT_INHERITED = (CONFIG_VARIABLE, "FLOWER_UNAUTHENTICATED_API")


class Settings(BaseSettings):
    """config/scaudit-fleet.toml explains each one."""

    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_ignore_empty=True, frozen=True)

    redis: str | None = Field(None, repr=False)

    model: str | None = None
    revision: str | None = None
    layer: int | None = Field(None, ge=0)
    window: int | None = Field(None, ge=3)
    threshold: float | None = Field(None, gt=0, le=1)
    min_bleu: float = Field(0, ge=0, le=1)
    min_length: int = Field(0, ge=0)
    count_by: tuple[str, ...] = ()
    finding_key: str | None = Field(None, min_length=16, repr=False)
    result_seconds: int = Field(7 * _DAY, gt=0)
    stall_seconds: int = Field(_DAY, gt=0)
    no_worker_seconds: float = Field(1800, gt=0)

    allowed_models: tuple[str, ...] = tuple(PROFILES)
    device: str = "auto"
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    cache_size: ByteSize | None = None
    cache_seconds: int = Field(_DAY, gt=0)
    held_size: ByteSize = ByteSize(4 << 30)
    lease_seconds: float = Field(10, ge=1)
    visibility_seconds: int = Field(3600, gt=0)
    unit_limit_seconds: int = Field(1800, gt=0)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _settings_in_file())

    @property
    def required_redis(self) -> str:
        if self.redis is None:
            raise InputError(f"No Redis was named. Give --redis URL, or set {ENV_PREFIX}REDIS.")
        return self.redis

    @property
    def worker_model(self) -> str:
        """What a worker loads at its start, and uses for jobs that name no model."""
        return self.model or DEFAULT_MODEL

    @property
    def encoder_options(self) -> dict[str, Any]:
        return self.model_dump(include={"layer", "window", "device", "precision", "revision"})

    def revision_of(self, model: str) -> str | None:
        """The pinned revision is that of the worker's own model, and of no other."""
        return self.revision if full_name(model) == full_name(self.worker_model) else None

    def job_spec(self, **particulars: Any) -> JobSpec:
        return JobSpec(**self.model_dump(include={f.name for f in fields(JobSpec)}) | particulars)

    def allows(self, model: str) -> bool:
        return full_name(model) in map(full_name, (self.worker_model, *self.allowed_models))

    def process_environment(self) -> dict[str, str]:
        """An environment that gives another process these settings."""
        inherited = {
            name: value for name, value in os.environ.items() if name not in _NOT_INHERITED
        }
        return inherited | {
            f"{ENV_PREFIX}{name.upper()}": value if isinstance(value, str) else json.dumps(value)
            for name, value in self.model_dump(mode="json", exclude_none=True).items()
        }


def load_settings(**chosen: Any) -> Settings:
    """A choice of None is no choice."""
    known = {CONFIG_VARIABLE, *(f"{ENV_PREFIX}{name.upper()}" for name in Settings.model_fields)}
    ours = (name for name in os.environ.keys() - known if name.startswith(ENV_PREFIX))
    if unknown := sorted(name for name in ours if not _SERVICE_LINK.search(name)):
        raise InputError(f"Unknown setting: {', '.join(unknown)}.")
    try:
        return Settings(**{name: value for name, value in chosen.items() if value is not None})
    except SettingsError as error:
        raise InputError(f"Bad setting: {error}. A list is written as JSON.") from None
    except ValidationError as error:
        # Without the values, one of which may hold a password.
        problems = (
            f"{each['loc'][0]}: {_WORDING.get(each['type'], each['msg'])}"
            for each in error.errors()
        )
        raise InputError(f"Bad setting. {'; '.join(problems)}.") from None


def _settings_in_file() -> dict[str, Any]:
    if not (path := os.environ.get(CONFIG_VARIABLE)):
        return {}
    try:
        return tomllib.loads(Path(path).read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the settings file {path}: {error}") from None

"""Every setting, read from environment variables that start with `WELLWORN_`."""

import os
import re
from datetime import timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from platformdirs import user_cache_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FilePath,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from wellworn.core.addresses import as_browsers_name, is_safe_to_trust
from wellworn.errors import InvalidInput
from wellworn.mining import crowd_sizes

if TYPE_CHECKING:
    from wellworn.tracking.stays import StayRules

PREFIX = "WELLWORN_"

_WITH_COMMAS = BeforeValidator(
    lambda given: given.replace(",", " ").split() if isinstance(given, str) else given
)
StoreName = Literal["redis", "kvrocks"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    # Commands that talk to an instance
    url: str | None = None
    ingest_url: str | None = None
    token: SecretStr | None = None

    # Services
    admin_token: SecretStr | None = Field(None, min_length=16)
    public_aggregates: bool = False
    private_metrics: bool = False  # `up` turns it on
    simulated: bool = False
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    cache_dir: Path = user_cache_path("wellworn")

    redis_url: SecretStr = SecretStr("redis://127.0.0.1:6379")
    store: StoreName | None = None  # of a new data folder
    redis_maxmemory: str | None = Field(None, pattern=r"(?i)^\d+([kmg]b?)?$")  # see start-redis.sh
    journal_file: Path | None = None
    kafka_servers: str = "127.0.0.1:9092"
    kafka_tls: bool = False
    kafka_ca_file: Path | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_prefix: str = Field("", pattern=r"^[\w.-]*$")
    kafka_partitions: int = Field(8, ge=1)

    # For apps
    cors_origins: Annotated[
        list[Annotated[str, AfterValidator(as_browsers_name)]], NoDecode, _WITH_COMMAS
    ] = []
    oidc_issuer: str | None = None
    oidc_audience: Annotated[list[str], NoDecode, _WITH_COMMAS] = Field([], validate_default=True)

    # The map
    ingest_port: int | None = None  # ingest is on this port of whichever host served the page
    tile_url: str | None = Field(None, pattern=r"^https?://[^\s;,']+$")
    tile_attribution: str = ""
    pmtiles_file: FilePath | None = None
    maps_max_mib: float = Field(1024, gt=0)

    # Stays
    stay_radius_m: float = Field(200, gt=0)
    stay_minutes: int = Field(20, ge=1)
    raw_retention_days: float = Field(7, gt=0)

    # The shared model
    rebuild_interval_s: float = Field(900, gt=0)
    deletion_limit_s: float = Field(3600, gt=0)
    dask_scheduler: str | None = Field(None, pattern=r"^((tcp|tls)://)?[\w.:\[\]-]+:\d+$")
    clustering: Literal["peaks", "optics"] = "peaks"
    min_visitors: int = Field(crowd_sizes.MIN_VISITORS, ge=1)
    min_visitors_near_homes: int = Field(crowd_sizes.MIN_VISITORS_NEAR_HOMES, ge=1)
    min_travellers: int = Field(crowd_sizes.MIN_TRAVELLERS, ge=1)
    model_memory_mb: int = Field(256, ge=1)

    @field_validator("token", "admin_token", mode="before")
    @classmethod
    def _fits_a_header(cls, token: object) -> object:
        """One that comes from a file often ends in a line break."""
        if isinstance(token, str) and not re.fullmatch("[ -~]+", token := token.strip()):
            raise ValueError("it must be one line of ASCII; look for curly quotes around it")
        return token

    @field_validator("oidc_issuer")
    @classmethod
    def _is_safe(cls, issuer: str | None) -> str | None:
        if issuer and not is_safe_to_trust(issuer):
            raise ValueError("give the issuer's https:// address, exactly as in its tokens' `iss`")
        return issuer

    @field_validator("oidc_audience")
    @classmethod
    def _goes_with_issuer(cls, audience: list[str], known: ValidationInfo) -> list[str]:
        """Without one, a token for any other app of the issuer would do."""
        if "oidc_issuer" in known.data and bool(audience) != bool(known.data["oidc_issuer"]):
            raise ValueError(f"set both this and {PREFIX}OIDC_ISSUER, or neither")
        return audience

    @property
    def fixes_topic(self) -> str:
        return f"{self.kafka_prefix}fixes"

    @property
    def trips_topic(self) -> str:
        return f"{self.kafka_prefix}trips"

    @property
    def stay_rules(self) -> "StayRules":
        from wellworn.tracking.stays import StayRules  # it loads NumPy, which most commands do without

        return StayRules(radius_m=self.stay_radius_m, min_stay_s=self.stay_minutes * 60)

    @property
    def log_retention_s(self) -> int:
        """How long Kafka keeps a record: as long as raw fixes, but never too short to outlast an outage."""
        return int(timedelta(days=max(1, self.raw_retention_days)).total_seconds())


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise InvalidInput("; ".join(faults)) from None


def misspelt_settings() -> dict[str, str]:
    """What each was probably meant to be. Names that are like no setting may be another program's."""
    given = {name.removeprefix(PREFIX).lower(): name for name in os.environ if name.startswith(PREFIX)}
    return {
        given[name]: PREFIX + meant.upper()
        for name in given.keys() - Settings.model_fields.keys()
        for meant in get_close_matches(name, Settings.model_fields, 1, 0.85)
    }

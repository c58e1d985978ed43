"""Structured logs on standard error. Callers never pass tokens or coordinates."""

import logging
import sys

import structlog


def configure_logging(service: str, level: str) -> None:
    structlog.contextvars.bind_contextvars(service=service)
    common: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        # Plain tracebacks: the richer renderers print local variables, which hold positions.
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*common, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    renderer: structlog.typing.Processor = (
        structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=common))
    # Libraries stay at warnings, whatever the level: their debug output quotes records and URLs.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for package in ("", "_cli", "_ingest", "_trips", "_model", "_query"):
        logging.getLogger(f"wellworn{package}").setLevel(level.upper())

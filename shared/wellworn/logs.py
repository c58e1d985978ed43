"""Structured logs on standard error. Callers never pass tokens or coordinates."""

import logging
import sys

import structlog

# aiokafka says this on every connection to the private broker, which is on loopback.
_ROUTINE = ("Sending username and password in the clear",)


def configure_logging(service: str, level: str) -> None:
    common: list[structlog.typing.Processor] = [
        lambda _logger, _method, event: {"service": service, **event},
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
    handler.addFilter(lambda record: not any(text in str(record.msg) for text in _ROUTINE))
    # Libraries stay at warnings, whatever the level: their debug output quotes records and URLs.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for package in ("", "_cli", "_ingest", "_trips", "_model", "_query"):
        logging.getLogger(f"wellworn{package}").setLevel(level.upper())

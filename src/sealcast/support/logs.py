"""Logs for the long-running commands: one event a line on stderr, with whatever `extra` it was given."""

import argparse
import json
import logging
import sys
from datetime import UTC, datetime
from typing import Any

from sealcast.support.text import printable

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
# These libraries log whole URLs, and providers put API keys in theirs.
_SILENCED = ("httpx", "httpcore", "urllib3")


def add_logging(parser: argparse.ArgumentParser, level: str = "info") -> None:
    parser.add_argument(
        "--log-format", choices=("text", "json"), help="default: text in a terminal, else json"
    )
    parser.add_argument(
        "--log-level", choices=("debug", "info", "warning", "error"), default=level, help=f"default: {level}"
    )


def start_logging(arguments: argparse.Namespace) -> None:
    as_json = arguments.log_format == "json" if arguments.log_format else not sys.stderr.isatty()
    root = logging.getLogger()
    root.handlers = [handler for handler in root.handlers if not isinstance(handler, _Handler)]
    root.addHandler(_Handler(as_json))
    logging.getLogger("sealcast").setLevel(arguments.log_level.upper())
    for name in _SILENCED:
        logging.getLogger(name).setLevel(logging.WARNING)


class _Handler(logging.Handler):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def emit(self, record: logging.LogRecord) -> None:
        try:
            sys.stderr.write(self.format(record) + "\n")
            sys.stderr.flush()
        except Exception:
            self.handleError(record)

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
        level, event = record.levelname.lower(), record.getMessage()
        details: dict[str, Any] = {
            k: v for k, v in vars(record).items() if k not in _STANDARD and v is not None
        }
        if record.exc_info:
            details["traceback"] = logging.Formatter().formatException(record.exc_info)
        if self._as_json:
            head = {"time": time, "level": level, "logger": record.name, "event": event}
            return json.dumps(head | details, default=str)
        return printable(" ".join([time, f"{level:7}", event, *(f"{k}={v}" for k, v in details.items())]))

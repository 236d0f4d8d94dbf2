import argparse
import json
import logging

import pytest

from sealcast.support.logs import start_logging


@pytest.fixture
def logged(capsys, monkeypatch):
    monkeypatch.setattr(logging.getLogger(), "handlers", [])

    def log(log_format):
        for _ in range(2):
            start_logging(argparse.Namespace(log_format=log_format, log_level="info"))
        logging.getLogger("httpx").info("POST http://127.0.0.1/an-api-key")
        logging.getLogger("sealcast.test").info("sent %s", "it", extra={"who": "a\n\x1b[2J", "absent": None})
        [line] = capsys.readouterr().err.splitlines()
        return line

    yield log
    logging.getLogger("sealcast").setLevel(logging.NOTSET)


def test_an_event_is_one_json_line_with_its_details(logged):
    event = json.loads(logged(None))
    assert event.pop("time").endswith("Z")
    assert event == {"level": "info", "logger": "sealcast.test", "event": "sent it", "who": "a\n\x1b[2J"}


def test_text_logs_spell_out_control_characters(logged):
    assert logged("text").endswith(r"sent it who=a\n\x1b[2J")

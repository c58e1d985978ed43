"""Whatever an exception or a library quotes, a log line is JSON with no secret or position in it."""

import json
import subprocess
import sys

import pytest

from tests.instances import clean_environment
from wellworn.adapters.redis.users.accounts import new_token, new_user_id

ADMIN_TOKEN = "correct horse battery staple"
TOKEN = new_token(new_user_id())
QUOTED = {
    f"unknown key '{TOKEN}'": "unknown key 'ww[hidden]'",
    f"Bearer {ADMIN_TOKEN}": "Bearer [hidden]",
    "cannot reach redis://:hush@10.0.100.200:6379/0": "cannot reach redis://[hidden]@10.0.100.200:6379/0",
    "GET /v1/osmand?id=hush&lat=51.4": "GET /v1/osmand?[hidden]",
    "array([ 51.47792, -0.00148])": "array([ [hidden], -[hidden]])",
    "ends at 51.48.": "ends at [hidden].",
    "not a number: '51,4779'": "not a number: '[hidden]'",
    "(1767225600, 514779281, -1486300)": "([hidden], [hidden], -[hidden])",
    r"value=b'\x91\'\xe4 51' offset=7": "value=[hidden] offset=7",
    "python3.11/asyncio, line 1234, aiokafka 0.14.0": "python3.11/asyncio, line 1234, aiokafka 0.14.0",
}

PROGRAM = """
import logging, sys, threading, warnings
from wellworn.adapters.telemetry.logs import configure_logging

def fail():
    raise ValueError(sys.argv[1])

configure_logging("test", "debug")
for text in sys.argv[1:]:
    logging.getLogger("library").warning("%s", text)
logging.getLogger("library").debug("chatter")
logging.getLogger("library").warning("a bad format: %d", sys.argv[1])
warnings.warn(sys.argv[1])
thread = threading.Thread(target=fail)
thread.start()
thread.join()
fail()
"""


@pytest.fixture(scope="module")
def lines():
    command = [sys.executable, "-c", PROGRAM, *QUOTED]
    done = subprocess.run(command, env=clean_environment(admin_token=ADMIN_TOKEN), capture_output=True)
    return [json.loads(line) for line in done.stderr.splitlines()]


def test_what_a_library_quotes_is_masked_and_the_rest_stays_readable(lines):
    assert [line["event"] for line in lines if line["logger"] == "library"] == list(QUOTED.values())


def test_warnings_and_uncaught_errors_are_masked_too(lines):
    warning, in_thread, in_main = lines[len(QUOTED) :]
    assert QUOTED[f"unknown key '{TOKEN}'"] in warning["event"]
    for line in (in_thread, in_main):
        assert line["level"] == "critical"
        assert line["exception"].endswith("in fail\nValueError: unknown key 'ww[hidden]'")

"""`wellworn up` owns its folder and its children."""

import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from tests.faults.faults import is_gone, kill
from tests.instances import WELLWORN, clean_environment, free_port_pair, wait_for

_PROMPTLY_S = 20  # on a busy machine too


def test_a_second_instance_on_one_folder_is_refused(instance_on):
    instance = instance_on("embedded")
    refused = instance.run("up", "--port", "0", check=False)
    assert refused.returncode == 1
    assert "already running" in refused.stderr
    assert instance.run("user", "list").returncode == 0


def _slow(*values):
    return pytest.param(*values, marks=pytest.mark.chaos)


@pytest.mark.parametrize(
    ("options", "moment", "stop"),
    [
        (["--kafka"], "StorageTool", signal.SIGINT),
        _slow(["--kafka"], "kafka.Kafka", signal.SIGTERM),
        _slow(["--kafka"], "serve query", signal.SIGINT),
        _slow(["--kafka"], "Wellworn is up", signal.SIGINT),
        _slow([], "redis-server", signal.SIGINT),
        _slow([], "Wellworn is up", signal.SIGTERM),
    ],
)
def test_a_signal_stops_every_child_promptly_at_any_moment(tmp_path_factory, options, moment, stop):
    """All cases share a folder, so each also starts on what the one before it left."""
    folder = tmp_path_factory.getbasetemp() / "interrupted"
    command = [WELLWORN, "up", "--data", folder, "--port", str(free_port_pair()), *options]
    log, children = folder.with_suffix(".log"), set()

    def has_come():
        assert up.poll() is None, log.read_text()
        children.update(psutil.Process(up.pid).children(recursive=True))
        signs = [log.read_text()]
        for child in children:
            with suppress(psutil.NoSuchProcess):
                signs.append(" ".join(child.cmdline()))
        return any(moment in sign for sign in signs)

    with log.open("w") as output, subprocess.Popen(command, env=clean_environment(), stderr=output) as up:
        try:
            wait_for(has_come, 400, moment)
            began = time.monotonic()
            up.send_signal(stop)
            assert up.wait(_PROMPTLY_S) == 0
            wait_for(lambda: all(map(is_gone, children)), 5, "every child ending")
            print(f"stopped in {time.monotonic() - began:.1f} s")
        finally:
            up.kill()
            kill(*children)
    assert "Traceback" not in log.read_text()

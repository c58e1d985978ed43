"""Many connections, and slow ones, to a real instance."""

import resource
import shlex
from contextlib import ExitStack

import psutil
import pytest

from tests import instances
from tests.bulk import answer_on, connect, head
from tests.instances import running_instance
from tests.unit.formats import samples
from wellworn.adapters.web.server.connections import raise_file_limit


@pytest.mark.parametrize(
    ("limit", "phones", "are_all_held"),
    [("-Sn", 10_000, True), ("-n", 1_500, False)],
    ids=["which it can raise", "which it cannot raise"],
)
def test_idle_phones_stop_nothing_under_a_limit_of_1024_files(
    tmp_path, monkeypatch, limit, phones, are_all_held
):
    raise_file_limit()
    if resource.getrlimit(resource.RLIMIT_NOFILE)[0] < phones + 2_000:
        pytest.skip("this machine allows too few open files")
    limited = tmp_path / "wellworn"
    limited.write_text(f'#!/bin/sh\nulimit {limit} 1024\nexec {shlex.quote(str(instances.WELLWORN))} "$@"\n')
    limited.chmod(0o700)
    monkeypatch.setattr(instances, "WELLWORN", limited)

    with running_instance(tmp_path / "data") as instance, ExitStack() as stack:
        user, held = instance.add_user(), []
        for _ in range(phones):
            held.append(stack.enter_context(connect(user.ingest)))
            held[-1].sendall(head(user.ingest, "HEAD", "/"))
            assert held[-1].recv(1 << 16).startswith(b"HTTP/1.1")
        if are_all_held:
            assert psutil.Process(instance.process.pid).num_fds() > phones

        assert user.ingest.post("/v1/import?name=walk.csv", content=samples.csv()).json()["added"]
        assert instance.rebuild()["version"]
        assert '"error"' not in instance.log_file.read_text()


def test_slow_uploads_hold_up_nobody_else(instance, user):
    content = samples.csv().encode()
    with ExitStack() as stack:
        slow = [stack.enter_context(connect(user.ingest)) for _ in range(4)]
        for connection in slow:
            headers = f"Content-Length: {len(content)}", "Expect: 100-continue"
            connection.sendall(head(instance.add_user().ingest, "POST", "/v1/import?name=walk.csv", *headers))
            assert b"100 Continue" in connection.recv(1 << 16)
            connection.sendall(content[:10])

        assert user.ingest.post("/v1/import?name=walk.csv", content=content).json()["added"]
        for connection in slow:
            connection.sendall(content[10:])
            assert answer_on(connection).status == 200

"""Faults of clients' connections. Each takes an instance and a random generator, as those in faults.py."""

import resource
import time
from contextlib import ExitStack, suppress

import psutil

from tests.bulk import connect, head
from tests.faults.crowd import persist
from tests.instances import wait_for
from wellworn.adapters.web.server.connections import PATIENCE_S, raise_file_limit


def _servers(instance):
    if instance.mode == "kafka":
        return [instance.child("ingest"), instance.child("query")]
    return [psutil.Process(instance.process.pid)]


def connection_flood(instance, rng):
    """More connections than the servers may have files, during which a model is built."""
    raise_file_limit()
    servers, nobody = _servers(instance), instance.anonymous
    with ExitStack() as stack:
        for server in servers:
            before = server.rlimit(resource.RLIMIT_NOFILE)
            server.rlimit(resource.RLIMIT_NOFILE, (1024, before[1]))
            stack.callback(server.rlimit, resource.RLIMIT_NOFILE, before)
        for _ in range(rng.randint(1_100, 1_500)):
            for client in (nobody.ingest, nobody.query):
                stack.enter_context(connect(client)).sendall(
                    rng.choice([b"", b"GET /heal", b"GET /healthz HTTP/1.1\r\n\r\n"])
                )
            time.sleep(0.004)  # so that a client in steady use is never the longest silent
        persist(instance.admin.query, "POST", "/v1/model/rebuild")
        assert all(server.is_running() for server in servers), "a server did not survive"


def half_sent_requests(instance, rng):
    """Phones go into a tunnel at any byte of a request, and three uploads trickle."""
    client, body = instance.add_user().ingest, b'{"fixes": []}'
    request = head(client, "POST", "/v1/fixes", f"Content-Length: {len(body)}") + body
    with ExitStack() as stack:
        phones, uploads = ([stack.enter_context(connect(client)) for _ in range(n)] for n in (200, 3))
        for phone in phones:
            phone.sendall(request[: rng.randrange(len(request))])
        for upload in uploads:
            upload.sendall(head(instance.add_user().ingest, "POST", "/v1/import", "Content-Length: 1000000"))

        def are_all_closed():
            for upload in uploads:
                with suppress(OSError):
                    upload.send(b"x")
            return all(map(_is_closed, [*phones, *uploads]))

        wait_for(are_all_closed, PATIENCE_S + 30, "every connection being closed")


def _is_closed(connection):
    connection.setblocking(False)
    try:
        assert connection.recv(1) == b"", "half a request was answered"
    except BlockingIOError:
        return False
    except ConnectionError:
        pass
    return True


FAULTS = [connection_flood, half_sent_requests]

"""A real Redis Cluster of three primaries, on loopback."""

import subprocess
from contextlib import ExitStack, contextmanager

import redis

from tests.instances import wait_for
from wellworn.settings import Settings
from wellworn_cli.local.programs import redis_server
from wellworn_cli.local.servers import LOOPBACK, free_ports

NODES, SLOTS = 3, 16_384


def answers(node):
    try:
        return node.ping()
    except redis.ConnectionError:
        return False


@contextmanager
def redis_cluster(folder):
    """Gives its URL, and a client of each node."""
    numbers = free_ports(2 * NODES)
    ports = list(zip(numbers[:NODES], numbers[NODES:], strict=True))
    nodes = [redis.Redis(LOOPBACK, port) for port, _ in ports]
    with ExitStack() as running:
        for number, (port, bus_port) in enumerate(ports):
            (home := folder / f"node-{number}").mkdir()
            options = f"--bind {LOOPBACK} --port {port} --cluster-enabled yes --cluster-port {bus_port}"
            options += " --appendonly yes --appendfsync always --logfile server.log"
            server = subprocess.Popen(
                [redis_server(Settings().cache_dir), *options.split(), "--save", ""], cwd=home
            )
            running.enter_context(server)
            running.callback(server.kill)
        for number, node in enumerate(nodes):
            wait_for(lambda node=node: answers(node))
            first, after = SLOTS * number // NODES, SLOTS * (number + 1) // NODES
            node.execute_command("CLUSTER", "ADDSLOTSRANGE", first, after - 1)
            node.execute_command("CLUSTER", "MEET", LOOPBACK, *ports[0])
        wait_for(
            lambda: all(node.cluster("INFO")["cluster_state"] == "ok" for node in nodes), 60, "the cluster"
        )
        yield f"redis+cluster://{LOOPBACK}:{ports[0][0]}", nodes

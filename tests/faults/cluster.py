"""A deployment as `wellworn serve` runs it: the four services, Redis, and three replicating brokers."""

import json
import secrets
import subprocess
from contextlib import ExitStack, contextmanager

import psutil

from tests.faults.crowd import persist
from tests.instances import WELLWORN, Caller, Instance, clean_environment
from tests.integration.conftest import started
from wellworn.settings import Settings
from wellworn_cli.local import programs
from wellworn_cli.local.servers import free_ports, private_redis

_BROKERS = range(3)
_SERVICES = ("query", "ingest", "trips", "model")


class Deployment(Instance):
    def __init__(self, data, stack):
        super().__init__(data, "kafka")
        self._stack, self._processes = stack, {}
        self._cache = Settings().cache_dir
        ports = free_ports(2 * len(_BROKERS) + len(_SERVICES))
        self._broker_ports, self._controller_ports = ports[:3], ports[3:6]
        self._ports = dict(zip(_SERVICES, ports[6:], strict=True))
        self.url, self.ingest_url = (self.service_urls()[name] for name in ("query", "ingest"))

    def start(self):
        (self.data / "redis").mkdir(parents=True)
        self.settings = self._stack.enter_context(
            started(private_redis(self.data / "redis", self._cache))
        ) | {
            "kafka_servers": ",".join(f"127.0.0.1:{port}" for port in self._broker_ports),
            "admin_token": secrets.token_hex(16),
        }
        (self.data / "servers.json").write_text(json.dumps(self.settings))
        for formatting in [self._format(number) for number in _BROKERS]:
            assert formatting.wait(120) == 0, self.log_file.read_text()
        for number in _BROKERS:
            self.start_broker(number)
        self.anonymous, self.admin = Caller(self, None), Caller(self, self.settings["admin_token"])
        for name, port in self._ports.items():
            self._spawn(name, [WELLWORN, "serve", name, "--port", str(port)])
        for url in self.service_urls().values():
            persist(self.anonymous.query, "GET", f"{url}/readyz")

    def start_broker(self, number):
        self._spawn(number, [*self._java(), "kafka.Kafka", self.data / f"{number}.properties"])

    def service_urls(self):
        return {name: f"http://127.0.0.1:{port}" for name, port in self._ports.items()}

    def child(self, name):
        """The process of a service, or of a broker by its number."""
        return psutil.Process(self._processes[name].pid)

    def _java(self):
        small = ["-Xmx300m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
        return [programs.java(self._cache), *small, "-cp", programs.kafka_jars(self._cache) / "*"]

    def _format(self, number):
        """Failure detection and replication are Kafka's defaults."""
        voters = ",".join(f"{each}@127.0.0.1:{port}" for each, port in enumerate(self._controller_ports))
        clients = f"PLAINTEXT://127.0.0.1:{self._broker_ports[number]}"
        properties = {
            "process.roles": "broker,controller",
            "node.id": number,
            "controller.quorum.voters": voters,
            "listeners": f"{clients},CONTROLLER://127.0.0.1:{self._controller_ports[number]}",
            "advertised.listeners": clients,
            "controller.listener.names": "CONTROLLER",
            "log.dirs": self.data / f"log-{number}",
            "offsets.topic.num.partitions": 1,
            "auto.create.topics.enable": "false",
            "log.cleaner.dedupe.buffer.size": 8 << 20,
        }
        path = self.data / f"{number}.properties"
        path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        tool = [
            "kafka.tools.StorageTool",
            "format",
            "--cluster-id=wellwornwellwornwellwA",
            f"--config={path}",
        ]
        return self._spawn(f"format {number}", [*self._java(), *tool])

    def _spawn(self, name, command):
        with self.log_file.open("ab") as log:
            process = subprocess.Popen(
                command, env=clean_environment(**self.settings), stdout=log, stderr=log
            )
        self._processes[name] = self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process


@contextmanager
def running_deployment(data):
    with ExitStack() as stack:
        deployment = Deployment(data, stack)
        deployment.start()
        yield deployment

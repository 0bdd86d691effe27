"""A Spark master and its workers, each a process of its own on loopback."""

import json
import os
import socket
import subprocess
import sys
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pyspark
import pytest
from pyspark.sql import SparkSession
from words import wait_until

HOME = Path(pyspark.__file__).parent
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, SPARK_HOME=str(HOME))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def daemon(kind, *arguments):
    command = [HOME / "bin/spark-class", f"org.apache.spark.deploy.{kind}", "--host", "127.0.0.1"]
    options = {"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [*command, *map(str, arguments)], env=os.environ | options, **quiet
    ) as it:
        try:
            yield
        finally:
            it.terminate()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Gives a session that has so many of the two workers."""
    port, page = free_port(), free_port()
    master = f"spark://127.0.0.1:{port}"

    def has_workers():
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError, ValueError), opener.open(f"http://127.0.0.1:{page}/json/") as answer:
            return json.load(answer)["aliveworkers"] == 2

    @contextmanager
    def session(workers):
        builder = SparkSession.builder.master(master).config(
            map={
                "spark.cores.max": workers,
                "spark.scheduler.minRegisteredResourcesRatio": 1,
                "spark.sql.shuffle.partitions": 2,
                "spark.driver.host": "127.0.0.1",
                "spark.ui.enabled": False,
                "spark.ui.showConsoleProgress": False,
            }
        )
        with builder.getOrCreate() as spark:
            yield spark

    with ExitStack() as daemons:
        daemons.enter_context(daemon("master.Master", "--port", port, "--webui-port", page))
        for _ in range(2):
            own = ["--cores", 1, "--webui-port", 0, "--work-dir", tmp_path_factory.mktemp("worker")]
            daemons.enter_context(daemon("worker.Worker", *own, master))
        wait_until(has_workers)
        yield session

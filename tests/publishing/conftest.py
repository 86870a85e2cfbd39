"""A stand-in Hub, and processes that know no other.

The Hub's client reads its address on import, so it needs a process of its own. One process imports
everything, and forks for each program that a test runs.
"""

import json
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import pytest
from stand_in_hub import TOKEN, Hub

FORKER = """
import json, os, sys, time
import greedy_tokenizer.publishing.run

time.sleep = lambda seconds: None  # the client waits between retries
while request := sys.stdin.readline():
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    code, sys.argv[1:], folder, environment = json.loads(request)
    os.chdir(folder)
    os.environ.update(environment)
    for descriptor in 1, 2:
        os.dup2(os.open(f"output-{descriptor}", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), descriptor)
    exec(code, {"__name__": "__main__"})
    break
"""


class Finished(NamedTuple):
    returncode: int
    stdout: str
    stderr: str

    @property
    def result(self):
        """What it printed last, as JSON."""
        assert self.returncode == 0, self.stderr
        return json.loads(self.stdout.splitlines()[-1])


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    hub, home = Hub(), tmp_path_factory.mktemp("hub") / "home"
    hub.environment = {
        "HF_ENDPOINT": hub.url,
        "HF_HOME": str(home),
        "HF_HUB_CACHE": str(home / "hub"),
        "HF_MODULES_CACHE": str(home / "modules"),
        "HF_TOKEN": TOKEN,
        "HF_HUB_DISABLE_XET": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    yield hub
    hub.shutdown()
    hub.server_close()


@pytest.fixture(scope="session")
def forker(server):
    quiet = {"HF_HUB_VERBOSITY": "error", "TRANSFORMERS_VERBOSITY": "error"}
    with subprocess.Popen(
        [sys.executable, "-c", FORKER],
        env=os.environ | server.environment | quiet | {"HF_HUB_DISABLE_PROGRESS_BARS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        yield process


@pytest.fixture
def hub(server):
    server.reset()
    shutil.rmtree(server.environment["HF_HOME"], ignore_errors=True)
    return server


@pytest.fixture
def client(hub, forker, tmp_path):
    """Runs Python code in `tmp_path`."""

    def run(code, *arguments, **environment):
        request = code, list(map(str, arguments)), str(tmp_path), environment
        print(json.dumps(request), file=forker.stdin, flush=True)
        returncode = int(forker.stdout.readline())
        return Finished(returncode, *((tmp_path / f"output-{n}").read_text() for n in (1, 2)))

    return run

import json
import os
import shutil
import socket
import tempfile
from pathlib import Path

import jsonschema
import pytest
from broker import Broker, Watcher
from dated_rack import CAGES, make_dated_rack
from drawn_study import draw_pups, make_pool
from harness import ROOT, Daemon, chirps, simulate, squeakd, write_wav
from paper_study import make_study


def pytest_addoption(parser):
    parser.addoption(
        "--recordings", help="the folder of real recordings; see docs/reference/figures.md"
    )


@pytest.fixture
def recordings(request):
    folder = request.config.getoption("--recordings")
    if not folder or not Path(folder).is_dir():
        pytest.skip("there is no folder of real recordings")
    return Path(folder)


@pytest.fixture
def make_daemon():
    """Each is stopped afterwards, and must then exit cleanly."""
    daemons = []
    with tempfile.TemporaryDirectory() as root:  # short, for the sake of the socket's path

        def make(config, **options):
            daemons.append(Daemon(tempfile.mkdtemp(dir=root), config, **options))
            return daemons[-1]

        yield make
        try:
            for daemon in daemons:
                daemon.stop()
        finally:
            for daemon in daemons:
                if daemon.process:
                    daemon.kill()


@pytest.fixture(scope="session")
def validate():
    schema = json.loads((ROOT / "proto/schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema).validate


@pytest.fixture(scope="session")
def chirp_file(tmp_path_factory):
    """Two seconds that loop seamlessly, with a call every 0.2 s from 0.1 s on."""
    return write_wav(tmp_path_factory.mktemp("audio") / "chirps.wav", chirps(2))


@pytest.fixture(scope="session")
def mouse_file(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("audio") / "mouse.wav", 30, vocal_share=0.35)


@pytest.fixture(scope="session")
def shared_study(tmp_path_factory):
    return make_study(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="session")
def dated_rack(tmp_path_factory):
    """Its result is in `out`, which no test may change."""
    folder = make_dated_rack(tmp_path_factory.mktemp("rack"))
    options = "--metadata=sheet.csv", "--out=out"
    squeakd("analyze", *options, *CAGES, cwd=folder, env={**os.environ, "TZ": "UTC"})
    return folder


@pytest.fixture
def study(shared_study, tmp_path, monkeypatch):
    """A copy that the test may change."""
    monkeypatch.setenv("TZ", "UTC")
    return Path(shutil.copytree(shared_study, tmp_path / "study"))


@pytest.fixture(scope="session")
def pups(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pups")
    return draw_pups(make_pool(folder, "mouse-pup"), folder / "study")


@pytest.fixture(scope="session")
def small_pool(tmp_path_factory):
    """A finch's analysed syllables of six types, from which experiments are drawn."""
    return make_pool(tmp_path_factory.mktemp("pool"), "finch")


@pytest.fixture
def systemd(tmp_path_factory):
    """The socket that a service reports to."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as inbox:
        inbox.bind(str(tmp_path_factory.mktemp("n") / "n"))
        inbox.settimeout(40)
        yield inbox


@pytest.fixture
def broker(tmp_path):
    broker = Broker(tmp_path)
    yield broker
    broker.kill()


@pytest.fixture
def watch(broker):
    watchers = []
    yield lambda *topic: watchers.append(Watcher(broker, *topic)) or watchers[-1]
    for watcher in watchers:
        watcher.close()

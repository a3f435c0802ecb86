import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, SQUEAKD, squeakd


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(
        ["meson", "install", "--no-rebuild", "--quiet", "-C", BUILD, "--destdir", folder],
        check=True,
    )
    return {
        path.name if path.parent.name != "completions" else "completion": path
        for path in folder.rglob("*")
        if path.is_file()
    }


def test_everything_is_laid_down(installed):
    wanted = (
        "squeakd squeakd.service squeakd.socket squeakd.conf example.ini alerts.yml operating.md"
    )
    assert set(wanted.split()) <= set(installed)


def test_the_man_pages_have_every_option_and_setting(installed):
    def render(name):
        done = subprocess.run(
            ["groff", "-man", "-Tascii", "-ww", "-P-cbou", "-rLL=999n", installed[name]],
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    options = re.findall(r"^  (--[\w-]+)", squeakd("report", "--help").stdout, re.M)
    keys = re.findall(r"^\| `(\w+)`", squeakd("settings").stdout, re.M)
    for page, names in ("squeakd.1", options), ("squeakd.ini.5", keys):
        assert len(names) > 10 and set(names) <= set(re.findall(r"^ {7}(\S+)", render(page), re.M))


@pytest.mark.parametrize(
    "words, choices",
    [
        ("an", "analyze"),
        ("analyze --me", "--metadata"),
        ("analyze --preset mouse-", "mouse-pup"),
        ("trial st", "start stop"),
    ],
)
def test_bash_completes(installed, words, choices):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _squeakd "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    found = subprocess.check_output(
        ["bash", "-c", script, installed["completion"], SQUEAKD, *words.split()], text=True
    )
    assert found.strip() == choices


def test_the_serial_build_of_openblas_is_refused():
    [serial] = Path("/usr/lib").glob("*/openblas-serial")
    done = squeakd("settings", status=1, env={**os.environ, "LD_LIBRARY_PATH": str(serial)})
    assert "serial build of OpenBLAS" in done.stderr


def test_run_names_the_releases_that_work_where_sqlite_is_too_old(tmp_path):
    (tmp_path / "apt-cache").write_text("#!/bin/sh\necho '  Candidate: 3.37.2-2ubuntu0.3'\n")
    (tmp_path / "apt-cache").chmod(0o755)
    env = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run([ROOT / "run", "needs"], env=env, capture_output=True, text=True)
    assert done.returncode == 1 and "Debian 12, Ubuntu 24.04" in done.stderr

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, SQUEAKD, read_csv, simulate, squeakd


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
    assert {*wanted.split(), "squeakd-digest.service", "squeakd-digest.timer"} <= set(installed)


def test_the_library_exports_only_what_its_header_declares(installed):
    symbols = subprocess.check_output(["nm", "-D", installed["libsqueak.so"]], text=True)
    declared = set(re.findall(r"\b(squeak_\w+)\(", installed["squeak.h"].read_text()))
    exported = re.findall(r"^\w+ [A-Za-z] (\w+)", symbols, re.M)
    assert set(exported) == declared and not re.search("fftw|openblas_", symbols)


@pytest.mark.long
def test_the_example_builds_against_the_installed_library_and_agrees_with_analyze(
    installed, tmp_path
):
    folder = installed["squeak.pc"].parent
    prefix = f"--define-variable=prefix={installed['squeak.h'].parent.parent}"
    flags = subprocess.check_output(
        ["pkg-config", prefix, "--cflags", "--libs", folder / "squeak.pc"], text=True
    ).split()
    strict = "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"
    example = tmp_path / "detect"
    subprocess.run(
        ["cc", *strict, installed["detect.c"], "-o", example, *flags, "-lsndfile"], check=True
    )
    audio = simulate(tmp_path / "a.wav", 10, 1)
    env = {**os.environ, "LD_LIBRARY_PATH": str(folder.parent)}
    lines = subprocess.check_output([example, "mouse", audio], env=env, text=True).splitlines()
    squeakd("analyze", "--out", tmp_path / "out", audio)
    calls = read_csv(tmp_path / "out/calls.csv")
    assert len(calls) > 10 and [tuple(map(float, line.split())) for line in lines] == [
        tuple(float(call[key]) for key in ("onset_s", "offset_s", "mean_hz")) for call in calls
    ]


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

"""The Snakemake workflow of examples/cluster, run by Snakemake."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, SQUEAKD, correct, dashboard, read_csv, simulate, sql, squeakd

NAMES = "day 2/a.wav", "day 10/it's {b} 100%.WAV"
# This notes each command, and is killed in the middle of the file that `fatal` names.
WRAPPER = f"""#!/bin/bash
echo "$1 ${{!#}}" >>commands
if [[ -f fatal && ${{!#}} == "$(cat fatal)" ]]; then
    "{SQUEAKD}" "$@" &
    until [[ -f $3/squeakd.db ]]; do sleep 0.001; done
    kill -9 $! $$
fi
exec "{SQUEAKD}" "$@"
"""


def add_file(name, seed):
    path = Path("archive", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(simulate(f"{seed}.wav", 8, seed=seed, vocal_share=0.4), path)
    with open("animals.csv", "a") as sheet:
        print(f"{name},m{seed},{seed % 2}", file=sheet)


def snakemake(status=0):
    """Returns the commands that it ran, each with its last argument if that is a file."""
    Path("commands").write_text("")
    command = "snakemake", "-s", ROOT / "examples/cluster/Snakefile", "--configfile=config.yaml"
    env = {
        **os.environ,
        "PATH": f"{Path('bin').absolute()}:{os.environ['PATH']}",
        "HOME": os.getcwd(),
    }
    done = subprocess.run([*command, "--cores=2", "--keep-going"], env=env, capture_output=True)
    assert done.returncode == status, done.stderr.decode()
    lines = Path("commands").read_text().splitlines()
    return sorted(line if line.startswith("analyze") else line.split()[0] for line in lines)


@pytest.mark.long
def test_only_a_killed_job_and_a_new_file_are_run_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("bin")
    Path("bin/squeakd").write_text(WRAPPER)
    os.chmod("bin/squeakd", 0o755)
    config = (ROOT / "examples/cluster/config.yaml").read_text()
    config = config.replace("# sheet:", "sheet:").replace('report: ""', "report: --by group")
    Path("config.yaml").write_text(config)
    Path("animals.csv").write_text("file,animal,group\n")
    for seed, name in enumerate(NAMES):
        add_file(name, seed)

    Path("fatal").write_text(f"archive/{NAMES[0]}")
    assert snakemake(status=1) == sorted(f"analyze archive/{name}" for name in NAMES)
    os.remove("fatal")
    assert snakemake() == [f"analyze archive/{NAMES[0]}", "merge", "report"]
    squeakd("analyze", "--out=one", "--metadata=animals.csv", "--set=audio.clips=no", "archive")
    assert read_csv("squeakd/result/calls.csv") == read_csv("one/calls.csv") != []
    assert not list(Path("squeakd").rglob("*.wav/clips")) and not snakemake()

    with dashboard("squeakd/result") as client:
        correct(client, "reject", call=sql("one", "SELECT max(call) FROM calls")[0][0])
    add_file("day 1/c.wav", 2)
    assert snakemake() == ["analyze archive/day 1/c.wav", "merge", "report"]
    query = "SELECT sum(rejected) FROM labelled_calls GROUP BY recording"
    assert sql("squeakd/result", query) == [(0,), (0,), (1,)]
    assert len({row["animal"] for row in read_csv("squeakd/report/profile_by_animal.csv")}) == 3

    shutil.move(simulate("other.wav", 3, seed=9), "archive/day 1/c.wav")
    assert snakemake() == ["analyze archive/day 1/c.wav", "merge", "report"]
    assert sql("squeakd/result", "SELECT length_s FROM recordings") == [(3,), (8,), (8,)]

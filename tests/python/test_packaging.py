"""The notebook, the manual, and pip."""

import json
import os
import subprocess
import sys

import nbclient
import nbformat
import pytest
from harness import ROOT, blocks, package_env, squeakd


def test_the_notebook_draws_its_figure(tmp_path):
    notebook = nbformat.read(ROOT / "examples/first_figure.ipynb", as_version=4)
    client = nbclient.NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}})
    client.execute(env={**package_env(), "TMPDIR": str(tmp_path)})
    assert "calls," in json.dumps(notebook.cells[3].outputs)
    assert (tmp_path / "calls.png").stat().st_size > 50000


@pytest.mark.long
def test_pip_installs_the_package_and_the_command_from_git(tmp_path, chirp_file):
    """It installs what has been committed. Optimising would only make that take longer."""
    venv = tmp_path / "venv"
    options = "--system-site-packages", "--without-pip"
    subprocess.run([sys.executable, "-m", "venv", *options, venv], check=True)
    pip = [venv / "bin/python", "-m", "pip", "install", "-q", "--no-index", "--no-build-isolation"]
    quick = "--config-settings=setup-args=-Doptimization=0"
    subprocess.run(["nice", *pip, quick, f"git+file://{ROOT}"], check=True)
    script = """if True:
        import importlib.metadata, squeakd
        assert squeakd.__version__ == importlib.metadata.version("squeakd")
        print(len(squeakd.open("out").calls), squeakd.__file__)"""
    alone = dict(cwd=tmp_path, env={"PATH": os.defpath}, text=True)
    subprocess.check_call([venv / "bin/squeakd", "analyze", "--out=out", chirp_file], **alone)
    found = subprocess.check_output([venv / "bin/python", "-c", script], **alone)
    assert found.startswith(f"10 {venv}")


def test_the_manuals_examples_run(mouse_file, tmp_path):
    os.link(mouse_file, tmp_path / "mouse.wav")
    squeakd("analyze", "--out=results", "mouse.wav", cwd=tmp_path)
    program = "".join(blocks((ROOT / "docs/reference/python.md").read_text(), "python"))
    program += "assert len(calls) == len(found) == len(places) == counts.sum() > 50"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=package_env(), check=True)

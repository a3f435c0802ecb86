import json
import re
import subprocess
import sys

import birds
import pytest
from harness import ROOT, SQUEAKD, blocks, squeakd

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_every_protocol_example_is_valid(validate):
    lines = [
        line
        for page in PAGES
        for block in blocks(page.read_text(), "json")
        for line in block.splitlines()
    ]
    for line in lines:
        validate(json.loads(line))
    schema = json.loads((ROOT / "proto/schema.json").read_text())
    kinds = {option["$ref"].split("/")[-1] for option in schema["oneOf"]}
    assert {json.loads(line)["type"] for line in lines} == kinds


def test_every_configuration_example_is_valid(tmp_path, make_daemon, monkeypatch):
    daemon = make_daemon("")
    song = birds.sing(tmp_path / "song.wav", ["abc"] * 10)
    squeakd("analyze", "--preset=finch", "--out", tmp_path / "song", song)
    types = squeakd("dictionary", "--from", tmp_path / "song", "export").stdout
    (tmp_path / "types.json").write_text(types)
    monkeypatch.chdir(tmp_path)
    examples = [block for page in PAGES for block in blocks(page.read_text(), "ini")]
    for example in [(ROOT / "config/example.ini").read_text(), *examples]:
        is_part = "[output" in example and "[cage" not in example
        daemon.config.write_text(example + is_part * "[cage a]\nsimulate = 1")
        assert "is valid" in daemon.command("check").stdout


def test_the_tables_of_settings_measures_and_states_are_complete():
    assert squeakd("settings").stdout in (ROOT / "docs/reference/configuration.md").read_text()
    schema = json.loads((ROOT / "proto/schema.json").read_text())["$defs"]
    text = (ROOT / "docs/reference/measures.md").read_text() + (
        ROOT / "docs/reference/protocol.md"
    ).read_text()
    assert [key for key in schema["call"]["properties"] if f"`{key}`" not in text] == []
    text = (ROOT / "docs/reference/operating.md").read_text()
    assert [state for state in schema["state"]["enum"] if f"`{state}`" not in text] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text()):
            text = (page.parent / (target or page.name)).read_text().lower()
            titles = re.findall(r"^#+ (.*)", text, re.M)
            anchors = {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}
            assert anchor in anchors, f"{page.name}: {target}#{anchor}"


def test_the_guide_is_short_and_the_readme_lists_every_page():
    assert sum(len(page.read_text().split()) for page in (ROOT / "docs").glob("*.md")) < 10000
    readme = PAGES[0].read_text()
    assert [page for page in PAGES[1:] if f"]({page.relative_to(ROOT)})" not in readme] == []


def test_the_readmes_subscriber_prints_calls(make_daemon):
    [program] = blocks((ROOT / "README.md").read_text(), "python")
    assert len(program.splitlines()) <= 10
    daemon = make_daemon("[cage a]\nsimulate = 1").start()
    with subprocess.Popen(
        [sys.executable, "-uc", program, daemon.socket], stdout=subprocess.PIPE, text=True
    ) as subscriber:
        assert subscriber.stdout.readline().startswith("a 20")
        subscriber.terminate()


def test_every_command_has_help():
    commands = re.findall(r"^  (\w+) ", squeakd("--help").stdout, re.M)
    assert len(commands) > 10
    for command in commands:
        assert f"Usage: squeakd {command}" in squeakd(command, "--help").stdout
        assert "no option --nonsense" in squeakd(command, "--nonsense", status=2).stderr
        assert f"`{command}" in (ROOT / "docs/reference/commands.md").read_text()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["analyse"], 'try "squeakd analyze"'),
        (["analyze", "x.wav"], "give --out"),
        (["analyze", "--out", "o", "missing.wav"], "missing.wav: No such file"),
        (["analyze", "--out", "o", "--preset", "bat", SQUEAKD], "mouse, mouse-pup, rat or finch"),
        (["run", "--config", "missing.ini"], "missing.ini: No such file"),
        (["run", "--config", "/dev/null"], "no cage is configured"),
        (["check", "--set", "map.perplexty=3"], 'did you mean "perplexity"'),
    ],
)
def test_a_wrong_call_says_why(tmp_path, arguments, message):
    assert message in squeakd(*arguments, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())

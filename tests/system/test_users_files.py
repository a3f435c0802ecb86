"""squeakd removes or overwrites only what it wrote."""

import shutil
from pathlib import Path

import pytest
from harness import (
    change_store,
    chirps,
    dashboard,
    read_csv,
    read_wav,
    settings,
    squeakd,
    write_wav,
)

QUICK = settings(map__enabled="no")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def analyze(*arguments, **options):
    return squeakd("analyze", *QUICK, *arguments, **options)


def contents(*paths):
    return {str(path): Path(path).read_bytes() for path in paths}


def visible(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return sorted(str(path.relative_to(folder)) for path in files if path.name[0] != ".")


@pytest.fixture
def own_clips():
    """The user's recordings lie in a folder `clips`, and two have the very names of clips."""
    Path("clips/0").mkdir(parents=True)
    names = "clips/pup.wav", "clips/0/1.wav", "clips/0/20260105.wav", "clips/0/3.wav"
    return contents(*(write_wav(name, chirps(1 + i / 5)) for i, name in enumerate(names)))


def test_recordings_in_a_folder_called_clips_outlast_every_way_of_running_again(own_clips):
    assert "2 clips are not kept" in analyze("--out", ".", "clips").stderr
    first = read_csv("calls.csv")
    assert {row["file"] for row in first} == set(own_clips)
    for option in "--force", "--add", "--force":
        analyze("--out", ".", option, "clips")
        assert contents(*own_clips) == own_clips and read_csv("calls.csv") == first
    assert not list(Path().glob("backup-*")) and not Path("new-result").exists()
    with dashboard(".") as client:
        # Call 1 has no clip, so its sound is cut from its recording, which is far longer.
        assert len(client.ask("clip", call=1)["wav"]) < len(own_clips["clips/0/1.wav"]) / 2
        assert client.ask("clip", call=2)["wav"]


def test_a_run_that_can_read_nothing_removes_nothing():
    Path("clips").mkdir()
    Path("clips/a.wav").write_text("not yet converted")
    assert "as it was" in analyze("--out", ".", "clips", status=1).stderr
    assert Path("clips/a.wav").read_text() == "not yet converted"


def test_the_quota_deletes_only_clips_and_says_how_many(own_clips):
    done = analyze("--out", ".", write_wav("a.wav", chirps(12)), *settings(audio__quota_mb=2))
    assert contents(*own_clips) == own_clips
    n_kept = len(visible("clips")) - len(own_clips)
    assert (
        0 < n_kept < 58 and f"{58 - n_kept} clips are not kept, since there is room" in done.stderr
    )


def test_a_users_recording_among_the_clips_takes_none_of_their_room(chirp_file):
    Path("out/clips/0").mkdir(parents=True)
    write_wav("out/clips/0/700.wav", chirps(6))
    done = analyze("--out", "out", chirp_file, *settings(audio__quota_mb=2))
    assert "not kept" not in done.stderr and len(visible("out/clips")) == 11


def test_clips_of_a_release_that_did_not_sign_them_are_still_its_own():
    analyze("--out", "out", write_wav("gone.wav", chirps(2)))
    Path("gone.wav").unlink()  # or the sound would be cut from it
    for clip in Path("out/clips/0").iterdir():
        write_wav(clip, read_wav(clip))
    with dashboard("out") as client:
        assert client.ask("clip", call=1)["code"] == "no_clip"
    change_store(Path("out"), "UPDATE recordings SET squeakd = '0.2.0'")
    with dashboard("out") as client:
        assert client.ask("clip", call=1)["wav"]
    analyze("--out", "out", "--force", write_wav("short.wav", chirps(0.5)))
    assert visible("out/clips") == ["0/1.wav", "0/2.wav"]


@pytest.mark.parametrize("step", ["edit", "--add", "--force"])
def test_a_table_that_the_user_has_annotated_is_kept(step, chirp_file):
    def go_on():
        if step == "edit":
            return squeakd("dictionary", "--from", "out", "reject-call", 1)
        return analyze("--out", "out", step, chirp_file)

    analyze("--out", "out", chirp_file)
    table = Path("out/calls.csv")
    annotated = table.read_text().replace("\n", ",mine\n")
    table.write_text(annotated)
    assert "backup-1" in go_on().stderr
    assert Path("out/backup-1/calls.csv").read_text() == annotated
    assert "mine" not in table.read_text()
    shutil.copytree("out", "copy", copy_function=shutil.copy)
    shutil.rmtree("out")
    shutil.move("copy", "out")
    go_on()
    assert not Path("out/backup-2").exists()


@pytest.fixture
def pups():
    Path("pups").mkdir()
    write_wav("pups/a.wav", chirps(1))
    write_wav("pups/b.wav", chirps(0.5))
    analyze("--out", "out", "pups")


def export(form, *options, out="tables", status=0):
    return squeakd(
        "export", "--from", "out", "--format", form, "--out", out, *options, status=status
    )


def test_a_new_selection_leaves_nothing_of_the_last(pups):
    export("audacity", "--clips")
    export("jsonl", "--force")
    assert {"a.txt", "b.txt", "calls.jsonl", "clips/0/1.wav"} <= set(visible("tables"))
    Path("tables/notes.txt").write_text("mine")
    export("audacity", "--force", "--where", "file=pups/b.wav")
    assert visible("tables") == ["b.txt", "notes.txt"] and not Path("tables/clips").exists()


def test_tables_that_the_user_has_changed_go_to_a_backup(pups):
    export("audacity")
    for name in "ab":
        Path(f"tables/{name}.txt").write_text(name)
    assert "backup-1" in export("audacity", "--force", "--where", "file=pups/b.wav").stderr
    assert visible("tables") == ["b.txt", "backup-1/a.txt", "backup-1/b.txt"]
    assert [Path(f"tables/backup-1/{name}.txt").read_text() for name in "ab"] == ["a", "b"]


def test_the_users_annotations_are_never_replaced(pups):
    Path("pups/b.txt").write_text("0.1\t0.14\tmine\n")
    before = contents(*Path("pups").iterdir())
    assert "b.txt is there already" in export("audacity", "--force", out="pups", status=1).stderr
    assert contents(*Path("pups").iterdir()) == before


def test_a_report_keeps_a_file_of_the_users_that_has_the_name_of_a_table(pups):
    Path("animals.csv").write_text("file,animal\na,m1\nb,m2\n")
    for _ in range(2):
        squeakd("report", "--from", "out", "--out", ".", "--force")
    assert visible("backup-1") == ["animals.csv"] and not Path("backup-2").exists()
    assert Path("backup-1/animals.csv").read_text().startswith("file,animal")


def test_compare_overwrites_only_its_own_table(mouse_file):
    analyze("--out", "out", mouse_file)
    for _ in range(2):
        squeakd("compare", "out", "--tsne", "tsne.csv")
    before = contents("out/calls.csv")
    assert "there already" in squeakd("compare", "out", "--tsne", "out/calls.csv", status=1).stderr
    assert contents("out/calls.csv") == before

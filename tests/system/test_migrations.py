"""Stores of an earlier release: upgrading them, reading them as they are, and other patches."""

import hashlib
import itertools
import json
import shutil
import signal
import sqlite3
import subprocess
import zlib
from contextlib import closing

import pytest
from harness import OBEY_MODES, ROOT, SQUEAKD, change_store, sql, squeakd
from released.observe import export_tables, unpack, unpack_store

FIRST_RELEASE = ROOT / "tests/released/236838c"
MIGRATIONS = sorted((ROOT / "daemon/store/migrations").glob("*.sql"))
# A request that is refused, and so changes nothing, once the store has been opened for writing.
OPEN_TO_WRITE = "dictionary", "reject", "9999", "--from"


def version(folder):
    return sql(folder, "PRAGMA user_version")[0][0]


def schema(folder):
    """Without the comments and spacing, which SQLite keeps."""
    rows = sql(folder, "SELECT name, coalesce(sql, '') FROM sqlite_schema")
    return {
        name: " ".join(word for line in text.splitlines() for word in line.split("--")[0].split())
        for name, text in rows
    }


def columns(folder):
    tables = sql(folder, "SELECT name FROM sqlite_schema WHERE type = 'table'")
    query = "SELECT group_concat(quote(name), ',') FROM pragma_table_info(?)"
    return {name: sql(folder, query, name)[0][0].replace("'", '"') for (name,) in tables}


def contents(folder, wanted):
    """The counters in meta move on whenever a store is opened."""
    with closing(sqlite3.connect(folder / "squeakd.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return {
            table: db.execute(
                f"SELECT {names} FROM {table}" + " WHERE key NOT LIKE 'next_%'" * (table == "meta")
            ).fetchall()
            for table, names in wanted.items()
        }


def n_edits(folder):
    [(table,)] = sql(folder, "SELECT name FROM sqlite_schema WHERE name IN ('edits', 'changes')")
    return sql(folder, f"SELECT count(*) FROM {table}")


def test_an_upgraded_store_has_the_schema_of_a_new_one(tmp_path, chirp_file):
    old = unpack_store(FIRST_RELEASE, "hub", tmp_path / "old")
    assert "upgraded the store" in squeakd(*OPEN_TO_WRITE, old, status=2).stderr
    assert "upgraded the" not in squeakd(*OPEN_TO_WRITE, old, status=2).stderr
    assert "upgraded the" not in squeakd("analyze", "--out", tmp_path / "new", chirp_file).stderr
    assert version(old) == version(tmp_path / "new") == len(MIGRATIONS)
    assert schema(old) == schema(tmp_path / "new")
    assert sql(old, "SELECT cage, host, name FROM remote_cages") == [("rack.a", "rack", "a")]


@pytest.mark.long
def test_an_upgrade_gives_the_calls_of_rats_their_class(tmp_path):
    old = unpack_store(FIRST_RELEASE, "analysis", tmp_path / "old")
    change_store(old, "UPDATE recordings SET preset = 'rat'")
    change_store(old, "UPDATE calls SET median_hz = 23000, duration_ms = 200 * call WHERE call < 3")
    squeakd(*OPEN_TO_WRITE, old, status=2)
    classes = sql(old, "SELECT rat_class FROM labelled_calls ORDER BY call LIMIT 3")
    assert classes == [("22_khz_short",), ("22_khz_long",), ("50_khz",)]


@pytest.mark.long
def test_a_kill_at_any_write_of_an_upgrade_loses_nothing(make_daemon):
    daemon = make_daemon("")
    original = unpack_store(FIRST_RELEASE, "hub", daemon.folder / "original")
    wanted = columns(original)
    del wanted["edits"], wanted["examples"]  # which become the log, and lose those of ended labels
    before = contents(original, wanted)
    versions_seen, n_changes = set(), n_edits(original)
    for number in itertools.count(1):
        folder = shutil.copytree(original, daemon.folder / str(number))
        daemon.set_faults(kill_at_write=number)
        command = [SQUEAKD, *OPEN_TO_WRITE, folder]
        done = subprocess.run(command, env=daemon.env, capture_output=True)
        if done.returncode != -signal.SIGKILL:
            break
        assert contents(folder, wanted) == before
        assert n_edits(folder) == n_changes
        versions_seen.add(version(folder))
        assert "no label 9999" in squeakd(*OPEN_TO_WRITE, folder, status=2).stderr
        assert version(folder) == len(MIGRATIONS) and contents(folder, wanted) == before
        assert n_edits(folder) == n_changes
    assert versions_seen == {1, len(MIGRATIONS)}


def test_an_upgrade_that_fails_says_so_and_loses_nothing(tmp_path):
    folder = unpack_store(FIRST_RELEASE, "hub", tmp_path)
    # The second migration fails at this, after it has made and filled a table.
    change_store(folder, "DROP TRIGGER post_mark")
    wanted, before = columns(folder), schema(folder)
    rows = contents(folder, wanted)
    assert "cannot upgrade the store" in squeakd(*OPEN_TO_WRITE, folder, status=1).stderr
    assert (version(folder), schema(folder), contents(folder, wanted)) == (1, before, rows)


@pytest.mark.parametrize("journal_mode", ["delete", "wal"])
@pytest.mark.parametrize("is_upgraded", [False, True])
def test_commands_that_only_read_work_in_a_read_only_folder(
    tmp_path, monkeypatch, journal_mode, is_upgraded
):
    monkeypatch.setenv("TZ", "UTC")
    said = json.loads(unpack(FIRST_RELEASE / "said.json.xz"))["hub"]
    folder = unpack_store(FIRST_RELEASE, "hub", tmp_path / "what? 100%#")
    if is_upgraded:
        squeakd(*OPEN_TO_WRITE, folder, status=2)
    change_store(folder, f"PRAGMA journal_mode = {journal_mode}")

    def files():
        return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in folder.iterdir()}

    def run(*arguments, status=0):
        return squeakd(*arguments, prefix=OBEY_MODES, status=status)

    before = files()
    for path in *folder.iterdir(), folder:
        path.chmod(0o555)
    try:
        tables = export_tables(folder, tmp_path, prefix=OBEY_MODES)
        assert tables == export_tables(unpack_store(FIRST_RELEASE, "hub", tmp_path / "w"), tmp_path)
        run("report", "--from", folder, "--out", tmp_path / "report")
        assert "k-means" in run("compare", folder).stdout
        assert "trill" in run("dictionary", "--from", folder).stdout
        exported = json.loads(run("dictionary", "--from", folder, "export").stdout)
        assert said["replies"]["export"]["file"].items() <= exported.items()
        assert str(folder) in run(*OPEN_TO_WRITE, folder, status=1).stderr
    finally:
        folder.chmod(0o755)
    assert files() == before


def redraw_as_another_grid(folder):
    """Makes it a store from before a change of GRID_VERSION."""
    change_store(folder, "UPDATE patches SET grid = 77")
    for number, body in sql(folder, "SELECT version, body FROM versions"):
        text = json.dumps({**json.loads(zlib.decompress(body)), "grid": 77})
        statement = "UPDATE versions SET body = ? WHERE version = ?"
        change_store(folder, statement, zlib.compress(text.encode()), number)


def test_a_dictionary_of_other_patches_opens_and_is_learned_anew(make_daemon):
    daemon = make_daemon(
        "[cage own]\nsimulate = 1\n[simulator]\nvocal_share = 0.4\nspeed = 2\n"
        "[dictionary]\nmin_calls = 20"
    )
    redraw_as_another_grid(unpack_store(FIRST_RELEASE, "hub", daemon.state))
    squeakd("dictionary", "--from", daemon.state, "relabel-all")
    [(last_seq, last_call)] = sql(daemon.state, "SELECT max(seq), max(call) FROM calls")
    [(last_label,)] = sql(daemon.state, "SELECT max(to_label) FROM lineage")
    old_calls = f"SELECT label, name, rejected FROM labelled_calls WHERE call <= {last_call}"
    before = sql(daemon.state, old_calls)

    client = daemon.start().subscribe("call", "dictionary", after=last_seq)
    assert "drawn in another way" in daemon.log()
    learned = client.wait("dictionary", version=5)
    assert {call["label"] for call in client.all("call")} == {None}
    assert min(entry["label"] for entry in learned["entries"]) > last_label
    assert {change["change"] for change in learned["changes"]} == {"retired", "born"}
    client.wait("call", version=5)
    assert daemon.ask("relabel_all")["relabelled"] >= 20
    assert sql(daemon.state, old_calls) == before


@pytest.mark.parametrize(
    "change, message",
    [({"grid": 77}, "drawn in another way"), ({"shaping_version": 77}, "learned by a newer one")],
)
def test_a_dictionary_file_that_cannot_label_is_refused(tmp_path, chirp_file, change, message):
    file = {**json.loads(unpack(FIRST_RELEASE / "dictionary.json.xz")), **change}
    (tmp_path / "types.json").write_text(json.dumps(file))
    arguments = "--dictionary", tmp_path / "types.json", "--out", tmp_path / "out", chirp_file
    assert message in squeakd("analyze", *arguments, status=2).stderr

import json
import random
import shutil
import signal
import zlib
from collections import Counter, defaultdict

import pytest
from harness import (
    ROOT,
    chirps,
    is_change,
    metrics,
    read_csv,
    simulate,
    sql,
    squeakd,
    until,
    write_wav,
)
from released.observe import unpack_store

CALLS = "SELECT time, onset_s, duration_ms, mean_hz, cells FROM calls JOIN patches USING (call)"
SENSITIVITY = "SELECT to_s, faintest_dbfs FROM sensitivity JOIN recordings USING (recording)"
LISTENING = (
    "SELECT round(from_s, 4), round(to_s, 4) FROM listening JOIN recordings USING (recording)"
)


@pytest.fixture
def join(broker, make_daemon):
    def make(name, config=""):
        rest = "[map]\nwindow_slices = 100\n[audio]\nclips = no\n"
        return make_daemon(f"[daemon]\nhost = {name}\n{broker.section('hub')}{rest}{config}")

    broker.start()
    return make


def cage(seed, speed=2):
    simulator = f"[simulator]\nvocal_share = 0.4\nspeed = {speed}\n"
    return f"[cage a]\nsimulate = {seed}\nrate_hz = 192000\n{simulator}"


def count(daemon, where="1"):
    return sql(daemon.state, f"SELECT count(*) FROM calls WHERE {where}")[0][0]


def wait_for_more(daemon, where="1"):
    before = count(daemon, where)
    until(lambda: count(daemon, where) > before + 3)


def quiesce(host):
    """Leaves it running with a pipe that nobody writes, so that its store stands still."""
    host.stop()
    text = host.config.read_text()
    host.config.write_text(text[: text.index("[cage a]")] + f"[cage idle]\npipe = {host.folder}/no")
    host.start()


def assert_holds_all(hub, name, host):
    def both(query, order):
        return [
            sql(daemon.state, f"{query} WHERE cage = ? ORDER BY {order}", cage)
            for daemon, cage in ((hub, f"{name}.a"), (host, "a"))
        ]

    until(lambda: len(set(map(tuple, both(LISTENING, "recording, from_s")))) == 1)
    until(lambda: count(hub, f"cage = '{name}.a'") >= count(host))
    gathered, own = both(CALLS, "call")
    assert gathered == own and len(own) > 3
    gathered, own = both("SELECT reason FROM gaps", "seq")
    assert gathered == own
    until(lambda: len(set(map(tuple, both(SENSITIVITY, "recording, from_s")))) == 1)
    assert all(both(SENSITIVITY, "recording, from_s"))


def test_three_hosts_give_a_type_one_label_and_keep_it_without_the_hub(join, tmp_path):
    hub = join("hub", "[dictionary]\nmin_calls = 400\nrelearn_calls = 9999").start()
    hosts = [join(f"h{seed}", cage(seed, speed=5)) for seed in (1, 2, 3)]
    for host in hosts:
        host.start()
    for host in hosts:
        until(lambda: count(host, "announced_label") > 60, 120)
    assert "is the hub's" in hosts[0].ask("edit", action="reject", label=1)["message"]
    client = hosts[0].subscribe("dictionary")
    hub.command("dictionary", "name", "1", "trill")
    assert {"label": 1, "name": "trill"}.items() < min(
        client.wait("dictionary", is_change)["entries"], key=lambda entry: entry["label"]
    ).items()
    [(dictionary,)] = sql(hub.state, "SELECT dictionary FROM dictionaries")
    hub.kill()

    labels = defaultdict(lambda: defaultdict(Counter))
    for seed, host in enumerate(hosts, 1):
        host.stop()
        # The simulator stands still in a gap, so its own clock is the time listened.
        calls = sql(
            host.state,
            """SELECT sum(min(to_s, onset_s) - from_s), announced_label
               FROM calls JOIN listening USING (recording)
               WHERE announced_label AND from_s <= onset_s GROUP BY call ORDER BY call""",
        )
        simulate(tmp_path / f"{seed}.wav", calls[-1][0] + 1, seed, 192000, vocal_share=0.4)
        for row in read_csv(tmp_path / f"{seed}.labels.csv"):
            labels[row["label"]][seed].update(
                label for onset_s, label in calls if abs(onset_s - float(row["onset_s"])) < 0.005
            )
    usual = [
        {counts.most_common(1)[0][0] for counts in of_shape.values() if counts.total() >= 3}
        for of_shape in labels.values()
    ]
    agreed = [found.pop() for found in usual if len(found) == 1]
    assert len(agreed) >= 9 and len(set(agreed)) >= 8

    call = hosts[0].start().subscribe("call").wait("call")
    assert call["dictionary"] == dictionary and call["label"]
    # A host knows of no dictionary until it has reached the broker.
    first = "SELECT min(call) FROM calls WHERE dictionary NOT NULL"
    query = f"SELECT DISTINCT dictionary FROM calls WHERE call >= ({first})"
    until(lambda: sql(hosts[0].state, query) == [(dictionary,)])


@pytest.mark.threads
def test_the_hub_holds_every_call_once_after_each_part_is_killed(join, broker):
    hub = join("hub", "[dictionary]\nmin_calls = 20\nrelearn_calls = 100").start()
    hosts = {f"h{seed}": join(f"h{seed}", cage(seed)).start() for seed in (1, 2, 3)}
    wait_for_more(hub, "cage = 'h1.a'")

    hub.process.send_signal(
        signal.SIGSTOP
    )  # so that the broker dies with calls it has acknowledged
    wait_for_more(hosts["h1"])
    broker.kill()
    hub.process.send_signal(signal.SIGCONT)
    wait_for_more(hosts["h1"])
    broker.start()
    wait_for_more(hub, "cage = 'h2.a'")

    client = hub.subscribe("health", cages=["h2.a"])
    client.wait("health", lambda health: health["state"] != "unreachable")
    hosts["h2"].kill()
    client.wait("health", state="unreachable")
    hosts["h2"].start()
    client.wait("health", state="ok")

    hub.kill()
    wait_for_more(hosts["h3"])
    hub.start()
    for name, host in hosts.items():
        quiesce(host)
    for name, host in hosts.items():
        assert_holds_all(hub, name, host)


def test_the_hub_shows_every_cage_with_its_trials(join, tmp_path, validate):
    hub = join("hub", "[http]\nlisten = 127.0.0.1:0\n" + cage(9)).start()
    host = join("rack", cage(1)).start()
    client = hub.subscribe("call", "map", cages=["rack.a"])
    validate(client.wait("call"))
    validate(client.wait("map"))
    host.command("trial", "start", "a", "baseline", "animal=m17", "5ht=low")
    host.command("trial", "mark", "a", "door")
    wait_for_more(host)
    wait_for_more(host)
    host.command("trial", "stop", "a")
    until(lambda: [trial["to"] for trial in hub.ask("trials")["trials"] if trial["to"]])
    assert [mark["cage"] for mark in hub.ask("trials")["marks"]] == ["rack.a"]
    until(
        lambda: [(c["cage"], c["state"]) for c in hub.ask("status")["cages"]]
        == [("a", "ok"), ("rack.a", "ok")]
    )
    validate(hub.ask("status"))
    assert 'squeakd_disk_free_bytes{host="rack"}' in metrics(hub)

    quiesce(host)
    assert_holds_all(hub, "rack", host)
    profiles = []
    for daemon in hub, host:
        squeakd("report", "--from", daemon.state, "--out", tmp_path / "r", "--force")
        rows = read_csv(tmp_path / "r/profile_by_animal.csv")
        profiles.append({row["measure"]: row["value"] for row in rows if row["animal"] == "m17"})
    assert profiles[0]["calls"] == profiles[1]["calls"] != "0"
    assert float(profiles[0]["listened_s"]) == pytest.approx(
        float(profiles[1]["listened_s"]), abs=0.01
    )
    hub.command("export", "--format", "csv", "--out", tmp_path / "e")
    found = {(row["cage"], row["_5ht"]) for row in read_csv(tmp_path / "e/calls.csv")}
    assert found == {("a", ""), ("rack.a", ""), ("rack.a", "low")}


def test_finches_stay_apart_even_from_before_their_hosts_joined(join, make_daemon, tmp_path):
    song = write_wav(tmp_path / "song.wav", chirps(2, 0.2, 48000, 2000, 5000), 48000)
    bird = f"[cage a]\nfile = {song}\nloop = yes\npreset = finch\n"
    hub = join("hub", "[dictionary]\nmin_calls = 3").start()
    for name in "h1", "h2":
        alone = make_daemon(bird).start()
        alone.subscribe("call").wait("call")
        alone.stop()
        host = join(name, bird)
        shutil.move(alone.state, host.state)
        labelled = host.start().subscribe("call").wait("call", lambda call: call["label"])
        assert labelled["dictionary"].startswith(f"{name}.a-")
    assert sql(hub.state, "SELECT name FROM dictionaries ORDER BY 1") == [("h1.a",), ("h2.a",)]
    assert "freeze that one" in join("h3", bird + "import = x").command("check", status=2).stderr


def test_two_hosts_of_one_name_are_kept_apart(join):
    hub = join("hub").start()
    first = join("pi", cage(1)).start()
    wait_for_more(hub)
    second = join("pi", cage(2)).start()
    name = f"pi-{second.subscribe().hello['store']}"
    wait_for_more(hub, f"cage = '{name}.a'")
    for prefix, host in ("pi", first), (name, second):
        quiesce(host)
        assert_holds_all(hub, prefix, host)


def test_a_host_restored_from_a_backup_loses_no_new_call(join, tmp_path):
    hub = join("hub").start()
    host = join("rack", cage(1)).start()
    wait_for_more(hub)
    host.stop()
    shutil.copytree(host.state, tmp_path / "backup")
    host.start()
    for _ in range(4):
        wait_for_more(hub)
    host.stop()
    shutil.rmtree(host.state)
    shutil.move(tmp_path / "backup", host.state)
    wait_for_more(host.start())
    quiesce(host)
    until(lambda: set(sql(host.state, CALLS)) < set(sql(hub.state, CALLS)))
    assert len(set(sql(hub.state, CALLS))) == count(hub)


ODD_VALUES = [
    None,
    -1,
    0,
    1e300,
    -1e300,
    2**53,
    "",
    "x" * 5000,
    "../x",
    'a"\n',
    [],
    [[]],
    {},
    True,
]


def test_wrong_messages_harm_neither_the_hub_nor_a_host(join, watch):
    watcher = watch("squeakd/+/-/labels/#")
    source = watch("squeakd/rack/#")
    hub = join("hub", "[dictionary]\nmin_calls = 10").start()
    host = join("rack", cage(1)).start()
    labels = watcher.wait("hub/-/labels/mouse/mouse")
    host.command("trial", "start", "a", "x", "animal=m")
    host.command("trial", "mark", "a", "x")
    samples = [
        source.wait(f"rack/a/{topic}") for topic in "recording call listening trial mark".split()
    ]
    status = {**source.wait("rack/-/status", online=True), "host": "odd", "sent": 0}
    source.close()
    watcher.close()

    sender, chance, position = watch("none"), random.Random(1), 0

    def spoilt(message):
        return {**message, chance.choice(sorted(message)): chance.choice(ODD_VALUES)}

    def send(message):
        nonlocal position
        position += 1
        envelope = {
            "host": "odd",
            "store": status["store"],
            "after": position - 1,
            "position": position,
        }
        sender.publish("odd/a/call", {**message, **envelope})

    for junk in b"\xff", b"[" * 10**5, b" " * 2 * 10**6, b"null":
        for topic in "odd/a/call", "hub/-/labels/mouse/mouse", "hub/-/progress/rack":
            sender.publish(topic, junk)
    for _ in range(30):
        sender.publish("odd/-/status", spoilt({**status, "cages": [*map(spoilt, status["cages"])]}))
        sender.publish("hub/-/labels/mouse/mouse", spoilt(labels))
    # A host of 0.1.0 lists no dictionaries. It is not taken, and so keeps all that it has to send.
    older = {key: value for key, value in status.items() if key != "dictionaries"}
    sender.publish("older/-/status", {**older, "host": "older"})
    sender.publish("odd/-/status", status)
    send(samples[0])
    for _ in range(300):
        send(spoilt(chance.choice(samples)))
    send(samples[0])
    send({**samples[2], "from_s": 1234, "to_s": 1235, "from_time": 0})
    send({**samples[1], "onset_s": 0, "offset_s": 0.1, "patch": zlib.compress(bytes(10**6)).hex()})
    send({**samples[1], "onset_s": 777, "offset_s": 777.1})
    until(lambda: count(hub, "cage = 'odd.a' AND onset_s = 777"))
    assert count(hub, "cage = 'odd.a' AND onset_s = 0") == 0 and "refused a message" in hub.log()
    assert not sql(hub.state, "SELECT * FROM listening WHERE to_time - from_time > 86400")
    assert "refused the hub's dictionary" in host.log()
    assert not sql(hub.state, "SELECT * FROM senders WHERE host = 'older'")
    wait_for_more(hub, "cage = 'rack.a'")
    for (text,) in sql(hub.state, "SELECT json FROM events"):
        json.loads(text)
    hub.command("report", "--out", hub.folder / "report")


def test_a_facility_of_the_first_release_goes_on_where_it_stopped(broker, make_daemon):
    broker.start()
    hub, host = (
        make_daemon(f"[daemon]\nhost = {name}\n{broker.section('office')}{cages}")
        for name, cages in (("office", ""), ("rack", cage(5)))
    )
    for daemon, name in (hub, "hub"), (host, "host"):
        unpack_store(ROOT / "tests/released/236838c", name, daemon.state)
    [(dictionary, _)] = sql(host.state, "SELECT dictionary, max(call) FROM calls")
    hub.start()
    host.start()
    wait_for_more(host, f"dictionary = '{dictionary}' AND announced_label")
    wait_for_more(hub, "cage = 'rack.a'")
    quiesce(host)
    assert_holds_all(hub, "rack", host)
    stored = hub.ask("cages")["stored"]
    assert {row["cage"]: row.get("host") for row in stored} == {"own": None, "rack.a": "rack"}


@pytest.mark.parametrize("witness", ["host", "broker"])
def test_a_hub_restored_from_a_backup_gives_no_label_a_second_meaning(
    join, broker, tmp_path, witness
):
    hub = join("hub", "[dictionary]\nmin_calls = 20\nrelearn_calls = 20").start()
    host = join("rack", cage(1, speed=3)).start()
    hub.subscribe("dictionary", after=0).wait("dictionary")
    hub.stop()
    shutil.copytree(hub.state, tmp_path / "backup")
    issued = "SELECT max(version), (SELECT max(to_label) FROM lineage) FROM versions"
    [(old_version, old_label)] = sql(hub.state, issued)
    hub.start()
    until(lambda: count(host, f"announced_label > {old_label}"))
    hub.stop()
    host.stop()
    [(lost_version, lost_label)] = sql(
        host.state, "SELECT max(announced_version), max(announced_label) FROM calls"
    )
    shutil.rmtree(hub.state)
    shutil.move(tmp_path / "backup", hub.state)
    if witness == "host":
        broker.kill()
        broker.start()

    client = hub.start().subscribe("dictionary")
    if witness == "broker":
        until(lambda: "restored from a backup" in hub.log())
    host.start()
    until(lambda: client.next() and any(event["changes"] for event in client.all("dictionary")))
    assert "restored from a backup" in hub.log()
    new = "SELECT min(version), min(to_label) FROM lineage WHERE version > ? AND to_is_new"
    until(lambda: sql(hub.state, new, old_version)[0][0])
    [(version, label)] = sql(hub.state, new, old_version)
    assert version > lost_version and label > lost_label
    until(lambda: count(host, f"announced_version >= {version}"))


def test_a_correction_reaches_the_broker_and_does_not_hold_up_the_hub(join, watch):
    watcher = watch()
    hub = join("hub").start()
    host = join("rack", cage(1)).start()
    call = host.subscribe("call").wait("call", lambda call: "seq" in call)["call"]
    assert host.ask("correct", action="delete", call=call)["type"] == "ok"
    watcher.wait("rack/a/correction", removed=[call])
    host.ask("mark", cage="a", text="later")
    until(lambda: hub.ask("trials")["marks"])
    assert "correction" not in hub.log()


def test_a_removed_mark_and_a_step_of_the_clock_reach_the_hub(join):
    hub = join("hub").start()
    host = join("rack", cage(1, speed=1)).start()
    wait_for_more(host)
    numbers = [host.ask("mark", cage="a", text=text)["mark"] for text in "xy"]
    until(lambda: len(hub.ask("trials")["marks"]) == 2)
    host.ask("remove_mark", mark=numbers[0])
    until(lambda: [mark["text"] for mark in hub.ask("trials")["marks"]] == ["y"])

    host.set_faults(clock_offset_s=-7)
    until(lambda: sql(hub.state, "SELECT max(shift_s) FROM listening") == [(7,)])
    host.ask("start_trial", cage="a", name="there")
    until(lambda: hub.ask("trials")["trials"])
    hub.ask("stop_trial", cage="rack.a")
    assert sql(hub.state, "SELECT from_shift_s, to_shift_s FROM trials") == [(7, 7)]


def test_a_corrected_and_a_removed_trial_and_a_pause_reach_the_hub(join):
    hub = join("hub").start()
    host = join("rack", cage(1, speed=1)).start()
    wait_for_more(host)

    def on_hub():
        return [(trial["name"], trial["from"][:10]) for trial in hub.ask("trials")["trials"]]

    host.ask("start_trial", cage="a", name="one", time="2026-01-05T12:00Z")
    host.ask("start_trial", cage="a", name="two", time="2026-01-07T12:00Z")
    until(lambda: len(on_hub()) == 2)
    one, two = (trial["trial"] for trial in host.ask("trials")["trials"])
    host.ask("edit_trial", trial=one, name="first", **{"from": "2026-01-04T12:00Z"})
    host.ask("remove_trial", trial=two)
    until(lambda: on_hub() == [("first", "2026-01-04")])
    assert sql(hub.state, "SELECT to_time FROM trials") == [(None,)]

    assert "on its own host" in hub.ask("pause", cage="rack.a")["message"]
    until_text = host.ask("pause", cage="a")["until"]
    until(lambda: hub.ask("status")["cages"][0].get("paused_until") == until_text)

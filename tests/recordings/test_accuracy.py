"""The figures of docs/reference/figures.md on real recordings, against their targets."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from harness import read_csv, read_flac, settings, sql, squeakd, write_wav
from map_quality import judge_map
from mixing import KINDS, mix

LEAN = settings(audio__clips="no", map__enabled="no")


def score(folder, source, *arguments):
    squeakd("analyze", "--out", folder, *LEAN, *arguments, source)
    result = json.loads(squeakd("score", "--json", folder, source).stdout)
    del result["errors"]
    assert not sql(folder, "SELECT * FROM gaps WHERE reason = 'pulses'")
    print(source.name, *arguments, result)
    return result


def test_mouse_detection(tmp_path, recordings):
    result = score(tmp_path, recordings / "mouse")
    assert result["f1"] >= 0.965 and result["strict_f1"] >= 0.8
    assert result["onset_error_ms"] <= 2.0 and result["offset_error_ms"] <= 2.5


def test_few_mouse_onsets_are_retracted(tmp_path, recordings):
    events = squeakd("analyze", "--json", "--out", tmp_path, *LEAN, recordings / "mouse").stdout
    counts = Counter(json.loads(line)["type"] for line in events.splitlines())
    print(counts)
    assert counts["retract"] <= counts["onset"] / 10 and counts["onset"] > 100


def with_tones(audio):
    t = np.arange(len(audio)) / 250e3
    return (
        audio
        + 0.02 * np.sin(2 * np.pi * 33e3 * t)
        + 0.02 * np.sin(2 * np.pi * 112e3 * t) * (abs(t - 2.5) < 1)
    )


RIGS = {
    "quieter, with an offset": (lambda audio: audio / 4 + 0.2, 250000),
    "tones": (lambda audio: with_tones(audio) * 0.9, 250000),
    "at 384 kHz": (lambda audio: np.fft.irfft(np.fft.rfft(audio), len(audio) * 384 // 250), 384000),
    "at 192 kHz": (
        lambda audio: np.fft.irfft(np.fft.rfft(audio), len(audio) * 192 // 250) / 2,
        192000,
    ),
}


@pytest.mark.parametrize("rig", RIGS)
def test_mouse_detection_on_another_rig(tmp_path, recordings, rig):
    change, rate_hz = RIGS[rig]
    for path in recordings.glob("mouse/*.flac"):
        write_wav(tmp_path / f"{path.stem}.wav", change(read_flac(path)), rate_hz)
        shutil.copy(path.with_suffix(".labels.csv"), tmp_path)
    print(rig)
    assert score(tmp_path / "out", tmp_path)["f1"] >= 0.95


@pytest.mark.parametrize("kind", KINDS)
def test_mouse_detection_through_interference_and_echo(tmp_path, recordings, kind):
    random = np.random.default_rng(KINDS.index(kind))
    for number, path in enumerate(sorted(recordings.glob("mouse/*.flac")) * 4):
        write_wav(tmp_path / f"{number}.wav", mix(read_flac(path), kind, random))
        shutil.copy(path.with_suffix(".labels.csv"), tmp_path / f"{number}.labels.csv")
    print(kind)
    assert score(tmp_path / "out", tmp_path)["f1"] >= 0.93


def test_finch_detection_and_types(tmp_path, recordings):
    names = "zebra-finch", "bengalese-finch", "bengalese-finch-large"
    given = {
        name: score(tmp_path / name, recordings / name, "--preset", "finch", "--segments")[
            "v_measure"
        ]
        for name in names
    }
    assert np.mean(list(given.values())) >= 0.95 and min(given.values()) >= 0.91
    for name in names[:2]:
        own = score(tmp_path / f"own-{name}", recordings / name, "--preset", "finch")
        assert own["f1"] >= 0.98 and own["v_measure"] >= given[name] - 0.03


def test_types_in_an_echo(tmp_path, recordings):
    result = score(tmp_path, recordings / "zebra-finch-echo", "--preset", "finch", "--segments")
    assert result["v_measure"] >= 0.93


@pytest.mark.parametrize(
    "bird, min_neighbours",
    [
        ("zebra-finch", 0.97),
        ("zebra-finch-echo", 0.97),
        ("bengalese-finch", 0.97),
        ("bengalese-finch-large", 0.97),
        # Many of its ordinary syllables are annotated as "?", which counts as a kind of its own.
        ("bengalese-finch-katahira", 0.88),
    ],
)
def test_the_map_of_a_bird_can_be_read(tmp_path, recordings, bird, min_neighbours):
    figures = judge_map(tmp_path, sorted(recordings.glob(f"{bird}/*.flac")), "--preset", "finch")
    print(bird, figures)
    assert figures["neighbours"] >= min_neighbours and figures["leaps"] <= 0.05
    assert figures["in_step"] >= 0.7 and figures["move"] <= 0.005


def test_the_finch_map_and_the_names_that_spread_through_it(tmp_path, recordings):
    files = sorted(recordings.glob("bengalese-finch/*.flac"))
    types = np.array(
        [row["label"] for file in files for row in read_csv(file.with_suffix(".labels.csv"))]
    )
    events = squeakd(
        "analyze",
        "--json",
        "--segments",
        "--preset",
        "finch",
        "--out",
        tmp_path,
        "--set",
        "audio.clips=no",
        *files,
    ).stdout
    agreeing = []
    for line in [line for line in events.splitlines() if line.startswith('{"type":"map"')][
        100::100
    ]:
        event = json.loads(line)
        points = np.array(event["points"])
        calls = np.array(
            [call["call"] - 1 for call in event["calls"] for _ in range(call["slices"])]
        )
        distances = ((points[:, None] - points) ** 2).sum(axis=2) + 1e9 * (calls[:, None] == calls)
        agreeing.append(np.mean(types[calls[distances.argmin(axis=1)]] == types[calls]))

    for name in set(types) - {"?"}:
        for index in np.flatnonzero(types == name)[:3]:
            squeakd("dictionary", "--from", tmp_path, "name-call", index + 1, name)
    squeakd("dictionary", "--from", tmp_path, "relabel-all")
    named = np.mean(types == [row["spread_name"] for row in read_csv(tmp_path / "calls.csv")])
    print(f"nearest neighbours agree {np.mean(agreeing):.3f}, named rightly {named:.3f}")
    assert np.mean(agreeing) >= 0.83 and named >= 0.95


def test_real_rat_calls_noises_and_trills(tmp_path, recordings):
    result = score(tmp_path, recordings / "rat-resynthesised", "--preset", "rat")
    shapes = {name: [] for name in ("flat", "modulated", "trill", "noise")}
    for row in read_csv(tmp_path / "calls.csv"):
        shapes[Path(row["file"]).stem].append(row["shape"])
    print({name: Counter(own) for name, own in shapes.items()})
    assert result["recall"] >= 0.98 and len(shapes["noise"]) <= 0.03 * 250
    assert shapes["trill"].count("trill") >= 0.7 * 120
    assert (shapes["flat"] + shapes["modulated"]).count("trill") <= 0.1 * 200
    assert not any("22_khz" in own for own in shapes.values())


def test_real_bedding_is_no_22_khz_call(tmp_path, recordings):
    squeakd("analyze", "--preset", "rat", "--out", tmp_path, *LEAN, recordings / "mouse")
    assert {row["rat_class"] for row in read_csv(tmp_path / "calls.csv")} == {"50_khz"}


def test_the_other_presets_hear_their_animals(tmp_path, recordings):
    squeakd(
        "analyze",
        "--preset",
        "rat",
        "--out",
        tmp_path / "rat",
        *LEAN,
        recordings / "unlabelled/rat",
    )
    per_file = Counter(row["file"] for row in read_csv(tmp_path / "rat/calls.csv"))
    print("rat files by their calls", Counter(per_file.values()))
    assert len(per_file) == 135 and sum(per_file.values()) <= 140


def test_recorders_files_are_read_or_refused_with_the_remedy(tmp_path, recordings):
    done = squeakd("analyze", "--out", tmp_path, *LEAN, recordings / "recorder-files", status=1)
    [refusal] = [
        line for line in done.stderr.splitlines() if line.startswith(f"squeakd: {recordings}")
    ]
    assert "144000 Hz" in refusal and "detection.high_hz" in refusal
    assert "8 files" in done.stderr


@pytest.mark.real_time
def test_a_looping_microphone_streams_everything_and_types_do_not_grow(
    tmp_path, recordings, make_daemon
):
    files = sorted(recordings.glob("mouse/*.flac"))
    cages = "".join(f"[cage c{i}]\ndevice = vmic{i}\n" for i in range(len(files)))
    daemon = make_daemon(f"{cages}[dictionary]\nrelearn_calls = 140", microphones=files).start()
    client = daemon.subscribe()
    sizes = [len(event["entries"]) for event in client.take(8, "dictionary")]
    print("types after each loop", sizes)
    assert max(sizes[4:]) <= max(sizes[:4])
    assert client.all("onset") and client.all("map") and client.all("call")[-1]["label"]
    assert not client.all("gap") and not client.all("interference")

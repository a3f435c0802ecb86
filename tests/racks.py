"""Makes the audio of racks, and scores what their cages have counted."""

from collections import defaultdict

import numpy as np
from harness import RATE_HZ, read_csv, settings, sql, squeakd
from scipy.signal import oaconvolve

QUICK = settings(map__enabled="no", audio__clips="no", dictionary__enabled="no")


def bouts(seconds, make_call, pauses_s, random):
    """Returns one animal's calls, each soon after the last, and their onsets and offsets."""
    audio, calls = np.zeros(round(seconds * RATE_HZ)), []
    onset_s = random.uniform(0.3, 1.3)
    while onset_s + len(call := make_call()) / RATE_HZ < seconds - 0.1:
        audio[round(onset_s * RATE_HZ) :][: len(call)] += call
        calls.append((onset_s, onset_s + len(call) / RATE_HZ))
        onset_s = calls[-1][1] + random.uniform(*pauses_s) + (random.random() < 0.15)
    return audio, np.array(calls)


def tone(t, pitch_hz, level_db, ramp_s):
    ramps = np.minimum(1, np.minimum(t, t[::-1]) / ramp_s)
    return 10 ** (level_db / 20) * ramps * np.sin(2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ)


def rat(seconds, random, pauses_s=(0.12, 0.2)):
    """Long 22 kHz calls, which are much the same in every rat."""
    usual_hz, usual_db = random.normal(22500, 500), random.normal(-26, 4)

    def make_call():
        t = np.arange(round(random.uniform(0.6, 1.3) * RATE_HZ)) / RATE_HZ
        fall_hz = 2500 * np.exp(-t / 0.02) - 600 * t / t[-1]
        pitch_hz = random.normal(usual_hz, 150) + fall_hz + 80 * np.sin(t * random.uniform(10, 40))
        swell_db = 2 * np.sin(t * random.uniform(3, 15))
        return tone(t, pitch_hz, random.normal(usual_db, 2) + swell_db, 0.01)

    return bouts(seconds, make_call, pauses_s, random)


def pup(seconds, random, pauses_s=(0.1, 0.14)):
    """One shape of call, in a steady rhythm, and at nearly one pitch in every pup."""
    usual_hz, usual_db = random.normal(65000, 500), random.normal(-26, 4)

    def make_call():
        t = np.arange(round(random.uniform(0.04, 0.08) * RATE_HZ)) / RATE_HZ
        share = t / t[-1]
        arch_hz = random.normal(3000, 600) * np.sin(np.pi * share)
        pitch_hz = random.normal(usual_hz, 250) - random.normal(5000, 1000) * share + arch_hz
        return tone(t, pitch_hz, random.normal(usual_db, 3), 0.003)

    return bouts(seconds, make_call, pauses_s, random)


def leaks_of(alone, down_db, random, echo_s=0.03, steps=range(-64, 65), direct=2):
    """What reaches each cage of a row from those so many steps away. Each is 1 ms and 5 dB.
    `direct` is the amplitude of the direct sound over that of all its echo."""
    times_s = np.arange(int(echo_s * RATE_HZ)) / RATE_HZ
    leaks = np.zeros_like(alone)
    for here in range(len(alone)):
        for there in (i for i in range(len(alone)) if i != here and i - here in steps):
            apart = abs(here - there)
            echo = random.normal(size=len(times_s)) * 10 ** (-3 * times_s / echo_s)
            path = np.r_[np.zeros(apart * RATE_HZ // 1000), direct, echo / np.linalg.norm(echo)]
            path *= 10 ** (-(down_db + 5 * (apart - 1)) / 20) / np.linalg.norm(path)
            leaks[here] += oaconvolve(alone[there], path)[: alone.shape[1]]
    return leaks


def by_channel(path):
    calls = defaultdict(list)
    for row in read_csv(path):
        calls[int(row["channel"])].append((float(row["onset_s"]), float(row["offset_s"])))
    return {channel: np.array(own) for channel, own in calls.items()}


def overheard_on(folder, channel):
    rows = sql(
        folder,
        "SELECT onset_s, offset_s FROM calls JOIN recordings USING (recording) "
        "WHERE from_cage NOT NULL AND channel = ?",
        channel,
    )
    return np.reshape(rows, (-1, 2))


def overlaps(some, others):
    return (some[:, None, 0] < others[:, 1]) & (others[:, 0] < some[:, None, 1])


def score_rack(audio, own_calls, folder, *options):
    """The share of audible copies that were counted, and the own calls that were lost."""
    squeakd("analyze", *QUICK, *options, "--out", folder, audio)
    found = by_channel(folder / "calls.csv")
    n_counted, lost = 0, []
    for channel, own in own_calls.items():
        meet = overlaps(own, found[channel])
        n_counted += sum(~meet.any(0))
        lost += [(channel, *call) for call in own[~meet.any(1)]]
    [(n_overheard,)] = sql(folder, "SELECT count(*) FROM calls WHERE from_cage NOT NULL")
    return n_counted / (n_counted + n_overheard), lost


def compared_and_apart(audio, folder, *options):
    """The calls with and without comparing cages, and how many sounds were taken for overheard."""
    tables = []
    for compare in "no", "yes":
        more = *settings(rack__compare=compare), "--force", "--out", folder / compare
        squeakd("analyze", *QUICK, *options, *more, audio)
        rows = read_csv(folder / compare / "calls.csv")
        tables.append([{**row, "call": None} for row in rows])
    [(n_overheard,)] = sql(folder / "yes", "SELECT count(from_cage) FROM calls")
    return tables[1], tables[0], n_overheard

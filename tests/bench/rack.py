"""What comparing cages costs, in CPU time and in delay."""

import resource
import time
import wave

import numpy as np
from harness import Daemon, read_csv, settings, squeakd, unix_s, write_wav
from racks import QUICK


def analysing_cpu_s(folder, audio, compare):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    squeakd("analyze", *QUICK, *settings(rack__compare=compare), "--force", "--out", folder, audio)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def live(folder, audio, compare):
    """Each channel is played as a source of its own, with its own thread and clock."""
    with wave.open(str(audio)) as file:
        frames = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        channels = frames.reshape(-1, file.getnchannels()).T / 32768
    config = "".join(
        f"[cage c{number}]\nfile = {write_wav(folder / f'{number}.wav', channel)}\n"
        for number, channel in enumerate(channels)
    )
    daemon = Daemon(folder, f"{config}[rack]\ncompare = {compare}").start()
    try:
        client = daemon.subscribe("call", "interference", "health")
        client.take(len(channels), "health", state="ended")
    finally:
        daemon.kill()
    offset_s = time.time() - time.monotonic()
    delays_ms = [
        1e3 * (call["arrived_s"] + offset_s - unix_s(call["time"])) - call["duration_ms"]
        for call in client.all("call")
        if call["onset_s"] > 2 and "seq" in call
    ]
    n_true = sum(float(row["onset_s"]) > 2 for row in read_csv(audio.with_suffix(".labels.csv")))
    n_taken_back = sum(event["onset_s"] > 2 for event in client.all("interference"))
    print(f"live, compare = {compare}: {n_true} true calls, and {n_taken_back} taken back")
    median, late = np.percentile(delays_ms, [50, 99])
    in_time = np.mean(np.array(delays_ms) <= 60)
    print(
        f"live, compare = {compare}: {len(delays_ms)} calls come {median:.0f} ms after their end; "
        f"99% within {late:.0f}, "
        f"and {in_time:.1%} within 60"
    )


def rack(folder, recordings):
    for n_cages in 4, 16, 64:
        audio = folder / f"rack{n_cages}.wav"
        room = settings(simulator__echo_ms=30, simulator__vocal_share=0.1)
        squeakd(
            "simulate", "--cages", n_cages, "--seconds", 10 if n_cages == 64 else 20, *room, audio
        )
        on_s, off_s = (analysing_cpu_s(folder / "out", audio, word) for word in ("yes", "no"))
        print(f"{n_cages} cages: {on_s / off_s:.2f} x the CPU time without comparing")
    for compare in "yes", "no":
        (folder / compare).mkdir()
        live(folder / compare, folder / "rack16.wav", compare)

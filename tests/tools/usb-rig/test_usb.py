"""Faults of real hosts and USB microphones. `run`, beside this file, runs them."""

import re
import time

import pytest
from guest import Guest
from harness import until
from microphone import Setting

# The guest can keep up with a bird's rate. Mice need a fast one only to fill the bus.
BIRD = "[cage a]\nusb_port=1-1\npreset=finch\nrate_hz=48000\n"
MICE = "[cage a]\nusb_port=1-1\nrate_hz=384000\n[cage b]\nusb_port=1-2\nrate_hz=384000\n"
OVERRUNS = "SELECT {} FROM gaps WHERE reason = 'overrun' AND to_time - from_time > 0.2"


@pytest.fixture
def guest(tmp_path_factory):
    guest = Guest(tmp_path_factory.mktemp("u"))
    yield guest
    guest.close()


def is_heard(guest, cage):
    return re.search(rf"^{cage} +(ok|overrun) ", guest.status(), re.M)


def listen_to_bird(guest, *settings):
    guest.ports[0].plug(*settings)
    guest.allow_card(0)
    guest.start_service(BIRD)
    return guest.ports[0]


def test_a_sound_module_that_comes_late_and_a_card_without_permission(guest):
    guest.start_service(BIRD)
    guest.ports[0].plug(Setting(48000))
    guest.await_card(0)
    until(lambda: "no permission" in guest.status())
    assert "no permission" in guest.run("su squeakd -s /bin/sh -c 'squeakd devices'")
    guest.allow_card(0)
    until(lambda: is_heard(guest, "a"))


def test_lost_packets_are_gaps_and_a_replugged_microphone_resumes(guest):
    microphone = listen_to_bird(guest, Setting(48000))
    until(lambda: is_heard(guest, "a"))
    time.sleep(5)
    n_before, before_s = (
        guest.number(OVERRUNS.format(value)) for value in ("count(*)", "total(to_time - from_time)")
    )
    for _ in range(8):
        microphone.loses_packets = True
        time.sleep(0.4)
        microphone.loses_packets = False
        time.sleep(0.6)
    time.sleep(2)
    assert guest.number(OVERRUNS.format("count(*)")) == n_before + 8
    lost_s = guest.number(OVERRUNS.format("total(to_time - from_time)")) - before_s
    assert lost_s == pytest.approx(3.2, abs=0.3)

    microphone.unplug()
    until(lambda: "unplugged" in guest.status())
    microphone.plug(Setting(48000))
    guest.allow_card(0)
    until(lambda: is_heard(guest, "a"))


def test_a_full_bus_costs_one_cage(guest):
    guest.ports[0].plug(Setting(384000))
    guest.allow_card(0)
    guest.start_service(MICE)
    until(lambda: is_heard(guest, "a"))
    guest.ports[1].plug(Setting(384000))
    guest.allow_card(1)
    until(lambda: "USB bandwidth" in guest.status())
    until(lambda: is_heard(guest, "a"))
    guest.ports[0].unplug()
    until(lambda: is_heard(guest, "b"))
    assert "hung" not in guest.log() and guest.log().count("state in") == 1


def test_a_rate_that_only_the_narrower_format_has(guest):
    listen_to_bird(guest, Setting(32000, sample_bytes=3), Setting(48000))
    until(lambda: is_heard(guest, "a"))


def test_samples_of_24_bits_have_their_level(guest):
    listen_to_bird(guest, Setting(48000, sample_bytes=3))
    until(lambda: re.search(r"^a +(ok|overrun) +-46\.", guest.status(), re.M))


def test_a_microphone_that_refuses_to_stream_is_named_once(guest):
    guest.ports[0].plug(Setting(48000))
    guest.allow_card(0)
    guest.ports[0].refuses_to_stream = True
    guest.start_service(BIRD)
    until(lambda: "refuses to stream" in guest.status())
    time.sleep(5)
    assert guest.log().count("refuses to stream") == 1 and "Expression" not in guest.log()
    guest.ports[0].refuses_to_stream = False
    until(lambda: is_heard(guest, "a"))


def test_a_microphone_that_runs_slow_is_not_listened_to(guest):
    guest.ports[0].speed = 2 / 3
    listen_to_bird(guest, Setting(48000))
    until(lambda: "wrong_rate" in guest.status())
    guest.ports[0].speed = 1
    until(lambda: is_heard(guest, "a"))

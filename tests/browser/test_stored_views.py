"""Calls, History and Cages, on a folder of results."""

import os
import time
from datetime import datetime, timedelta, timezone

import numpy as np
from harness import change_store, chirps, dashboard, settings, sql, squeakd, until, write_wav
from selenium.webdriver import ActionChains, Keys

RAT_AT_96_KHZ = "--preset=rat", "--set=detection.high_hz=45000"


def analyze(tmp_path, audio, *arguments, rate_hz=250000):
    sound = write_wav(tmp_path / "a.wav", audio, rate_hz)
    os.utime(sound, (0, 86400 * 20000 + 43200))
    squeakd("analyze", "--out", tmp_path / "out", *settings(map__enabled="no"), *arguments, sound)
    return tmp_path / "out"


def test_quick_keys_cross_pages_and_wrong_dates_are_told(browser, tmp_path):
    folder = analyze(tmp_path, chirps(24))
    with dashboard(folder) as client:
        browser.driver.get(client.link)
        browser.wait(".tile", "120 calls")
        browser.go("calls")
        browser.wait(".faint", "1 to 50 of 120")
        ActionChains(browser.driver).send_keys(*[Keys.DOWN] * 98, *"rrrr").perform()
        browser.wait(".faint", "101 to 120 of 120")
        rejected = "SELECT call FROM calls WHERE user_rejected"
        until(lambda: sql(folder, rejected) == [(19,), (20,), (21,), (22,)])

        browser.wait("input[name=from]").send_keys("2024-02-30", Keys.ENTER)
        browser.wait("#notice", "real date")
        browser.go("calls?from=2024-03-02&to=2024-03-01")
        browser.wait(".empty", "earlier than")
        browser.go("cages")
        browser.wait(".tile", "116 calls")


def test_a_rat_is_slowed_and_a_clip_cut_by_the_files_end_keeps_its_place(browser, tmp_path):
    audio = chirps(1, rate_hz=96000, low_hz=22e3, high_hz=24e3)
    folder = analyze(tmp_path, audio, *RAT_AT_96_KHZ, rate_hz=96000)
    [(last_s,)] = sql(folder, "SELECT max(offset_s) FROM calls")
    cut = audio[int(0.09 * 96000) : int((last_s + 0.008) * 96000)]
    folder = analyze(tmp_path, np.array(cut), *RAT_AT_96_KHZ, "--force", rate_hz=96000)
    with dashboard(folder) as client:
        calls = client.ask("calls")["calls"]
        leads = [client.ask("clip", call=call["call"])["lead_ms"] for call in calls]
        assert np.allclose(leads, [1e3 * calls[0]["onset_s"], 20, 20, 20, 20], atol=0.1)
        browser.driver.get(client.link)
        browser.wait(".tile")
        browser.run(
            "AudioBufferSourceNode.prototype.start = function () { window.played = this.buffer }"
        )
        browser.go("calls")
        browser.wait("button", "8 × slower").click()
        assert until(lambda: browser.run("return window.played?.sampleRate")) == 12000


def test_two_hours_not_listened_to_are_hatched(browser, tmp_path):
    folder = analyze(tmp_path, chirps(1))
    browser.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "UTC"})
    change_store(folder, "DELETE FROM listening")
    for first, end in (0, 8), (10, 23):
        times = [86400 * 20000 + 3600 * hour for hour in (first, end)]
        change_store(
            folder,
            "INSERT INTO listening (recording, from_s, to_s, from_time, to_time) "
            "VALUES (1, ?, ?, ?, ?)",
            *times * 2,
        )
    with dashboard(folder) as client:
        browser.driver.get(client.link)
        browser.wait(".tile")
        browser.go("history")
        hatched = browser.run(
            """const { x, y, width } = arguments[0].getBBox();
               return d3.range(23).filter((hour) =>
                   arguments[0].isPointInFill({ x: x + (hour + 0.5) * width / 23, y: y + 5 }))""",
            browser.wait('svg[aria-label="Calls per hour, by type"] .unheard'),
        )
        assert hatched == [8, 9]


def test_a_label_that_has_ended_can_be_chosen(browser, mouse_file, tmp_path):
    squeakd("analyze", "--out", tmp_path / "out", "--set=dictionary.size=3", mouse_file)
    squeakd("dictionary", "--from", tmp_path / "out", "split", 1)
    change_store(tmp_path / "out", "UPDATE calls SET learned_label = 1 WHERE call = 7")
    with dashboard(tmp_path / "out") as client:
        browser.driver.get(client.link)
        browser.wait(".tile")
        browser.go("calls")
        browser.wait("select[aria-label=Type] option", "1 (ended)").click()
        browser.wait(".faint", "1 to 1 of 1")


def test_a_dead_cages_history_is_hatched_up_to_now_and_no_further(browser, make_daemon, chirp_file):
    config = "[http]\nlisten = 127.0.0.1:0\n[cage mic]\ndevice = vmic0"
    daemon = make_daemon(config, microphones=[chirp_file])
    to_midnight_s = 86400 - int(time.time()) % 86400
    daemon.set_faults(clock_offset_s=to_midnight_s + 9 * 3600 + 60)
    daemon.start().subscribe("call").take(3, "call")
    daemon.stop()
    daemon.fault("vmic0.unplug").touch()
    daemon.set_faults(clock_offset_s=to_midnight_s + 14 * 3600 + 1800)
    browser.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "UTC"})
    browser.open(daemon.start().ask("status")["dashboard"], "history")

    def is_hatched(chart, hours):
        """The ticks of the chart's axis tell where each hour is."""
        return browser.run(
            """const [chart, hours] = arguments, hatch = chart.querySelector(".unheard");
               const ticks = [...chart.querySelectorAll(".tick")].slice(0, 2);
               const x = d3.scaleLinear(ticks.map((tick) => parseInt(tick.textContent)),
                                        ticks.map((tick) => tick.transform.baseVal[0].matrix.e));
               const y = hatch.getBBox().y + 5;
               return hours.map((hour) => hatch.isPointInFill({ x: x(hour), y }))""",
            browser.wait(f'svg[aria-label="{chart}"]'),
            hours,
        )

    for chart in "Calls per hour, by type", "Actogram":
        assert is_hatched(chart, [10.5, 14.4, 14.8]) == [True, True, False], chart
    browser.wait(".alarm", "Check the cable")


def test_links_lead_to_a_span_in_utc_to_one_call_and_to_several(browser, tmp_path):
    folder = tmp_path / "out"
    squeakd("analyze", "--out", folder, write_wav(tmp_path / "20241004_120000.wav", chirps(4)))
    browser.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})

    def lists(calls):
        until(lambda: browser.texts("tbody td:first-child") == [str(own["call"]) for own in calls])
        browser.wait("h2", f"Call {calls[0]['call']} ")

    with dashboard(folder) as client:
        calls = client.ask("calls")["calls"]
        browser.open(client.link, f"calls?from={calls[5]['time']}&to={calls[9]['time']}")
        lists(calls[8:4:-1])
        local = datetime.fromisoformat(calls[5]["time"]).astimezone(timezone(timedelta(hours=9)))
        assert browser.wait("input[name=from]").get_attribute("value") == f"{local:%F %T}"
        browser.go(f"calls?cage={calls[2]['cage']}&call={calls[2]['call']}")
        lists(calls[2::-1])
        browser.go(f"calls?call={calls[3]['call']},999,{calls[11]['call']}")
        lists([calls[3], calls[11]])
        browser.wait(".alarm", "There is no call 999")
        browser.go("calls?call=998")
        browser.wait(".alarm", "There is no call 998")
        assert not browser.texts("tbody tr")
        browser.go("calls?from=yesterday")
        browser.wait(".empty", "From must be a real date")

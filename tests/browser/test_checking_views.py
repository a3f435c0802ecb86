"""The grid, the queue, the sample and the Study view, worked with real pointer and keys."""

import shutil
import zipfile
from urllib.parse import parse_qs

import birds
import pytest
import rig
from harness import correct, dashboard, read_csv, settings, sql, squeakd, until
from proofreader import proofread, recordings_of, work_through
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

CELLS = '[role="option"]'
CHOSEN = '[aria-selected="true"]'
PASTE = """
const clipboardData = new DataTransfer();
clipboardData.setData("text/plain", arguments[0]);
document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
"""


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rig")
    rig.record_study(folder / "audio", 4, 10)
    squeakd("analyze", "--out", folder / "out", *settings(map__enabled="no"), folder / "audio")
    return folder / "out"


@pytest.fixture
def client(analysed, tmp_path, browser):
    with dashboard(shutil.copytree(analysed, tmp_path / "out")) as client:
        client.out = tmp_path / "out"
        browser.resize(1280, 800)
        browser.open(client.link, "cages")
        yield client


def calls_where(client, condition):
    return {
        call for (call,) in sql(client.out, f"SELECT call FROM labelled_calls WHERE {condition}")
    }


def cells(browser):
    browser.wait(CELLS)
    return browser.driver.find_elements("css selector", CELLS)


def test_calls_like_a_noise_are_rejected_together_and_others_named(browser, client):
    squeaks = calls_where(client, "mean_hz < 50e3")
    browser.go(f"grid?order=likeness&like={min(squeaks)}")
    shown = cells(browser)
    grid = browser.wait(".grid")
    assert (
        len(shown) == 100
        and browser.run("return arguments[0].scrollHeight", grid) <= grid.size["height"] + 1
    )
    chain = ActionChains(browser.driver, duration=20).click(shown[0]).key_down(Keys.SHIFT)
    chain.click(shown[len(squeaks) - 1]).key_up(Keys.SHIFT).perform()
    until(lambda: "chosen=" in browser.driver.current_url)
    browser.driver.refresh()
    browser.wait('[role="status"]', f"{len(squeaks)} of 100 chosen")
    browser.press("r")
    until(lambda: len(browser.texts(".grid .rejected")) == len(squeaks))
    assert calls_where(client, "rejected") == squeaks
    browser.press("z")
    browser.wait("#notice", f"Undone: reject {len(squeaks)} calls")
    until(lambda: not browser.texts(".grid .rejected"))
    assert not calls_where(client, "rejected")

    Select(browser.wait('select[aria-label="Order by"]')).select_by_value("type")
    until(lambda: "like" not in browser.driver.current_url and not browser.texts("main[aria-busy]"))
    shown = cells(browser)
    chain = ActionChains(browser.driver, duration=20).click_and_hold(shown[1])
    chain.move_to_element(shown[2]).move_to_element(shown[3]).release().perform()
    browser.press("n", "flat", Keys.ENTER)
    until(lambda: browser.texts(".grid b").count("flat") == 3)
    browser.press(Keys.RIGHT, "1", "1")
    until(lambda: len(calls_where(client, "name = 'flat'")) == 5)
    browser.press(Keys.PAGE_DOWN)
    browser.wait('[role="status"]', f"0 of {len(calls_where(client, '1')) - 100} chosen")
    browser.driver.back()
    until(lambda: browser.texts(".grid b").count("flat") == 5)
    browser.go("grid?order=type&after=1e9,1")
    browser.wait('[role="status"]', "0 of 100 chosen")
    until(lambda: "after" not in browser.driver.current_url)
    assert not browser.errors()


def test_the_queue_and_the_sample_lead_from_stretch_to_stretch(browser, client):
    def offered():
        browser.wait("main:not([aria-busy]) .task:not([hidden])")
        query = parse_qs(browser.driver.current_url.split("?")[1])
        return " ".join(query["recording"] + query["stretch"])

    def next_of(request):
        return "{recording} {from_s}-{to_s}".format(**client.ask(request)["stretches"][0])

    browser.go("study")
    browser.wait("button", "Check the queue").click()
    first = next_of("queue")
    assert offered() == first
    browser.press("q")
    second = until(lambda: offered() != first and offered())
    browser.press("+c")
    browser.wait(".status", "This is the whole stretch")
    assert not sql(client.out, "SELECT * FROM checked")
    browser.press("c")
    until(lambda: offered() not in (first, second))
    assert [
        "{} {:.0f}-{:.0f}".format(*row)
        for row in sql(client.out, "SELECT recording, from_s, to_s FROM checked")
    ] == [second]
    browser.press("z")
    until(lambda: offered() == second)
    assert not sql(client.out, "SELECT * FROM checked")
    for key in "ec":
        browser.press(key)
        until(lambda: browser.texts(".task strong") and offered() == next_of("sample"))
    browser.wait(".task strong", "An estimate needs")
    assert not browser.errors()


def test_a_study_is_finished_without_a_terminal(browser, client, tmp_path):
    def cell(key, name):
        return browser.wait(f'input[aria-label="{key} of {name}.wav"]')

    def button(text):
        return until(lambda: (own := browser.wait("button", text)).is_enabled() and own)

    browser.wait("nav a", "Study").click()
    cell("animal", "a").click()
    browser.run(PASTE, "Animal\tGroup\r\nm1\twt\r\nm2\twt\r\nm3\tko\r\nm4\tko\r\nm5\tko\r\n")
    browser.wait("#notice", "do not fit")
    browser.run(PASTE, "Animal\tGroup\r\nm1\twt\r\nm2\twt\r\nm3\t\r\n")
    cell("group", "c").send_keys("ko", Keys.CONTROL, "d")
    third_animal = "SELECT metadata ->> 'animal' FROM recordings WHERE recording = 3"
    for key, saved in ("d", "m1"), ("z", "m3"):
        cell("animal", "a").send_keys(Keys.CONTROL, key)
        until(lambda: sql(client.out, third_animal) == [(saved,)])
    client.ask("set_keys", recordings=[{"recording": 3, "metadata": {"animal": "m3b"}}])
    until(lambda: cell("animal", "c").get_attribute("value") == "m3b")
    browser.wait('input[aria-label="New column"]').send_keys("Litter", Keys.ENTER)
    browser.press("l1", Keys.ENTER, "l2")
    cell("animal", "d").send_keys("m4")
    browser.driver.refresh()
    keys = (
        "SELECT metadata ->> 'animal', metadata ->> 'group', metadata ->> 'litter' FROM recordings"
    )
    wanted = [("m1", "wt", "l1"), ("m2", "wt", "l2"), ("m3b", "ko", None), ("m4", "ko", None)]
    until(lambda: sql(client.out, keys) == wanted)

    button("Train").click()
    browser.wait(".alarm", "no checked stretch")
    proofread(client, 1, 0, 10, recordings_of(client)[1][1])
    button("Train").click()
    browser.wait(".task:not([hidden])", "Training a model")
    browser.driver.refresh()
    browser.wait(".prose", "its F1 is")
    assert browser.texts(".files td:nth-child(3)") == ["100%", "0%", "0%", "0%"]
    button("Apply to all files").click()
    browser.wait(".prose", "It is applied")
    assert len(calls_where(client, "mean_hz < 50e3")) < 5

    Select(browser.wait('select[aria-label="Compare by"]')).select_by_value("group")
    browser.wait('input[aria-label="Only where"]').send_keys("colour=red")
    browser.driver.refresh()
    button("Report").click()
    browser.wait(".form .alarm", "colour")
    browser.wait('input[aria-label="Only where"]').send_keys(
        Keys.CONTROL, "a", Keys.NULL, Keys.DELETE
    )
    table = browser.download(button("Table of calls"), tmp_path, "calls.csv")
    assert {row["animal"] for row in read_csv(table)} == {"m1", "m2", "m3b", "m4"}
    Select(browser.wait('select[aria-label="Format"]')).select_by_value("raven")
    exported = zipfile.ZipFile(browser.download(button("Export"), tmp_path, "*.zip")).namelist()
    assert exported == [f"{name}.Table.1.selections.txt" for name in "abcd"]
    browser.driver.get(browser.download(button("Report"), tmp_path, "report.html").as_uri())
    browser.wait(".prose", "A user checked 10 s of 40 s (25.0%)")
    assert "ko" in browser.read(".findings")


def test_the_reports_methods_quote_the_sample(browser, client, tmp_path):
    sample = next(reply for reply, _ in work_through(client, "sample") if reply["precision"])
    words = "{value:.1%} ({low:.1%} to {high:.1%})".format(**sample["precision"])
    browser.go("study")
    browser.wait("strong", words)
    squeakd("report", "--from", client.out, "--out", tmp_path / "r")
    browser.driver.get((tmp_path / "r/report.html").as_uri())
    browser.wait(".prose", f"precision was an estimated {words}")


def test_calls_keeps_its_choice_and_its_order_and_follows_other_tabs(browser, client):
    def numbers():
        return [int(text) for text in browser.texts("tbody td:first-child")]

    browser.go("calls")
    listed = until(numbers)
    browser.press(Keys.DOWN, Keys.DOWN, "p")
    browser.wait("nav [aria-current]", "Proofread")
    browser.wait("h2", f"Call {listed[2]} ")
    browser.driver.back()
    browser.wait(f"tr{CHOSEN}", str(listed[2]))
    browser.press("r")
    until(lambda: calls_where(client, "rejected") == {listed[2]})

    correct(client, "delete", call=listed[5])
    until(lambda: numbers() and listed[5] not in numbers())
    call = client.ask("get_call", call=listed[7])["call"]
    [moved] = correct(
        client, "move", call=listed[7], from_s=call["onset_s"], to_s=call["offset_s"] - 0.005
    )["added"]
    until(lambda: numbers()[:7] == [*listed[:5], listed[6], moved])
    assert browser.texts(f"tr{CHOSEN} td")[0] == str(listed[3])
    browser.wait('input[aria-label="Seconds from"]').send_keys("9.5", Keys.ENTER)
    until(lambda: set(numbers()) == calls_where(client, "onset_s >= 9.5"))
    assert not browser.errors()


def test_two_birds_keep_their_own_types_and_are_named_from_field_to_field(browser, tmp_path):
    long_name = "a_bird_whose_file_has_a_very_long_name_2026_take_17"
    birds.sing(tmp_path / "red.wav", ["abcd"] * 14)
    birds.sing(tmp_path / f"{long_name}.wav", ["abc"] * 18, birds.STRANGER)
    (tmp_path / "sheet.csv").write_text(f"file,animal\nred,red\n{long_name},blue\n")
    options = "--preset=finch", "--metadata=sheet.csv", "--out=out"
    squeakd("analyze", *options, "red.wav", f"{long_name}.wav", cwd=tmp_path)
    with dashboard(tmp_path / "out") as client:
        red, blue = (own["dictionary"] for own in client.ask("recordings")["recordings"])
        browser.open(client.link, "calls")
        place = browser.wait(".place", long_name)
        assert browser.run("return arguments[0].scrollWidth", place) <= place.size["width"] + 1
        Select(browser.wait('select[aria-label="Type"]')).select_by_value(f"1 {red}")
        until(lambda: browser.texts(".place") == ["red.wav"] * 14)
        Select(browser.wait('select[aria-label="Metadata"]')).select_by_visible_text(
            "animal = blue"
        )
        until(lambda: browser.texts('select[aria-label="Type"] option') == ["all", "1", "2", "3"])
        Select(browser.wait('select[aria-label="Type"]')).select_by_value("2")
        until(lambda: len(browser.texts(".place")) == 18)

        browser.wait("nav a", "Dictionary").click()
        other = [
            own
            for own in (red, blue)
            if own != browser.wait('select[aria-label="Dictionary"]').get_attribute("value")
        ][0]
        Select(browser.wait('select[aria-label="Dictionary"]')).select_by_value(other)
        n_types = 4 if other == red else 3
        until(lambda: len(browser.texts(".types .card")) == n_types)
        browser.wait("nav a", "Calls").click()
        browser.wait("tbody td")
        browser.wait("nav a", "Dictionary").click()
        browser.wait(".types input").click()
        browser.press("x x", Keys.TAB, "b b", Keys.TAB, "c")
        ActionChains(browser.driver).key_down(Keys.SHIFT).send_keys(Keys.TAB, Keys.TAB).key_up(
            Keys.SHIFT
        ).send_keys("a a").perform()
        browser.driver.refresh()
        names = "SELECT dictionary, name FROM types WHERE name NOT NULL ORDER BY 2"
        until(
            lambda: sql(tmp_path / "out", names) == [(other, name) for name in ("a a", "b b", "c")]
        )
        until(lambda: len(browser.texts(".types .card")) == n_types)
        assert not browser.errors()


def test_birds_keep_their_own_types_and_a_model_that_only_labels_is_said_to(browser, tmp_path):
    for seed, voice in enumerate([birds.TUTOR, birds.STRANGER]):
        birds.sing(tmp_path / f"{seed}.wav", ["abcd"] * 12, voice)
    out, files = tmp_path / "out", sorted(tmp_path.glob("*.wav"))
    squeakd("analyze", "--preset=finch", "--out", out, *files)
    with dashboard(out) as client:
        boxes = client.ask("stretch", recording=1)["boxes"]
        for i, name in enumerate("abcd"):
            correct(client, "name", calls=[box["call"] for box in boxes[i::4]], name=name)
        # No network can learn this, since each half of the song lacks what the other has.
        deleted = [box["call"] for i, box in enumerate(boxes) if i % 2 == i // 24]
        correct(client, "delete", calls=deleted)
        correct(client, "check", recording=1, from_s=0, to_s=99)
        assert not client.ask("train")["scores"]["detects"]
        browser.open(client.link, "study")
        browser.wait(".files input").send_keys("red", Keys.ENTER, "blue", Keys.ENTER)
        browser.wait(".alarm", "Several birds share one dictionary")
        assert client.ask("train")["code"] == "job_failed"
        browser.wait(".prose", "Its types then take the place")
        until(browser.wait("button", "Apply").is_enabled)
        browser.wait("button", "Apply").click()
        browser.wait(".alarm", "Analyse without a model gives")
        squeakd("report", "--from", out, "--out", tmp_path / "r")
        browser.wait("button", "Analyse without").click()
        until(lambda: browser.texts(".prose") and "Several" not in "".join(browser.texts(".prose")))
    assert len(sql(out, "SELECT DISTINCT dictionary FROM labelled_calls")) == 2
    browser.driver.get((tmp_path / "r/report.html").as_uri())
    methods = browser.read(".prose", "a model that was trained on named calls")
    assert "detected with a model" not in methods

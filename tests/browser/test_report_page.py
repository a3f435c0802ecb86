from harness import change_store, chirps, hiss, squeakd, write_wav

MARKUP = "</script><img src=x onerror=alert(1)>"


def open_report(browser, source, out, *arguments):
    squeakd("report", "--from", source, "--out", out, *arguments)
    for table in out.glob("*.csv"):  # the page must do without them
        table.unlink()
    browser.driver.get((out / "report.html").as_uri())
    browser.wait("h1", "Methods")


def test_every_part_is_drawn_and_names_stay_text(browser, study, tmp_path):
    change_store(study, "UPDATE recordings SET metadata = replace(metadata, 'ko', ?)", MARKUP)
    open_report(browser, study, tmp_path / "r", "--by", "genotype")
    titles = [title.split()[0] for title in browser.texts("h1")]
    assert titles == "12 Profile Acoustics Repertoire Syntax Development Types Methods".split()
    for plot in "calls per minute listened", "dB above background", "from type and to type":
        assert browser.colours(plot) >= 3
    assert MARKUP in browser.texts(".type") and not browser.texts("img")
    assert "taken from annotations in audio at 250000 Hz" in browser.texts(".prose")[-1]
    assert browser.errors() == []


def test_no_calls_or_no_dictionary_still_make_a_page(browser, tmp_path):
    for name, audio, enabled in ("0", hiss(1), "yes"), ("5", chirps(1), "no"):
        sound = write_wav(tmp_path / f"{name}.wav", audio)
        squeakd(
            "analyze", "--out", tmp_path / name, "--set", f"dictionary.enabled={enabled}", sound
        )
        open_report(browser, tmp_path / name, tmp_path / f"r{name}")
        assert browser.texts("h1")[0].startswith(f"{name} calls")
        assert browser.errors() == []

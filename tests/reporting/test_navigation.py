"""Reloading, links, Back and saving, in Chromium and in Firefox. Playwright cannot drive a stock Firefox."""

import os
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from selenium import webdriver
from selenium.webdriver.support.ui import Select, WebDriverWait

from tests.conftest import require

CHOICE = {"scope": "coding", "metric": "cost_usd", "level": "atlas-1"}


def program(*names):
    require(found := next(filter(None, map(shutil.which, names)), None), names[0])
    return found


def chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in ("headless", "disable-background-networking", *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("network.dns.disabled", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


@pytest.fixture(scope="module", params=[chromium, firefox])
def driver(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with request.param(downloads) as started:
        started.downloads = downloads
        yield started


def open_afresh(driver, url):
    driver.get("about:blank")
    driver.get(url)


def shown(driver):
    switches = {name: driver.find_element("id", name).get_property("value") for name in CHOICE}
    return switches, driver.execute_script(
        "return [...document.querySelectorAll('.drawn')].map(node => node.textContent)"
    )


def test_a_reload_a_link_and_back_show_the_chosen_figures(driver, index):
    open_afresh(driver, index.as_uri())
    first = shown(driver)
    for name, value in CHOICE.items():
        Select(driver.find_element("id", name)).select_by_value(value)
    driver.find_element("link text", "Cost").click()
    chosen, link = shown(driver), driver.current_url
    assert (chosen[0], chosen[1] == first[1]) == (CHOICE, False)

    driver.refresh()
    assert shown(driver) == chosen
    driver.get((index.parent / "mine.txt").as_uri())
    driver.back()
    assert shown(driver) == chosen
    for _ in range(len(CHOICE) + 1):
        driver.back()
    WebDriverWait(driver, 30).until(lambda _: shown(driver) == first)
    open_afresh(driver, link)
    assert shown(driver) == chosen
    assert driver.execute_script("return scrollY") > 0


def test_the_page_alone_saves_the_figures_of_the_csv_file(driver, index, tmp_path):
    open_afresh(driver, shutil.copyfile(index, tmp_path / "attachment.html").as_uri())
    driver.find_element("id", "save").click()
    (file,) = WebDriverWait(driver, 30).until(
        lambda _: [path for path in driver.downloads.glob("*.csv") if path.stat().st_size]
    )
    saved, whole = (
        pl.read_csv(path, infer_schema_length=None) for path in (file, index.parent / "leaderboard.csv")
    )
    key = "population", "component", "scope", "level", "metric"
    saved, whole = (rows.filter(status="ok").select(saved.columns).sort(key) for rows in (saved, whole))
    assert saved.height > 500
    assert_frame_equal(saved, whole, check_dtypes=False, rel_tol=1e-4)
